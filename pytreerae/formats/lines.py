"""Plain text, one sentence a line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from pytreerae.errors import InputError, warn
from pytreerae.formats._scan_lines import split_lines
from pytreerae.formats.decoding import (
    CR_LINE_ENDS,
    SKIPPED_LINE,
    ends_lines_with_cr,
    read_blocks,
    report_skipped,
)
from pytreerae.formats.source import PathLike
from pytreerae.text.tokenise import tokenise
from pytreerae.text.tree import MOST_WORDS


def read_lines(
    path: PathLike, *, encoding: str | None = None, skip_invalid: bool = False
) -> list[str]:
    """The lines of a text file, blank ones included. Only LF and CRLF end a line.

    The file is UTF-8, unless a BOM or `encoding` says otherwise. With `skip_invalid`, a line that
    cannot be decoded reads as blank, and a warning gives the count.
    """
    return list(lines_of(path, encoding, skip_invalid))


def lines_of(path: PathLike, encoding: str | None, skip_invalid: bool) -> Iterator[str]:
    return scan_lines(path, read_blocks(path, encoding, skip_invalid))


def rows_of(path: PathLike, encoding: str | None, skip_invalid: bool) -> Iterator[str]:
    """The lines of a table or a list, in which CR alone may also be the file's line end."""
    return scan_table_lines(path, read_blocks(path, encoding, skip_invalid))


def scan_table_lines(path: PathLike, blocks: Iterable[bytes]) -> Iterator[str]:
    """What `rows_of` gives, from the `blocks` of the file at `path`."""
    blocks = (
        block.replace(b"\r", b"\n") if not index and ends_lines_with_cr(block) else block
        for index, block in enumerate(blocks)
    )
    return (line.rstrip("\r") for line in scan_lines(path, blocks))


def check_length(path: PathLike, line: int, text: str, is_raw: bool = True) -> None:
    """Refuses by its place what a model, which knows no files, would refuse later.

    Unless the text `is_raw`, only spaces are sure to part its words.
    """
    if len(text) > MOST_WORDS and (
        len(text.split(maxsplit=MOST_WORDS)) > MOST_WORDS
        or (is_raw and len(tokenise(text)) > MOST_WORDS)
    ):
        raise InputError(
            path, line, f"the text has more than {MOST_WORDS:,} words; give one sentence at a time"
        )


def scan_lines(path: PathLike, blocks: Iterable[bytes]) -> Iterator[str]:
    skipped, first_skipped, number = 0, 0, 0
    for block in blocks:
        if number == 0 and ends_lines_with_cr(block):
            warn(f"{path} reads as one line: {CR_LINE_ENDS}")
        for line in split_lines(block):
            number += 1
            if line == SKIPPED_LINE:
                skipped, first_skipped, line = skipped + 1, first_skipped or number, ""
            yield line
    if skipped:
        report_skipped(path, skipped, first_skipped, "not valid text")
