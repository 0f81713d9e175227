"""TSV and CSV, the way people, spreadsheets and R save them.

`csv.Sniffer` is not used: it splits a lone column at its commas, and lets a stray quote in TSV
swallow rows. The wanted names tell the delimiter more surely.

The first 50,000 lines show whether a TSV file quotes its cells. R writes tabs or spaces, and a
backslash before a quote. Its row names are dropped, if every row has one cell more than the header
and those cells are distinct numbers or quoted names.
"""

from __future__ import annotations

import csv
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pytreerae.errors import InputError
from pytreerae.formats.columns import places_of
from pytreerae.formats.source import PathLike

SAMPLE_LINES = 50_000  # from which a table's form is told
TABLE_NAME = re.compile(r"\.([ct]sv)(\.(gz|bz2|xz|zst|zip))?$", re.I)
HEADER_REACH = 20  # the lines that a title may take

_ROW_NAME_SAMPLE = 1000
_CELL = r'(?:"[^"]*(?:""[^"]*)*"|[^"\t\n]*)'
_QUOTED_ROW = re.compile(rf"{_CELL}(?:\t{_CELL})*\n")
_SPACED_HEADER = re.compile(r'"[^"]*"( "[^"]*")+')  # as R's write.table has by default
_ROW_NUMBER = re.compile(r"[1-9][0-9]*(\.[0-9]+)?")

Rows = Iterator[tuple[int, list[str]]]  # each with the line that it starts on


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def find_header(path: PathLike, sample: list[str], needed: Sequence[str]) -> Header:
    """The first line that names every needed column, or else the likeliest."""
    name = TABLE_NAME.search(os.fspath(path))
    delimiters = ",;\t" if name and name[1].lower() == "csv" else "\t,;"
    readings = [
        Header(number, delimiter, cells_of(line, delimiter))
        for number, line in enumerate(sample[:HEADER_REACH], 1)
        for delimiter in (" " if _SPACED_HEADER.fullmatch(line) else delimiters)
        if line.strip()
    ]
    if not readings:
        raise empty_table(path, needed)
    header = best_header(readings, needed)
    if len(header.names) == 1 and _has_bare_commas(sample[header.line :]):
        return header._replace(delimiter="\t")
    return header


def empty_table(path: PathLike, needed: Sequence[str]) -> InputError:
    """The error for a table with no cell at all."""
    return InputError(path, None, f"the table is empty; it needs a header with {', '.join(needed)}")


def best_header(readings: Iterable[Header], needed: Sequence[str]) -> Header:
    """Of the ways to read a table's first rows, the one that is likeliest to be its header."""

    def fit(header: Header) -> tuple[int, bool, int, int]:
        found = sum(bool(places_of(column, header.names)) for column in needed)
        filled = sum(bool(name.strip()) for name in header.names)
        return found, found == len(needed) or filled > 1, -header.line, len(header.names)

    return max(readings, key=fit)


def _has_bare_commas(lines: list[str]) -> bool:
    """Where spreadsheets part cells by semicolons, they leave the commas of prose unquoted."""
    parted = [line for line in lines if "," in line and len(cells_of(line, ",")) > 1]
    return 2 * sum(", " in line for line in parted) > len(parted)


def cells_of(line: str, delimiter: str) -> list[str]:
    """Of a line on its own, however it is quoted."""
    return next(
        csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=delimiter in ",;")
    )


def rows_under(path: PathLike, header: Header, sample: list[str], rest: Iterable[str]) -> Rows:
    """What `split_rows` gives, without R's row names."""
    rows = split_rows(path, header, sample, rest)
    start = list(itertools.islice(rows, _ROW_NAME_SAMPLE))
    rows = itertools.chain(start, rows)
    body_start = "".join(sample[header.line : header.line + HEADER_REACH])
    quotes_rows = sample[header.line - 1].startswith('"') and body_start.startswith('"')
    if _has_row_names([cells for _, cells in start], header.names, quotes_rows):
        return ((line, cells if cells == header.names else cells[1:]) for line, cells in rows)
    return rows


def split_rows(path: PathLike, header: Header, sample: list[str], rest: Iterable[str]) -> Rows:
    """The cells of each row under the header. An empty line has none.

    `sample` holds the file's first lines, from which its quoting is told, and `rest` the others.
    """
    body = sample[header.line :]
    first_line = header.line + 1
    lines = itertools.chain(body, rest)
    quotes_names = sample[header.line - 1].startswith('"')
    if quotes_names and _escapes_quotes(path, body, header.delimiter):
        doubled = (line.replace('\\"', '""') for line in lines)
        return _quoted_rows(path, doubled, first_line, header.delimiter)
    if is_quoted(header, sample):
        return _quoted_rows(path, lines, first_line, header.delimiter)
    return enumerate((line.split("\t") if line else [] for line in lines), first_line)


def is_quoted(header: Header, sample: list[str]) -> bool:
    """Whether a quote is more than a plain character in this table."""
    body, is_whole = sample[header.line :], len(sample) < SAMPLE_LINES
    return header.delimiter != "\t" or _quotes_cells(body, len(header.names), is_whole)


def _has_row_names(rows: list[list[str]], names: list[str], are_quoted: bool) -> bool:
    """R gives them no header. They are distinct, and either numbers or in quotes."""
    rows = [cells for cells in rows if any(map(str.strip, cells)) and cells != names]
    named = max((place for place, name in enumerate(names, 1) if name.strip()), default=0)
    return (
        all(len(cells) > len(names) for cells in rows)
        and any(cells[named].strip() for cells in rows)
        and len({cells[0] for cells in rows}) == len(rows)
        and (are_quoted or all(_ROW_NUMBER.fullmatch(cells[0]) for cells in rows))
    )


def _escapes_quotes(path: PathLike, lines: list[str], delimiter: str) -> bool:
    """Whether a quote in a cell has a backslash before it, as from R, and is not doubled."""
    try:
        list(_quoted_rows(path, [line for line in lines if '\\"' in line], 1, delimiter))
    except InputError as error:
        return "expected after" in error.cause
    return False


def _quotes_cells(lines: list[str], width: int, is_whole: bool) -> bool:
    """Most TSV files take `"` as a plain character; one from a spreadsheet never has a bare one."""
    text, position = "".join(line + "\n" for line in lines), 0
    is_even = width > 1 and all(line.count("\t") == width - 1 for line in lines if line.strip())
    while position < len(text):
        row = _QUOTED_ROW.match(text, position)
        if row is None:
            # The sample may end inside a cell.
            return not is_whole and not is_even and text.count("\n", position) < HEADER_REACH
        if is_even and row[0].count("\n") > 1 and row[0].count("\t") >= width:
            return False
        position = row.end()
    return is_whole or '"' in text


def _quoted_rows(path: PathLike, lines: Iterable[str], first: int, delimiter: str) -> Rows:
    reader = csv.reader(
        (line + "\n" for line in lines),
        delimiter=delimiter,
        strict=True,
        skipinitialspace=delimiter in ",;",
    )
    start = first
    try:
        for cells in reader:
            yield start, cells
            start = first + reader.line_num
    except csv.Error as error:
        cause = f'a quoted cell is not closed properly ({error}); write a quote inside one as ""'
        if "field limit" in str(error):
            cause = f"a cell has over {csv.field_size_limit():,} characters, or an unclosed quote"
        raise InputError(path, start, cause) from None
