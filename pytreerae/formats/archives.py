"""Unpacking gzip and zip, within a bound on how far they may swell."""

from __future__ import annotations

import contextlib
import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, cast

from pytreerae.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = b"PK\x03\x04"
_OTHER_MAGIC = re.compile(
    rb"(?P<xz>\xfd7zXZ\0)|(?P<bzip2>BZh[1-9]1AY&SY)|(?P<zstd>\x28\xb5\x2f\xfd)"
)
# Past this size, an archive may unpack to only so many times its own. Real text stays under 20.
_FREELY_UNPACKED_BYTES, _MOST_EXPANSION = 128 << 20, 200
# zipfile unpacks all that it reads of bzip2 or LZMA, and forty bytes of bzip2 can hold 45 MB.
_SIP_BYTES = 32
# LZMA's dictionary may always be this large, and past that, twice the size of what it unpacks.
_FREE_DICTIONARY_BYTES = 256 << 20
# zipfile lets the last three out of a damaged name, version or offset.
_FAULTS: tuple[type[Exception], ...] = (
    EOFError,
    zlib.error,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    ValueError,
    NotImplementedError,
    OverflowError,
)
with contextlib.suppress(ImportError):  # Python may be built without it
    import lzma

    _FAULTS += (lzma.LZMAError,)

_Name = str | os.PathLike[str]


def is_archive(path: _Name, start: bytes) -> bool:
    """By its first bytes. One of a kind that we cannot unpack is refused."""
    if other := _OTHER_MAGIC.match(start):
        tool = other.lastgroup
        raise InputError(path, None, f"this is packed by {tool}; unpack it with `{tool} -d`")
    return start.startswith((_GZIP_MAGIC, _ZIP_MAGIC))


def unpack(
    path: _Name, stream: io.BufferedReader, member: str | None, chunk_bytes: int
) -> Iterator[bytes]:
    """`member` picks a file of a zip archive, and is needless if that holds only one."""
    try:
        if stream.peek().startswith(_GZIP_MAGIC):
            yield from _gzip_chunks(path, stream, chunk_bytes)
        else:
            yield from _zip_chunks(path, stream, member, chunk_bytes)
    except InputError:
        raise
    except _FAULTS as error:
        raise InputError(path, None, f"the archive is cut short or damaged ({error})") from None


class _Counted:
    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream, self.count = stream, 0

    def read(self, size: int) -> bytes:
        chunk = self._stream.read(size)
        self.count += len(chunk)
        return chunk


def _gzip_chunks(path: _Name, stream: io.BufferedReader, chunk_bytes: int) -> Iterator[bytes]:
    packed, size = _Counted(stream), 0
    with gzip.GzipFile(mode="rb", fileobj=cast(Any, packed)) as content:
        while chunk := content.read(chunk_bytes):
            size += len(chunk)
            _check_expansion(path, size, packed.count)
            yield chunk


def _zip_chunks(
    path: _Name, stream: io.BufferedReader, member: str | None, chunk_bytes: int
) -> Iterator[bytes]:
    if not stream.seekable():
        raise InputError(path, None, "a zip archive cannot be read from a pipe; give its path")
    archive_bytes = stream.seek(0, os.SEEK_END)
    with zipfile.ZipFile(stream) as archive:
        entry = archive.getinfo(_chosen(path, archive.namelist(), member))
        # zipfile gives no more than the stated size, but believes any packed size.
        _check_expansion(path, entry.file_size, min(entry.compress_size, archive_bytes))
        try:
            content = archive.open(entry)
        except RuntimeError as error:  # encrypted, or an unknown compression
            raise InputError(path, None, f"cannot be unpacked: {error}") from None
        size = chunk_bytes
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            size = cast(Any, content).MIN_READ_SIZE = _SIP_BYTES
        with content:
            if entry.compress_type == zipfile.ZIP_LZMA:
                _check_dictionary(path, stream, entry)
            while chunk := b"".join(content.read(size) for _ in range(chunk_bytes // size)):
                yield chunk


def _chosen(path: _Name, names: list[str], member: str | None) -> str:
    names = [name for name in names if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if member is None and len(names) == 1:
        return names[0]
    if member in names:
        return member
    if "[Content_Types].xml" in names:
        raise InputError(path, None, "this is an Office file; save it as CSV or plain text")
    holds = ", ".join(names[:10]) or "no file"
    raise InputError(path, None, f"the archive holds {holds}; name one as ARCHIVE.zip/NAME")


def _check_expansion(path: _Name, size: int, packed_size: int) -> None:
    if size > max(_FREELY_UNPACKED_BYTES, _MOST_EXPANSION * packed_size):
        cause = f"it unpacks to over {_MOST_EXPANSION} times its size"
        raise InputError(path, None, f"{cause}; if that is meant, unpack it first")


def _check_dictionary(path: _Name, stream: io.BufferedReader, entry: zipfile.ZipInfo) -> None:
    """LZMA allocates whatever its header asks for. That follows the entry's name and extras."""
    stream.seek(entry.header_offset + 26)
    lengths = [int.from_bytes(stream.read(2), "little") for _ in ("name", "extras")]
    stream.seek(sum(lengths) + 5, os.SEEK_CUR)
    size = int.from_bytes(stream.read(4), "little")
    if size > max(_FREE_DICTIONARY_BYTES, 2 * entry.file_size):
        cause = f"it asks for a dictionary of {size >> 20:,} MiB"
        raise InputError(path, None, f"{cause}; if that is meant, unpack it first")
