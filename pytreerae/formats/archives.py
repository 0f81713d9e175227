"""Unpacking gzip, bzip2, xz, zstd and zip, within a bound on how far they may swell."""

from __future__ import annotations

import bz2
import copy
import io
import os
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from xopen import xopen

from pytreerae.errors import InputError
from pytreerae.formats.not_text import refuse_zipped_document

# Past this size, an archive may unpack to only so many times its own. Real text stays under 20.
_FREELY_UNPACKED_BYTES, _MOST_EXPANSION = 128 << 20, 200
# LZMA's dictionary may always be this large, and past that, twice the size of what it unpacks.
_FREE_DICTIONARY_BYTES = 256 << 20
_LZMA_READ_BYTES = 4096  # zipfile unpacks all that it reads, and these can hold 30 MB
# xopen goes by the first three bytes alone, with which a text may begin.
_ONLY_LIKE_BZIP2 = re.compile(rb"BZh(?![1-9](1AY&SY|\x17rE8P\x90))")

_Name = str | os.PathLike[str]


def unpack(path: _Name, stream: IO[bytes], member: str | None, chunk_bytes: int) -> Iterator[bytes]:
    """The content, packed or not. `member` picks a file of a zip archive that holds several."""
    packed, size = io.BufferedReader(counted := _Counted(stream)), 0
    try:
        if packed.peek().startswith(b"PK\x03\x04"):
            yield from _zip_chunks(path, stream, member, chunk_bytes)
            return
        is_text = _ONLY_LIKE_BZIP2.match(packed.peek())
        with packed if is_text else xopen(packed, "rb", threads=0) as content:
            while chunk := content.read(chunk_bytes):
                size += len(chunk)
                check_expansion(path, size, counted.count)
                yield chunk
            if content is not packed and packed.read(chunk_bytes).strip(b"\0"):
                raise EOFError("a later part has no header")  # where bz2 and lzma just stop
    except Exception as error:  # each codec has its own kinds
        if isinstance(error, InputError) or getattr(error, "errno", None):
            raise
        cause = str(error) or type(error).__name__
        raise InputError(path, None, f"the archive is cut short or damaged ({cause})") from None


class _Counted(io.RawIOBase):
    """A pipe cannot tell how much of it has been read."""

    def __init__(self, stream: Any) -> None:
        self._stream, self.count = stream, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._stream.readinto(buffer)
        self.count += size
        return size


def _zip_chunks(path: _Name, stream: IO[bytes], member: str | None, size: int) -> Iterator[bytes]:
    if not stream.seekable():
        raise InputError(path, None, "a zip archive cannot be read from a pipe; give its path")
    archive_bytes = stream.seek(0, os.SEEK_END)
    with zipfile.ZipFile(stream) as archive:
        entry = archive.getinfo(_chosen(path, archive.namelist(), member))
        check_expansion(path, entry.file_size, min(entry.compress_size, archive_bytes))
        try:
            content: IO[bytes] = archive.open(entry)
        except RuntimeError as error:  # encrypted, or an unknown compression
            raise InputError(path, None, f"cannot be unpacked: {error}") from None
        step, left = size, entry.file_size
        if entry.compress_type == zipfile.ZIP_BZIP2:  # of which 4 KB can hold 5 GB
            content = bz2.open(_as_stored(archive, entry))  # noqa: SIM115
        elif entry.compress_type == zipfile.ZIP_LZMA:
            step = min(size, _LZMA_READ_BYTES)
            wanted = int.from_bytes(_as_stored(archive, entry).read(9)[5:], "little")
            if wanted > max(_FREE_DICTIONARY_BYTES, 2 * entry.file_size):
                raise _too_large(path, f"it asks for a dictionary of {wanted >> 20:,} MiB")
        while chunk := b"".join(content.read(step) for _ in range(size // step)):
            if (left := left - len(chunk)) < 0:
                raise zipfile.BadZipFile("it holds more than it says")
            yield chunk


def _as_stored(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    """The entry's bytes, still packed."""
    stored = copy.copy(entry)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, entry.compress_size
    del stored.CRC  # which is that of the unpacked bytes
    return archive.open(stored)


def _chosen(path: _Name, names: list[str], member: str | None) -> str:
    names = [name for name in names if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if member is None and len(names) == 1:
        return names[0]
    if member in names:
        return member
    refuse_zipped_document(path, names)
    holds = ", ".join(names[:10]) or "no file"
    raise InputError(path, None, f"the archive holds {holds}; name one as ARCHIVE.zip/NAME")


def check_expansion(path: _Name, size: int, packed_size: int) -> None:
    """Raises InputError if an archive unpacks to far more than real content does."""
    if size > max(_FREELY_UNPACKED_BYTES, _MOST_EXPANSION * packed_size):
        raise _too_large(path, f"it unpacks to over {_MOST_EXPANSION} times its size")


def _too_large(path: _Name, cause: str) -> InputError:
    return InputError(path, None, f"{cause}; if that is meant, unpack it first")
