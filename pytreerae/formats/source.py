"""The bytes of a file, of an archive's member, or of standard input."""

from __future__ import annotations

import contextlib
import gzip
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

from pytreerae.errors import InputError

PathLike = str | os.PathLike[str]

_CHUNK_BYTES = 1 << 20
_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = b"PK\x03\x04"


def read_chunks(path: PathLike) -> Iterator[bytes]:
    """The content of `path` in chunks, unpacked if it is gzip or zip.

    `-` is standard input, and `archive.zip/name` is one file of an archive.
    """
    try:
        with contextlib.ExitStack() as stack:
            stream = _open(path, stack)
            while chunk := stream.read(_CHUNK_BYTES):
                yield chunk
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(path, None, f"the archive is cut short or damaged ({error})") from None
    except OSError as error:
        raise unreadable(path, error) from None


def check_readable(path: PathLike) -> None:
    """Refuses a missing or unreadable file now. A pipe is left alone, as it reads only once."""
    file = Path(path)
    if os.fspath(path) != "-" and (file.is_file() or file.is_dir() or not file.exists()):
        next(read_chunks(path), None)


def unreadable(path: PathLike, error: OSError) -> InputError:
    return InputError(path, None, f"cannot be read: {error.strerror or error}")


def _open(path: PathLike, stack: contextlib.ExitStack) -> IO[bytes]:
    file, member = Path(path), None
    stream: IO[bytes]
    if os.fspath(path) == "-":
        stream = sys.stdin.buffer
    else:
        archive = next((parent for parent in file.parents if parent.is_file()), None)
        if archive and zipfile.is_zipfile(archive):
            file, member = archive, file.relative_to(archive).as_posix()
        stream = stack.enter_context(file.open("rb"))
    if not isinstance(stream, io.BufferedReader):
        stream = io.BufferedReader(cast(Any, stream))
        stack.callback(stream.detach)
    magic = stream.peek(len(_ZIP_MAGIC))
    if magic.startswith(_GZIP_MAGIC):
        return cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream)))
    if magic.startswith(_ZIP_MAGIC):
        if not stream.seekable():
            raise InputError(path, None, "a zip archive cannot be read from a pipe; give its path")
        return _open_member(path, stack.enter_context(zipfile.ZipFile(stream)), member, stack)
    return stream


def _open_member(
    path: PathLike, archive: zipfile.ZipFile, member: str | None, stack: contextlib.ExitStack
) -> IO[bytes]:
    names = [name for name in archive.namelist() if not name.endswith("/")]
    names = [name for name in names if not name.startswith("__MACOSX/")]
    if member is None and len(names) == 1:
        member = names[0]
    if member not in names:
        holds = ", ".join(names[:10]) or "no file"
        raise InputError(path, None, f"the archive holds {holds}; name one as ARCHIVE.zip/NAME")
    try:
        return stack.enter_context(archive.open(member))
    except RuntimeError as error:  # encrypted, or an unknown compression
        raise InputError(path, None, f"cannot be unpacked: {error}") from None
