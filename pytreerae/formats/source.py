"""The bytes of a file, of an archive's member, or of standard input."""

from __future__ import annotations

import contextlib
import gzip
import io
import math
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, cast

from pytreerae.errors import InputError
from pytreerae.formats.downloads import located

PathLike = str | os.PathLike[str]
# The content, and the packed bytes that it has come from so far.
_Opened = tuple[IO[bytes], Callable[[], float]]

_CHUNK_BYTES = 1 << 20
# zipfile lets the last two out of a damaged name, offset or version.
_ARCHIVE_FAULTS = (
    *(EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile),
    *(ValueError, NotImplementedError),
)
_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = b"PK\x03\x04"
# Past this size, an archive may unpack to only so many times its own. Real text stays under 20.
_FREELY_UNPACKED_BYTES, _MOST_EXPANSION = 128 << 20, 200


def read_chunks(path: PathLike) -> Iterator[bytes]:
    """The content of `path` in chunks, unpacked if it is gzip or zip.

    `-` is standard input, and `archive.zip/name` is one file of an archive.
    """
    try:
        with contextlib.ExitStack() as stack:
            (stream, packed_bytes), size = _open(path, stack), 0
            while chunk := stream.read(_CHUNK_BYTES):
                size += len(chunk)
                if size > max(_FREELY_UNPACKED_BYTES, _MOST_EXPANSION * packed_bytes()):
                    cause = f"it unpacks to over {_MOST_EXPANSION} times its size"
                    raise InputError(path, None, f"{cause}; if that is meant, unpack it first")
                yield chunk
    except InputError:
        raise
    except _ARCHIVE_FAULTS as error:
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


class _Counted:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.count = stream, 0

    def read(self, size: int) -> bytes:
        chunk = self._stream.read(size)
        self.count += len(chunk)
        return chunk


def _open(path: PathLike, stack: contextlib.ExitStack) -> _Opened:
    file, member = located(path), None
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
        packed = _Counted(stream)
        unpacked = stack.enter_context(gzip.GzipFile(mode="rb", fileobj=cast(Any, packed)))
        return cast(IO[bytes], unpacked), lambda: packed.count
    if magic.startswith(_ZIP_MAGIC):
        if not stream.seekable():
            raise InputError(path, None, "a zip archive cannot be read from a pipe; give its path")
        return _open_member(path, stack.enter_context(zipfile.ZipFile(stream)), member, stack)
    return stream, lambda: math.inf


def _open_member(
    path: PathLike, archive: zipfile.ZipFile, member: str | None, stack: contextlib.ExitStack
) -> _Opened:
    names = [name for name in archive.namelist() if not name.endswith("/")]
    names = [name for name in names if not name.startswith("__MACOSX/")]
    if member is None and len(names) == 1:
        member = names[0]
    if member not in names:
        holds = ", ".join(names[:10]) or "no file"
        raise InputError(path, None, f"the archive holds {holds}; name one as ARCHIVE.zip/NAME")
    try:
        stream = stack.enter_context(archive.open(member))
    except RuntimeError as error:  # encrypted, or an unknown compression
        raise InputError(path, None, f"cannot be unpacked: {error}") from None
    packed_bytes = archive.getinfo(member).compress_size
    return stream, lambda: packed_bytes
