"""From chunks of bytes to blocks of whole lines of UTF-8."""

from __future__ import annotations

import codecs
import itertools
from collections.abc import Iterator

from pytreerae.errors import InputError, UsageError, argument, warn
from pytreerae.formats.source import PathLike, read_chunks

MOST_LINE_BYTES = 1 << 24
CR_LINE_ENDS = "its lines seem to end in CR alone; save it with LF or CRLF line ends"
# Stands for a line that was passed over. No valid line holds a NUL.
SKIPPED_LINE = "\0"

# Undecodable bytes become a lone surrogate, which the check of each block then finds by line.
_MARK_UNDECODABLE = "pytreerae.mark"
codecs.register_error(_MARK_UNDECODABLE, lambda error: ("\udc80", getattr(error, "end", 0)))


def read_blocks(path: PathLike, encoding: str | None, skip_invalid: bool) -> Iterator[bytes]:
    """Blocks of whole lines of valid UTF-8 with no NUL, except for each `SKIPPED_LINE`."""
    line = 1
    for block in whole_lines(path, as_utf8(read_chunks(path), encoding)):
        if not _is_clean(block):
            block = _mend(block, path, line, encoding, skip_invalid)
        line += block.count(b"\n")
        yield block


def as_utf8(chunks: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    """Drops a leading BOM, and recodes what it or `encoding` says is not UTF-8."""
    if encoding is not None:
        try:
            b"\n".decode(encoding, "replace")
        except (LookupError, UnicodeError):
            raise UsageError(f"{encoding!r} is not a text encoding that Python knows") from None
    first = next(chunks, b"")
    if first.startswith(codecs.BOM_UTF8):
        first, encoding = first[len(codecs.BOM_UTF8) :], None
    elif first.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif encoding and codecs.lookup(encoding).name in ("utf-16", "utf-32"):
        encoding = codecs.lookup(encoding).name + ("-be" if first.startswith(b"\0") else "-le")
    chunks = itertools.chain([first], chunks)
    if encoding is None:
        return chunks
    texts = codecs.iterdecode(chunks, encoding, _MARK_UNDECODABLE)
    return (text.encode("utf-8", "surrogatepass") for text in texts)


def whole_lines(path: PathLike, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Cuts the chunks again, at line ends."""
    rest, line = b"", 1
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1
        if end:
            yield b"".join([rest, memoryview(chunk)[:end]])
            rest = b""
            line += chunk.count(b"\n")
        rest += chunk[end:]
        if len(rest) > MOST_LINE_BYTES:
            raise InputError(path, line, f"the line is longer than {MOST_LINE_BYTES >> 20} MiB")
    if rest:
        yield rest


def ends_lines_with_cr(block: bytes) -> bool:
    """Whether a block looks like a whole file whose lines end in CR alone, as on old Macs."""
    return block.find(b"\n", 0, -1) < 0 and b"\r" in block.strip()


def report_skipped(path: PathLike, count: int, line: int, cause: str) -> None:
    plural = "" if count == 1 else "s"
    warn(f"skipped {count:,} broken sentence{plural}, first at {InputError(path, line, cause)}")


def _is_clean(text: bytes) -> bool:
    if b"\0" in text:
        return False
    try:
        if not text.isascii():
            text.decode("utf-8")
    except UnicodeDecodeError:
        return False
    return True


def _mend(
    block: bytes, path: PathLike, first_line: int, encoding: str | None, skip_invalid: bool
) -> bytes:
    lines = block.split(b"\n")
    for index, text in enumerate(lines):
        if _is_clean(text):
            continue
        if not skip_invalid:
            if b"\0" in text:
                cause = "a NUL byte, so this is not plain text; for UTF-16, pass "
                cause += argument("encoding", "utf-16")
            else:
                cause = f"not {encoding or 'UTF-8'}; name the encoding, as in "
                cause += argument("encoding", "cp1252")
            raise InputError(
                path, first_line + index, f"{cause}, or pass {argument('skip_invalid', True)}"
            )
        lines[index] = SKIPPED_LINE.encode()
    return b"\n".join(lines)
