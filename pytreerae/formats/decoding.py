"""From chunks of bytes to blocks of whole lines of UTF-8."""

from __future__ import annotations

import codecs
import itertools
import json
from collections.abc import Iterable, Iterator

import numpy as np

from pytreerae.errors import InputError, UsageError, argument, warn
from pytreerae.formats.not_text import refusing_documents
from pytreerae.formats.source import PathLike, read_chunks

MOST_LINE_BYTES = 1 << 24
CR_LINE_ENDS = "its lines seem to end in CR alone; save it with LF or CRLF line ends"
# Stands for a line that was passed over. No valid line holds a NUL.
SKIPPED_LINE = "\0"


def read_blocks(path: PathLike, encoding: str | None, skip_invalid: bool) -> Iterator[bytes]:
    """Blocks of whole lines of valid UTF-8 with no NUL, except for each `SKIPPED_LINE`."""
    return checked_blocks(path, unchecked_blocks(path, encoding), encoding, skip_invalid)


def unchecked_blocks(path: PathLike, encoding: str | None) -> Iterator[tuple[int, bytes]]:
    """Blocks of whole lines that should be UTF-8, each with the number of its first line."""
    chunks = refusing_documents(path, read_chunks(path))
    yield from whole_lines(path, as_utf8(chunks, encoding))


def checked_blocks(
    path: PathLike, blocks: Iterable[tuple[int, bytes]], encoding: str | None, skip_invalid: bool
) -> Iterator[bytes]:
    """What `read_blocks` gives, from what `unchecked_blocks` does."""
    for line, block in blocks:
        yield block if _is_clean(block) else _mend(block, path, line, encoding, skip_invalid)


def as_utf8(chunks: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    """Drops a leading BOM, and recodes what it or `encoding` says is not UTF-8."""
    try:
        b"\n".decode(name := codecs.lookup(encoding or "utf-8").name, "replace")
    except (LookupError, UnicodeError):
        raise UsageError(f"{encoding!r} is not a text encoding that Python knows") from None
    first = next(chunks, b"")
    found = json.detect_encoding(first)  # by the BOM, or else by where the first NULs are
    if found in ("utf-8-sig", "utf-16", "utf-32"):
        name = found
    elif name in ("utf-16", "utf-32"):
        name += "-be" if found.endswith("-be") else "-le"
    chunks = itertools.chain([first.removeprefix(codecs.BOM_UTF8)], chunks)
    return chunks if name.startswith("utf-8") else _recoded(chunks, name)


def _recoded(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """What cannot be decoded becomes invalid UTF-8, which is then found by its line."""
    strict, lenient = map(codecs.getincrementaldecoder(encoding), ("strict", "replace"))
    for chunk in itertools.chain(chunks, [b""]):
        lenient.setstate(strict.getstate())
        try:
            text = strict.decode(chunk, not chunk)
        except UnicodeError:
            text = lenient.decode(chunk, not chunk).replace("\ufffd", "\udc80")
            strict.setstate(lenient.getstate())
        if text:
            yield text.encode("utf-8", "surrogatepass")


def whole_lines(
    path: PathLike, chunks: Iterator[bytes], line: int = 1
) -> Iterator[tuple[int, bytes]]:
    """Cuts the chunks again, at line ends. Each block comes with the number of its first line."""
    rest = b""
    for chunk in chunks:
        if end := chunk.rfind(b"\n") + 1:
            yield line, b"".join([rest, memoryview(chunk)[:end]])
            rest = b""
            # NumPy counts ten times as fast as `bytes.count`.
            line += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
        rest += chunk[end:]
        if len(rest) > MOST_LINE_BYTES:
            raise InputError(path, line, f"the line is longer than {MOST_LINE_BYTES >> 20} MiB")
    if rest:
        yield line, rest


def ends_lines_with_cr(block: bytes) -> bool:
    """Whether a block looks like a whole file whose lines end in CR alone, as on old Macs."""
    return block.find(b"\n", 0, -1) < 0 and b"\r" in block.strip()


def report_skipped(path: PathLike, count: int, line: int, cause: str) -> None:
    plural = "" if count == 1 else "s"
    warn(f"skipped {count:,} broken sentence{plural}, first at {InputError(path, line, cause)}")


def refusal(path: PathLike, line: int, cause: str) -> InputError:
    """Of a line that could be skipped."""
    return InputError(path, line, f"{cause}, or pass {argument('skip_invalid', True)}")


def _is_clean(text: bytes) -> bool:
    try:
        return b"\0" not in text and (text.isascii() or bool(text.decode()))
    except UnicodeDecodeError:
        return False


def _mend(
    block: bytes, path: PathLike, first_line: int, encoding: str | None, skip_invalid: bool
) -> bytes:
    lines = block.split(b"\n")
    for index, text in enumerate(lines):
        if _is_clean(text):
            continue
        if not skip_invalid:
            cause, example = f"not {encoding or 'UTF-8'}; name the encoding, as in", "cp1252"
            if b"\0" in text:
                cause, example = "a NUL byte, so this is not plain text; for UTF-16, pass", "utf-16"
            raise refusal(path, first_line + index, f"{cause} {argument('encoding', example)}")
        lines[index] = SKIPPED_LINE.encode()
    return b"\n".join(lines)
