"""The bytes of a file, of an archive's member, or of standard input."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from pytreerae.errors import InputError
from pytreerae.formats.archives import unpack
from pytreerae.formats.downloads import located

PathLike = str | os.PathLike[str]

_CHUNK_BYTES = 1 << 20
_SENTENCE = re.compile(r"[^/\\]* [^/\\.]*\.?")  # words with no folder and no extension


def read_chunks(path: PathLike) -> Iterator[bytes]:
    """The content of `path` in chunks, unpacked if it is compressed. A terminal gives lines.

    `-` is standard input, and `archive.zip/name` is one file of an archive.
    """
    try:
        with contextlib.ExitStack() as stack:
            stream, member = _open(path, stack)
            if stream.isatty():
                yield from iter(stream.readline, b"")  # `stream` itself would be closed with us
            else:
                yield from unpack(path, stream, member, _CHUNK_BYTES)
    except OSError as error:
        if isinstance(error, FileNotFoundError) and _SENTENCE.fullmatch(os.fspath(path)):
            remedy = "to give a sentence, pipe it in and name `-` as the file"
            error.strerror = f"{error.strerror}; {remedy}"
        raise unreadable(path, error) from None


def is_typed(path: PathLike) -> bool:
    """Whether someone types this input, and waits for the answer to each line."""
    return os.fspath(path) == "-" and sys.stdin is not None and sys.stdin.isatty()


def is_stream(path: PathLike) -> bool:
    """Whether this is a pipe or a device, which passes its bytes only once."""
    file = Path(path)
    return os.fspath(path) == "-" or (file.exists() and not (file.is_file() or file.is_dir()))


def check_readable(path: PathLike) -> None:
    """Refuses a missing or unreadable file now."""
    if not is_stream(path):
        next(read_chunks(path), None)


def file_behind(path: PathLike) -> tuple[Path, str | None]:
    """The file that a name is read from, and the wanted member if that is an archive."""
    file = located(path)
    archive = next((parent for parent in file.parents if parent.is_file()), None)
    if archive and zipfile.is_zipfile(archive):
        return archive, file.relative_to(archive).as_posix()
    return file, None


def unreadable(path: PathLike, error: OSError) -> InputError:
    return InputError(path, None, f"cannot be read: {error.strerror or error}")


def _open(path: PathLike, stack: contextlib.ExitStack) -> tuple[IO[bytes], str | None]:
    """The stream, and the name of the wanted file if that is an archive's."""
    if os.fspath(path) == "-":
        if sys.stdin is None:
            raise OSError("it is closed")
        return sys.stdin.buffer, None
    if "\0" in os.fspath(path):
        raise OSError("its name holds a NUL")
    file, member = file_behind(path)
    # An error's traceback can keep a reader in a cycle. A file object that owned its descriptor
    # might then be collected before the reader could close it, and would warn.
    descriptor = os.open(file, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    stack.callback(os.close, descriptor)
    return stack.enter_context(os.fdopen(descriptor, "rb", closefd=False)), member
