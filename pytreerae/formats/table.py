"""Tables with a header, as TSV or CSV, the way people and spreadsheets save them."""

from __future__ import annotations

import csv
import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from pytreerae.errors import InputError
from pytreerae.formats.decoding import ends_lines_with_cr, read_blocks
from pytreerae.formats.lines import check_length, scan_lines
from pytreerae.formats.source import PathLike

_DELIMITERS = "\t,;"
_HEADER_REACH = 20  # the lines that a title may take
_SAMPLE_LINES = 50_000  # from which it is told whether a TSV file quotes its cells
_CELL = r'(?:"[^"]*(?:""[^"]*)*"|[^"\t\n]*)'
_QUOTED_ROW = re.compile(rf"{_CELL}(?:\t{_CELL})*\n")
_CSV_NAME = re.compile(r"\.csv(\.gz)?$", re.I)


class TableRow(NamedTuple):
    line: int
    cells: list[str]


def scan_table(
    path: PathLike,
    columns: Sequence[str],
    may_be_cut: Collection[str] = (),
    encoding: str | None = None,
    skip_invalid: bool = False,
) -> Iterator[TableRow]:
    """The cells of the named columns, in each row that is not empty. Names ignore case.

    A row may end before the columns that `may_be_cut`, which then read as blank. A line break in a
    cell reads as a space.
    """
    blocks = (
        block.replace(b"\r", b"\n") if not index and ends_lines_with_cr(block) else block
        for index, block in enumerate(read_blocks(path, encoding, skip_invalid))
    )
    lines = (line.replace("\r", " ") for line in scan_lines(path, blocks))
    sample = list(itertools.islice(lines, _SAMPLE_LINES))
    start, delimiter, header = _find_header(path, sample, list(columns))
    for name in columns:
        if header.count(_plain(name)) > 1:
            raise InputError(path, start + 1, f"two columns are named {name!r}")
    places = [header.index(_plain(name)) for name in columns]
    body = sample[start + 1 :]
    is_quoted = delimiter != "\t" or _quotes_cells(body, len(header), len(sample) < _SAMPLE_LINES)
    for line, cells in _rows(path, itertools.chain(body, lines), start + 2, delimiter, is_quoted):
        if not any(map(str.strip, cells)) or list(map(_plain, cells)) == header:
            continue
        if any(map(str.strip, cells[len(header) :])):
            cause = f"{len(cells)} cells, but the header has {len(header)}"
            raise InputError(path, line, f"{cause}; quote a cell that holds {delimiter!r}")
        for name, place in zip(columns, places, strict=True):
            if place >= len(cells) and name not in may_be_cut:
                raise InputError(path, line, f"the row ends before its column {name!r}")
        wanted = (cells[place] if place < len(cells) else "" for place in places)
        row = TableRow(line, [cell.replace("\n", " ").strip() for cell in wanted])
        for cell in row.cells:
            check_length(path, line, cell)
        yield row


def _plain(name: str) -> str:
    return name.strip().lstrip("\ufeff").casefold()


def _find_header(path: PathLike, lines: list[str], needed: list[str]) -> tuple[int, str, list[str]]:
    """The first line that names every needed column: its index, its delimiter, and its names."""
    delimiters = ",;\t" if _CSV_NAME.search(os.fspath(path)) else _DELIMITERS
    readings = [
        (
            index,
            delimiter,
            [_plain(cell) for cell in next(csv.reader([line[:100_000]], delimiter=delimiter))],
        )
        for index, line in enumerate(lines[:_HEADER_REACH])
        for delimiter in delimiters
        if line.strip()
    ]
    if not readings:
        raise InputError(
            path, None, f"the table is empty; it needs a header with {', '.join(needed)}"
        )

    def fit(reading: tuple[int, str, list[str]]) -> tuple[int, bool, int, int]:
        index, _, names = reading
        found, filled = (
            sum(_plain(name) in names for name in needed),
            len(list(filter(None, names))),
        )
        return found, found == len(needed) or filled > 1, -index, len(names)

    index, delimiter, names = max(readings, key=fit)
    if (missing := next((name for name in needed if _plain(name) not in names), None)) is None:
        return index, delimiter, names
    found = ", ".join(repr(name[:40]) for name in names[:20] if name)
    raise InputError(path, index + 1, f"there is no column {missing!r}; the columns are {found}")


def _quotes_cells(lines: list[str], width: int, is_whole: bool) -> bool:
    """Most TSV files take `"` as a plain character; one from a spreadsheet never has a bare one."""
    text, position = "".join(line + "\n" for line in lines), 0
    is_even = width > 1 and all(line.count("\t") == width - 1 for line in lines if line.strip())
    while position < len(text):
        row = _QUOTED_ROW.match(text, position)
        if row is None:
            # The sample may end inside a cell.
            return not is_whole and not is_even and text.count("\n", position) < _HEADER_REACH
        if is_even and row[0].count("\n") > 1 and row[0].count("\t") >= width:
            return False
        position = row.end()
    return is_whole or '"' in text


def _rows(
    path: PathLike, lines: Iterable[str], first: int, delimiter: str, is_quoted: bool
) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line that it starts on."""
    if not is_quoted:
        yield from enumerate((line.split(delimiter) for line in lines), first)
        return
    reader = csv.reader(
        (line + "\n" for line in lines),
        delimiter=delimiter,
        strict=True,
        skipinitialspace=delimiter != "\t",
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
