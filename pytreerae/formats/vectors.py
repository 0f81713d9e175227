"""Word vectors: GloVe text, word2vec text and binary, and fastText `.vec`.

Fields are split on ASCII spaces, and a word may hold spaces. Bad UTF-8 becomes U+FFFD. A wrong
count in a header warns. A row of the wrong length, NaN, infinity or a cut file is refused.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Floats
from pytreerae.errors import InputError, UsageError, warn
from pytreerae.formats._scan_vectors import scan_binary_rows, scan_text_rows
from pytreerae.formats.decoding import (
    CR_LINE_ENDS,
    MOST_LINE_BYTES,
    as_utf8,
    ends_lines_with_cr,
    whole_lines,
)
from pytreerae.formats.source import PathLike, read_chunks

MOST_DIMENSIONS = 16_384

_FASTTEXT_MAGIC = b"\xba\x16\x4f\x2f"
_HEADER = re.compile(rb"\s*(\d{1,18}) +(\d{1,18})[ \r]*(?:\n|\Z)")
_NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.I)
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")

_Batch = tuple[list[str], Floats]


@dataclass(eq=False, repr=False)
class WordVectors:
    """Words, and a float32 matrix with a row for each."""

    words: list[str]
    vectors: Floats

    def __post_init__(self) -> None:
        self.words, self.vectors = list(self.words), np.asarray(self.vectors, np.float32)
        shape = self.vectors.shape
        if len(shape) != 2 or shape[0] != len(self.words) or not shape[1]:
            raise UsageError(f"{len(self.words)} words need a row each, but the shape is {shape}")
        if not np.isfinite(self.vectors).all():
            raise UsageError("word vectors must not hold NaN or infinity")

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<WordVectors of {len(self):,} words, {self.vectors.shape[1]} numbers each>"


def read_vectors(
    path: PathLike, *, keep: Container[str] | None = None, others: int = 0
) -> WordVectors:
    """The vectors of a file, in its order. Of duplicates, the first wins.

    With `keep`, memory holds only those words, and the first `others` of the rest.
    """
    kept: dict[str, None] = {}
    numbers = bytearray()
    for words, vectors in _read_batches(path):
        rows = []
        for row, word in enumerate(words):
            if word in kept:
                continue
            if keep is not None and word not in keep:
                if others <= 0:
                    continue
                others -= 1
            kept[word] = None
            rows.append(row)
        numbers += (vectors if len(rows) == len(words) else vectors[rows]).data
    return WordVectors(list(kept), np.frombuffer(numbers, np.float32).reshape(-1, vectors.shape[1]))


def _read_batches(path: PathLike) -> Iterator[_Batch]:
    """At least one batch."""
    chunks = as_utf8(read_chunks(path), None)
    first = next(chunks, b"")
    if first.startswith(_FASTTEXT_MAGIC):
        raise InputError(path, None, "this is a fastText model, not vectors; use its .vec file")
    count, width, line = None, None, 1
    if header := _HEADER.match(first):
        count, width = int(header[1]), _checked_width(path, 1, int(header[2]))
        first, line = first[header.end() :], 1 + header[0].count(b"\n")
    chunks = itertools.chain([first], chunks)
    if count and width and _is_binary(first, width):
        batches = _binary_batches(path, chunks, count, width)
    elif ends_lines_with_cr(first):
        raise InputError(path, line, CR_LINE_ENDS)
    else:
        batches = _text_batches(path, whole_lines(path, chunks, line), width)
    rows = 0
    for words, vectors in batches:
        rows += len(words)
        yield words, vectors
    if not rows:
        raise InputError(path, None, "the file holds no vectors")
    if count not in (None, rows):
        warn(f"{path}: the header says {count:,} words, but the file has {rows:,}")


def _checked_width(path: PathLike, line: int, width: int) -> int:
    if not 1 <= width <= MOST_DIMENSIONS:
        raise InputError(
            path,
            line,
            f"expected a word and from 1 to {MOST_DIMENSIONS:,} numbers with spaces between, "
            f"found {width:,} numbers",
        )
    return width


def _is_binary(start: bytes, width: int) -> bool:
    if _count_numbers(_fields(start.lstrip(b"\r\n").partition(b"\n")[0])) >= width:
        return False
    sample = start.partition(b" ")[2][: max(4 * width, 256)]
    return bool(_CONTROL_BYTE.search(sample)) or not sample[: 4 * width].isascii()


def _fields(row: bytes) -> list[bytes]:
    return row.removesuffix(b"\r").rstrip(b" ").split(b" ")


def _count_numbers(fields: list[bytes]) -> int:
    """The length of the run of numbers that ends a row, its first field excluded."""
    return sum(1 for _ in itertools.takewhile(_NUMBER.fullmatch, fields[:0:-1]))


def _text_batches(
    path: PathLike, blocks: Iterator[tuple[int, bytes]], width: int | None
) -> Iterator[_Batch]:
    for line, block in blocks:
        if (nul := block.find(b"\0")) >= 0:
            cause = "a NUL byte, so this is not a text file of vectors"
            raise InputError(path, line + block.count(b"\n", 0, nul), cause)
        if block.isspace():
            continue
        if width is None:
            number, row = next(r for r in enumerate(block.split(b"\n"), line) if r[1].strip())
            width = _checked_width(path, number, _count_numbers(_fields(row)))
        words: list[str] = []
        vectors = np.empty((len(block) // (2 * width) + 1, width), np.float32)  # room for any rows
        offset = 0
        while (offset := scan_text_rows(block, offset, words, vectors)) < len(block):
            end = block.find(b"\n", offset) + 1 or len(block)
            if (row := block[offset:end].removesuffix(b"\n")).strip():
                out = vectors[len(words)]
                words.append(_read_odd_row(path, line + len(words), _fields(row), out))
            else:
                line += 1
            offset = end
        yield words, vectors[: len(words)]


def _read_odd_row(path: PathLike, line: int, fields: list[bytes], out: Floats) -> str:
    """Reads a row that the scanner would not, such as one whose word holds a space."""
    width, found = len(out), _count_numbers(fields)
    if found != width:
        amount = "few" if found < width else "many"
        raise InputError(path, line, f"too {amount} numbers: expected {width}, found {found}")
    with np.errstate(over="ignore"):
        out[:] = [float(field) for field in fields[-width:]]
    if not np.isfinite(out).all():
        raise InputError(path, line, "the vector holds NaN or infinity")
    return b" ".join(fields[:-width]).decode("utf-8", "replace")


def _binary_batches(
    path: PathLike, chunks: Iterator[bytes], count: int, width: int
) -> Iterator[_Batch]:
    rest, rows = b"", 0
    for chunk in chunks:
        rest += chunk
        words: list[str] = []
        vectors = np.empty((len(rest) // (4 * width), width), np.float32)
        rest = rest[scan_binary_rows(rest, words, vectors) :]
        if not (finite := np.isfinite(vectors[: len(words)]).all(axis=1)).all():
            word = words[int(finite.argmin())]
            raise InputError(path, None, f"the vector of {word!r} holds NaN or infinity")
        rows += len(words)
        yield words, vectors[: len(words)]
        if len(rest) > MOST_LINE_BYTES:
            break
    if rows < count or rest.strip():
        raise InputError(path, None, f"the file ends early, after {rows:,} of {count:,} vectors")
