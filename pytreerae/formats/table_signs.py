"""Telling a table from plain text, where either may be given.

A name settles it. Without one, as in a pipe, the first lines must show a header or records, since
prose holds commas and tabs too.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Sequence

from pytreerae.errors import InputError, argument, warn
from pytreerae.formats import delimited, records
from pytreerae.formats.columns import places_of
from pytreerae.formats.decoding import SKIPPED_LINE, ends_lines_with_cr
from pytreerae.formats.source import PathLike

_SAMPLE_LINES = 200
_SAMPLE_RECORDS = 5
_EVEN_SHARE = 0.9  # of the rows, that must be as wide as the header
_SENTENCE_WORDS = 3
_TEXT_NAME = re.compile(r"\.(txt|text|md)(\.(gz|bz2|xz|zst|zip))?$", re.I)
_COLUMN_NAME = re.compile(r"[^\W\d][\w.:/#%()-]*( [\w.:/#%()-]+){0,3}(?<![.:])|[#%]|")
_NUMBER = re.compile(r"\D{0,4}\d[\d\s.,:/TZ+-]*")  # or a date, or an id such as T-17
_JSON_DOCUMENT = re.compile(r'\s*(\[\s*\{|\{\s*\n)\s*"[^"\n]*"\s*:')


def is_table(path: PathLike, start: bytes, text_column: str | None) -> bool:
    """Whether an input is a table, with or without the column that is wanted.

    Args:
        path: The input's name.
        start: Its first lines, as valid UTF-8.
        text_column: The column that the user named, if any. By default it is `text`.
    """
    name = os.fspath(path)
    if delimited.TABLE_NAME.search(name) or records.JSON_NAME.search(name):
        return True
    lines = _first_lines(start)
    filled = [line for line in lines if line.strip()]
    column = text_column or "text"
    if _are_records(filled[:_SAMPLE_RECORDS], column):
        return True
    try:
        header = delimited.find_header(path, lines, [column])
    except InputError:  # the first lines are blank
        return False
    header_line = lines[header.line - 1]
    is_first = header_line == filled[0]
    has_spaces = f"{header.delimiter} " in header_line  # as prose has after its commas
    places = places_of(column, header.names)
    if not places:
        return is_first and not has_spaces and _is_header(header, _rows(path, header, lines))
    if text_column:
        return True
    if len(header.names) == 1:
        return is_first and len(filled) > 1 and _is_lone_header(path)
    if 2 * sum(map(_is_column_name, header.names)) <= len(header.names):
        return False
    if is_first and not has_spaces:
        return True
    return _holds_sentences([row[places[0]] for row in _rows(path, header, lines)])


def _first_lines(start: bytes) -> list[str]:
    lines = start.split(b"\r" if ends_lines_with_cr(start) else b"\n", _SAMPLE_LINES)
    texts = (line.decode().replace(SKIPPED_LINE, "") for line in lines[:_SAMPLE_LINES])
    return [text.rstrip("\r").replace("\r", " ") for text in texts]


def _are_records(lines: list[str], column: str) -> bool:
    """Whether these are JSON, or fastText's lines."""
    if not lines:
        return False
    if all(map(records.FASTTEXT_LABEL.search, lines)) or _JSON_DOCUMENT.match("\n".join(lines)):
        return True
    try:
        for line in lines:
            if places_of(column, [name for name, _ in records.json_record(line)]):
                break
    except ValueError:
        return False
    return True


def _is_lone_header(path: PathLike) -> bool:
    """A first line that says only "text" is a header, except in a file that is named as text."""
    if _TEXT_NAME.search(os.fspath(path)):
        return False
    cause = f"this was read as a header; if it is a sentence, pass {argument('lines', True)}"
    warn(str(InputError(path, 1, cause)))
    return True


def _rows(path: PathLike, header: delimited.Header, lines: list[str]) -> list[list[str]]:
    """The rows that are as wide as the header, or none unless nearly all are."""
    rows = []
    with contextlib.suppress(InputError):  # a quote is stray, or the lines end inside a cell
        for _, cells in delimited.split_rows(path, header, lines, ()):
            if any(map(str.strip, cells)):
                rows.append(cells)
    even_rows = [cells for cells in rows if len(cells) == len(header.names)]
    return even_rows if len(even_rows) >= _EVEN_SHARE * len(rows) else []


def _is_header(header: delimited.Header, rows: list[list[str]]) -> bool:
    """Whether a line names columns, and is unlike the rows. It takes two of three signs."""
    names = [name.strip() for name in header.names]
    if sum(map(bool, names)) < 2 or not all(map(_is_column_name, names)) or not rows:
        return False
    columns = list(zip(*rows, strict=True))
    if any(name and name in cells for name, cells in zip(names, columns, strict=True)):
        return False  # as a speaker's name recurs in a transcript
    are_single_words = not any(" " in name for name in names)
    names_numbers = any(
        not _NUMBER.fullmatch(name) and all(map(_NUMBER.fullmatch, cells))
        for name, cells in zip(names, columns, strict=True)
    )
    if are_single_words and names_numbers:
        return True
    return (are_single_words or names_numbers) and any(map(_holds_sentences, columns))


def _is_column_name(cell: str) -> bool:
    return _COLUMN_NAME.fullmatch(cell.strip()) is not None


def _holds_sentences(cells: Sequence[str]) -> bool:
    words = [len(cell.split()) for cell in cells if cell.strip()]
    return bool(words) and sum(words) >= _SENTENCE_WORDS * len(words)
