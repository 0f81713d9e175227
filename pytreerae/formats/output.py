"""Writing a file whole or not at all, and never over an input."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, cast

from xopen import xopen

from pytreerae.errors import Error, is_closed_pipe
from pytreerae.formats.partial_files import partial_file
from pytreerae.formats.source import PathLike, file_behind, is_stream

_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")
_COMPRESSIONS = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst"}


@contextlib.contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """An empty temporary file that becomes `path` if the block ends without an error.

    `-`, a pipe or a device is not replaced: the finished file is copied into it.
    """
    is_copied = _is_standard_output(path) or is_stream(path)
    with _naming_failure(path), _copied_in(path) if is_copied else _renamed_over(path) as partial:
        yield partial


@contextlib.contextmanager
def open_output(path: PathLike) -> Iterator[IO[bytes]]:
    """A stream to `path`, compressed if its name says so.

    For `-`, each write has reached standard output in full when it returns.
    """
    if _is_standard_output(path):
        yield cast(IO[bytes], _StandardOutput())
        return
    compression = _COMPRESSIONS.get(Path(path).suffix)
    with atomic_write(path) as partial, xopen(partial, "wb", 6, 0, format=compression) as file:
        yield file


def check_writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuses a path now that would fail only after the work was done, or destroy an input.

    `inputs` may also name the command's other outputs, which need not exist yet.
    """
    written = _identities(path, sys.stdout if _is_standard_output(path) else None)
    for source in inputs:
        read = _identities(source, sys.stdin if os.fspath(source) == "-" else None)
        with contextlib.suppress(Error):  # the reader will say that it has not been fetched
            read |= _identities(file_behind(source)[0], None)
        if written & read:
            raise Error(f"{_name_of(path)}: this is also an input; name another output file")
    with contextlib.suppress(_Discard), atomic_write(path):
        raise _Discard


def make_folder(path: Path) -> None:
    with _naming_failure(path):
        path.mkdir(parents=True, exist_ok=True)


class _Discard(Exception):
    pass


class _StandardOutput(io.RawIOBase):
    """An unbuffered `sys.stdout` may take only a part of what it is given, with no error."""

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        rest = memoryview(content)
        with _naming_failure("-"):
            if sys.stdout is None:
                raise OSError("it is closed")
            while rest:
                if not (taken := sys.stdout.buffer.write(rest)):
                    raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
                rest = rest[taken:]
            sys.stdout.buffer.flush()
        return len(content)


def _is_standard_output(path: PathLike) -> bool:
    return os.fspath(path) in _STANDARD_OUTPUT


def _name_of(path: PathLike) -> str:
    return "standard output" if os.fspath(path) == "-" else os.fspath(path)


def _identities(path: PathLike, stream: IO[str] | None) -> set[object]:
    """Two names of one plain file share one of these. A pipe or a device has none."""
    found: set[object] = set()
    with contextlib.suppress(OSError, ValueError):
        if stream is None and is_stream(path):
            return found
        if stream is None:
            found.add(os.path.normcase(os.path.realpath(path)))
        status = os.fstat(stream.fileno()) if stream else Path(path).stat()
        if stat.S_ISREG(status.st_mode):
            found.add((status.st_dev, status.st_ino))
    return found


@contextlib.contextmanager
def _naming_failure(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error, BrokenPipeError) or (is_stream(path) and is_closed_pipe(error)):
            raise
        raise Error(f"{_name_of(path)}: cannot be written: {error.strerror or error}") from None


@contextlib.contextmanager
def _renamed_over(path: PathLike) -> Iterator[Path]:
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError("it is a folder")
    with partial_file(target) as partial:
        mode = (target if target.exists() else partial).stat().st_mode
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.chmod(mode)
        partial.replace(target)


@contextlib.contextmanager
def _copied_in(path: PathLike) -> Iterator[Path]:
    with partial_file(Path(tempfile.gettempdir(), "stream"), folder_mode=0o700) as partial:
        yield partial
        opened = open_output(path) if _is_standard_output(path) else Path(path).open("wb")  # noqa: SIM115
        with opened as target, partial.open("rb") as file:
            shutil.copyfileobj(file, target)
