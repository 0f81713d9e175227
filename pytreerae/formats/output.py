"""Writing a file whole or not at all."""

from __future__ import annotations

import contextlib
import glob
import gzip
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, cast

from pytreerae.errors import Error, is_closed_pipe
from pytreerae.formats.source import PathLike, is_stream, is_typed


@contextlib.contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """An empty temporary file that becomes `path` if the block ends without an error.

    `-`, a pipe or a device is not replaced: the finished draft is copied into it.
    """
    try:
        with _copied_in(path) if is_stream(path) else _renamed_over(path) as partial:
            yield partial
    except BrokenPipeError:
        raise
    except OSError as error:
        if is_stream(path) and is_closed_pipe(error):
            raise
        raise Error(f"{os.fspath(path)}: cannot be written: {error.strerror or error}") from None


@contextlib.contextmanager
def open_output(path: PathLike) -> Iterator[IO[bytes]]:
    """A stream to `path`, compressed if the name ends in `.gz`. `-` streams to standard output."""
    if is_typed(path):
        with os.fdopen(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as unbuffered:
            yield unbuffered
        return
    if os.fspath(path) == "-":
        yield sys.stdout.buffer
        return
    with atomic_write(path) as partial, partial.open("wb") as file:
        if os.fspath(path).endswith(".gz"):
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                yield cast(IO[bytes], packed)
        else:
            yield file


def check_writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuses a path now that would fail only after the work was done, or destroy an input."""
    for source in inputs:
        with contextlib.suppress(OSError):
            if not is_stream(path) and Path(path).samefile(source):
                raise Error(f"{os.fspath(path)}: this is also an input; name another output file")
    with contextlib.suppress(_Discard), atomic_write(path):
        raise _Discard


def remove_partial_files(path: PathLike) -> None:
    """Of a file that a killed process was writing."""
    target = Path(path).resolve()
    for partial in target.parent.glob(f".{glob.escape(target.name[:100])}.{'[0-9a-f]' * 8}.part"):
        partial.unlink(missing_ok=True)


class _Discard(Exception):
    pass


@contextlib.contextmanager
def _renamed_over(path: PathLike) -> Iterator[Path]:
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError("it is a folder")
    partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    partial.touch(exist_ok=False)
    try:
        mode = (target if target.exists() else partial).stat().st_mode
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.chmod(mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextlib.contextmanager
def _copied_in(path: PathLike) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        partial = Path(folder, "draft")
        partial.touch()
        yield partial
        with contextlib.ExitStack() as stack:
            to_stdout = os.fspath(path) == "-"
            target = sys.stdout.buffer if to_stdout else stack.enter_context(Path(path).open("wb"))
            shutil.copyfileobj(stack.enter_context(partial.open("rb")), target)
