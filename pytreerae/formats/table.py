"""The named columns of a table: TSV, CSV, JSON lines, fastText's lines, or plain lines."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from pytreerae.errors import InputError, warn
from pytreerae.formats import delimited, records
from pytreerae.formats.columns import no_column, place_of, places_of, plain
from pytreerae.formats.lines import check_length, rows_of
from pytreerae.formats.source import PathLike

_TOTALS = re.compile(r"(?:(?:grand )?totals?|sum):?\t[-\d\s.,%]*|```", re.I)

_Rows = Iterator[tuple[int, list[str] | None]]  # by line; None for an empty row


class TableRow(NamedTuple):
    line: int
    cells: list[str]


def scan_table(
    path: PathLike,
    columns: Sequence[str],
    may_be_cut: Collection[str] = (),
    encoding: str | None = None,
    skip_invalid: bool = False,
    *,
    keep_empty: bool = False,
    optional: str | None = None,
) -> Iterator[TableRow]:
    """The cells of the named columns, in each row. Line breaks and no-break spaces read as spaces.

    A row may lack the columns that `may_be_cut`, which then read as blank. An empty row before the
    last keeps its place if one column is wanted, or with `keep_empty`; else it is passed over.
    The `optional` column comes last, if the table has it.
    """
    lines = rows_of(path, encoding, skip_invalid)
    return table_rows(path, lines, columns, may_be_cut, keep_empty, optional)


def table_rows(
    path: PathLike,
    lines: Iterator[str],
    columns: Sequence[str],
    may_be_cut: Collection[str] = (),
    keep_empty: bool = False,
    optional: str | None = None,
) -> Iterator[TableRow]:
    """The same, from the file's lines."""
    lines = (line.replace("\r", " ") for line in lines)
    empty: deque[int] = deque()
    for line, cells in _rows(path, lines, columns, may_be_cut, optional):
        if cells is None:
            if keep_empty or len(columns) == 1:
                empty.append(line)
            continue
        while empty:
            yield TableRow(empty.popleft(), [""] * len(columns))
        row = TableRow(
            line, [cell.replace("\n", " ").replace("\xa0", " ").strip() for cell in cells]
        )
        for cell in row.cells:
            check_length(path, line, cell)
        yield row


def _rows(
    path: PathLike,
    lines: Iterator[str],
    columns: Sequence[str],
    may_be_cut: Collection[str],
    optional: str | None,
) -> _Rows:
    sample = list(itertools.islice(lines, delimited.SAMPLE_LINES))
    first, everything = next(filter(str.strip, sample), ""), itertools.chain(sample, lines)
    if records.JSON_START.match(first):
        with contextlib.suppress(ValueError):  # which is raised again, with its line
            if optional and places_of(optional, [name for name, _ in records.json_record(first)]):
                columns = [*columns, optional]
        return _record_rows(path, records.json_record, everything, columns, may_be_cut)
    header = delimited.find_header(path, sample, columns)
    missing = next((name for name in columns if not places_of(name, header.names)), None)
    if missing is None:
        if optional and places_of(optional, header.names):
            columns = [*columns, optional]
        rows = delimited.rows_under(path, header, sample, lines)
        return _delimited_rows(path, header, rows, columns, may_be_cut)
    if records.FASTTEXT_LABEL.search(first):
        return _record_rows(path, records.fasttext_record, everything, columns, may_be_cut)
    if list(columns) == ["text"] and _is_prose(path, list(filter(str.strip, sample))):
        warn(f"{path} has no header with 'text', so each of its lines is read as one text")
        return ((number, [line]) for number, line in enumerate(everything, 1))
    remedy = f"; if each line is one text, put {missing!r} on a line above them"
    cause = no_column(missing, header.names) + remedy * (len(columns) == 1)
    raise InputError(path, header.line, cause)


def _is_prose(path: PathLike, lines: list[str]) -> bool:
    """Whether these are sentences, and no table whose columns have other names."""
    if delimited.TABLE_NAME.search(os.fspath(path)) or "\t" in lines[0]:
        return False
    if len(lines) == 1:
        return True
    for delimiter in ",;":
        widths = {len(delimited.cells_of(line, delimiter)) for line in lines[:100]}
        if len(widths) == 1 and widths != {1}:
            return False
    return len(lines[0].split()) > 2 or lines[0].rstrip().endswith((".", "!", "?", "。"))


def _delimited_rows(
    path: PathLike,
    header: delimited.Header,
    rows: delimited.Rows,
    columns: Sequence[str],
    may_be_cut: Collection[str],
) -> _Rows:
    places = [place_of(path, header.line, name, header.names) or 0 for name in columns]
    names, width = list(map(plain, header.names)), len(header.names)
    last, hollow, first_hollow = (0, list[str]()), 0, 0
    for line, cells in rows:
        if not any(map(str.strip, cells)):
            yield line, cells if width == 1 and cells == [""] else None  # that was written as ""
            continue
        if width > 1 and plain(cells[0]) == names[0] and list(map(plain, cells)) == names:
            continue  # the header again, as in joined files
        if len(cells) > width and any(map(str.strip, cells[width:])):
            cause = f"{len(cells)} cells, but the header has {width}"
            remedy = f"name every column, and quote a cell that holds {header.delimiter!r}"
            raise InputError(path, line, f"{cause}; {remedy}")
        if len(cells) < width:
            for name, place in zip(columns, places, strict=True):
                if place >= len(cells) and name not in may_be_cut:
                    raise InputError(path, line, f"the row ends before its column {name!r}")
            cells = cells + [""] * (width - len(cells))
        last, wanted = (line, cells), [cells[place] for place in places]
        if len(wanted) > 1 and not "".join(wanted).strip(" -"):
            hollow, first_hollow = hollow + 1, first_hollow or line
        yield line, wanted
    if hollow:
        cause = f"the first of {hollow:,} row(s) with nothing in {', '.join(columns)}"
        warn(str(InputError(path, first_hollow, cause)))
    if _TOTALS.fullmatch("\t".join(last[1]).lstrip()):
        warn(str(InputError(path, last[0], "this was read as a row, but looks like a footer")))


def _record_rows(
    path: PathLike,
    read: Callable[[str], records.Record],
    lines: Iterable[str],
    columns: Sequence[str],
    may_be_cut: Collection[str],
) -> _Rows:
    @functools.lru_cache(64)
    def places_among(names: tuple[str, ...]) -> list[int | None]:
        return [place_of(path, line, column, names) for column in columns]

    never_seen, names = dict.fromkeys(columns), tuple[str, ...]()
    for line, text in enumerate(lines, 1):
        if not text.strip():
            yield line, None
            continue
        try:
            record, cells = read(text), []
            names = tuple(name for name, _ in record)
            for column, place in zip(columns, places_among(names), strict=True):
                if place is not None:
                    never_seen.pop(column, None)
                elif column not in may_be_cut:
                    raise ValueError(no_column(column, names))
                cells.append("" if place is None else records.as_cell(*record[place]))
        except InputError:
            raise
        except ValueError as error:
            raise InputError(path, line, str(error)) from None
        yield line, cells
    for column in never_seen:
        raise InputError(path, None, no_column(column, names))
