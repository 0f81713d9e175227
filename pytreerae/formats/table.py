"""The named columns of a table: TSV, CSV, JSON lines, Parquet, a sheet, or fastText's lines."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pytreerae.errors import InputError, argument, warn
from pytreerae.formats import delimited, records
from pytreerae.formats.binary_tables import BinaryTable, binary_table
from pytreerae.formats.columns import distinct_names, no_column, place_of, places_of, plain
from pytreerae.formats.lines import check_length, rows_of
from pytreerae.formats.parquet import ParquetTable
from pytreerae.formats.source import PathLike
from pytreerae.formats.workbooks import Workbook

TableSource = Iterator[str] | BinaryTable  # the first is the lines of a file of text

_TOTALS = re.compile(r"(?:(?:grand )?totals?|sum):?\t[-\d\s.,%]*|```", re.I)


_distinct_names = functools.lru_cache(64)(distinct_names)


class TableRow(NamedTuple):
    """The wanted cells of a row, and the line that it starts on."""

    line: int
    cells: list[str]


class FullRow(NamedTuple):
    """A row's wanted `cells`, of which an empty row has none, and all its names and values."""

    line: int
    cells: list[str]
    names: Sequence[str] = ()
    values: Sequence[Any] = ()

    def by_name(self) -> dict[str, Any]:
        """All its values, as JSON can hold them. A column with no name is left out where blank."""
        names = _distinct_names(tuple(self.names))
        return {
            name: records.as_json(value)
            for name, given, value in zip(names, self.names, self.values, strict=False)
            if given.strip() or value not in ("", None)
        }


@dataclass(frozen=True)
class _Wanted:
    columns: Sequence[str]
    may_be_cut: Collection[str] = ()
    optional: str | None = None
    remedy: str = ""  # for a missing column; with none, prose may stand for the column `text`
    with_others: bool = False  # whether a row's other values are needed too
    may_be_absent: bool = False  # whether a table may lack the one column, which then reads blank

    def among(self, names: Sequence[str]) -> _Wanted:
        """With the optional column last, if it is one of `names`."""
        if self.optional and places_of(self.optional, names):
            return replace(self, columns=[*self.columns, self.optional])
        if self.may_be_absent and self.missing_from(names):
            return replace(self, columns=[])
        return self

    def missing_from(self, names: Sequence[str]) -> list[str]:
        """The columns that are not among `names`."""
        return [column for column in self.columns if not places_of(column, names)]

    def check_among(self, path: PathLike, line: int | None, names: Sequence[str]) -> None:
        """Raises InputError if a column is not among the `names` of a header."""
        for column in self.missing_from(names):
            raise InputError(path, line, no_column(column, names) + self.remedy)


class _Table(NamedTuple):
    rows: Iterator[FullRow]
    has_one_column: bool = False


def open_table(path: PathLike, encoding: str | None, skip_invalid: bool) -> TableSource:
    """What the functions below read a table from. `scan_table` explains the arguments."""
    return binary_table(path) or rows_of(path, encoding, skip_invalid)


def scan_table(
    path: PathLike,
    columns: Sequence[str],
    may_be_cut: Collection[str] = (),
    encoding: str | None = None,
    skip_invalid: bool = False,
    *,
    keep_empty: bool = False,
    optional: str | None = None,
    any_length: bool = False,
) -> Iterator[TableRow]:
    """The cells of the named columns, in each row. Line breaks and no-break spaces read as spaces.

    Args:
        path: The table.
        columns: The names of the wanted columns.
        may_be_cut: Those that a row may lack, which then read as blank.
        encoding: The file's, if it is not UTF-8.
        skip_invalid: Whether a line that cannot be decoded reads as an empty row.
        keep_empty: Whether an empty row before the last keeps its place, as it always does if one
            column is wanted. Otherwise it is passed over.
        optional: A column that comes last, if the table has it.
        any_length: Whether a cell may be longer than a sentence.

    Raises:
        InputError: A column is missing, a row is broken, or a cell is too long for a sentence.
    """
    return table_rows(
        path,
        open_table(path, encoding, skip_invalid),
        columns,
        may_be_cut=may_be_cut,
        keep_empty=keep_empty,
        optional=optional,
        any_length=any_length,
    )


def table_rows(
    path: PathLike,
    source: TableSource,
    columns: Sequence[str],
    *,
    may_be_cut: Collection[str] = (),
    keep_empty: bool = False,
    optional: str | None = None,
    any_length: bool = False,
) -> Iterator[TableRow]:
    """What `scan_table` gives, from the `source` of the file at `path`."""
    rows = _open(path, source, _Wanted(columns, may_be_cut, optional)).rows
    for row in _without_empty_end(rows):
        if not row.cells and not keep_empty and len(columns) > 1:
            continue
        if not any_length:
            for cell in row.cells:
                check_length(path, row.line, cell)
        yield TableRow(row.line, row.cells or [""] * len(columns))


def full_rows(path: PathLike, source: TableSource, columns: Sequence[str]) -> Iterator[FullRow]:
    """The rows that are not empty, with their other columns too. See `scan_table`."""
    for row in _open(path, source, _Wanted(columns, with_others=True)).rows:
        for cell in row.cells:
            check_length(path, row.line, cell)
        if row.cells:
            yield row


def table_texts(path: PathLike, source: TableSource, column: str) -> Iterator[tuple[int, str]]:
    """The text of each record, however long, and the line that it starts on.

    A record with no text keeps its place. A wholly empty row is no record, unless the table has
    only one column, where the two cannot be told apart.

    Raises:
        InputError: There is no such column, or a row is broken.
    """
    wanted = _Wanted([column], remedy=_remedy_for(source))
    return ((row.line, "".join(row.cells)) for row in _records(path, source, wanted))


def table_records(
    path: PathLike, source: TableSource, column: str, needs_column: bool
) -> Iterator[FullRow]:
    """The records that `table_texts` gives, each with all its values.

    Unless it `needs_column`, a table may lack the column of text, and its texts are then blank.
    """
    remedy = _remedy_for(source)
    wanted = _Wanted([column], remedy=remedy, with_others=True, may_be_absent=not needs_column)
    return _records(path, source, wanted)


def _remedy_for(source: TableSource) -> str:
    remedy = f"; name one by {argument('text_column')}"
    if isinstance(source, BinaryTable):
        return remedy
    return f"{remedy}, or pass {argument('lines', True)} to read each line as one text"


def _records(path: PathLike, source: TableSource, wanted: _Wanted) -> Iterator[FullRow]:
    table = _open(path, source, wanted)
    empty_rows = 0
    first_empty_line = 0
    for row in _without_empty_end(table.rows):
        if row.cells or table.has_one_column:
            yield row
        else:
            empty_rows += 1
            first_empty_line = first_empty_line or row.line
    if empty_rows:
        cause = f"the first of {empty_rows:,} empty row(s), which are not counted as rows"
        warn(str(InputError(path, first_empty_line, cause)))


def _without_empty_end(rows: Iterable[FullRow]) -> Iterator[FullRow]:
    empty_rows: list[FullRow] = []
    for row in rows:
        if row.cells:
            yield from empty_rows
            empty_rows.clear()
            yield row
        else:
            empty_rows.append(row)


def _as_text(cell: str) -> str:
    return cell.replace("\n", " ").replace("\xa0", " ").strip()


def _open(path: PathLike, source: TableSource, wanted: _Wanted) -> _Table:
    if isinstance(source, ParquetTable):
        return _Table(_parquet_rows(path, source, wanted))
    if isinstance(source, Workbook):
        _, header, rows = source.sheet_with(wanted.columns)
        wanted = wanted.among(header.names)
        wanted.check_among(path, header.line, header.names)
        return _table_under(path, header, _without_returns(rows), wanted)
    return _open_text(path, source, wanted)


def _without_returns(rows: delimited.Rows) -> delimited.Rows:
    """A line break in a cell becomes LF, as it does in a file of text."""
    for line, cells in rows:
        yield line, [cell.replace("\r\n", "\n").replace("\r", " ") for cell in cells]


def _table_under(
    path: PathLike, header: delimited.Header, rows: delimited.Rows, wanted: _Wanted
) -> _Table:
    has_one_column = sum(bool(name.strip()) for name in header.names) == 1
    return _Table(_delimited_rows(path, header, rows, wanted), has_one_column)


def _open_text(path: PathLike, lines: Iterator[str], wanted: _Wanted) -> _Table:
    """Tells the table's form from its first lines."""
    lines = (line.replace("\r", " ") for line in lines)
    sample = list(itertools.islice(lines, delimited.SAMPLE_LINES))
    first_line = next(filter(str.strip, sample), "")
    all_lines = itertools.chain(sample, lines)
    if records.JSON_START.match(first_line):
        with contextlib.suppress(ValueError):  # which is raised again, with its line
            wanted = wanted.among([name for name, _ in records.json_record(first_line)])
        return _Table(_record_rows(path, records.json_record, all_lines, wanted))

    header = delimited.find_header(path, sample, wanted.columns)
    missing = wanted.missing_from(header.names)
    if missing and records.FASTTEXT_LABEL.search(first_line):
        return _Table(_record_rows(path, records.fasttext_record, all_lines, wanted))
    if missing and records.JSON_NAME.search(os.fspath(path)):
        return _Table(_record_rows(path, records.json_record, all_lines, wanted))
    if not missing or wanted.may_be_absent:
        rows = delimited.rows_under(path, header, sample, lines)
        return _table_under(path, header, rows, wanted.among(header.names))

    may_be_prose = list(wanted.columns) == ["text"] and not wanted.remedy
    if may_be_prose and _is_prose(path, list(filter(str.strip, sample))):
        warn(f"{path} has no header with 'text', so each of its lines is read as one text")
        numbered = enumerate(all_lines, 1)
        return _Table(FullRow(number, [_as_text(line)]) for number, line in numbered)
    remedy = wanted.remedy
    if not remedy and len(wanted.columns) == 1:
        remedy = f"; if each line is one text, put {missing[0]!r} on a line above them"
    raise InputError(path, header.line, no_column(missing[0], header.names) + remedy)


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
    path: PathLike, header: delimited.Header, rows: delimited.Rows, wanted: _Wanted
) -> Iterator[FullRow]:
    places = [place_of(path, header.line, name, header.names) or 0 for name in wanted.columns]
    names = list(map(plain, header.names))
    width = len(names)
    last_row = FullRow(0, [])
    hollow_rows = 0  # which have cells, but none of those wanted
    first_hollow_line = 0
    for line, cells in rows:
        if not any(map(str.strip, cells)):
            is_quoted_blank = width == 1 and cells == [""]
            yield FullRow(line, cells if is_quoted_blank else [])
            continue
        if width > 1 and plain(cells[0]) == names[0] and list(map(plain, cells)) == names:
            continue  # the header again, as in joined files
        if len(cells) > width and any(map(str.strip, cells[width:])):
            cause = f"{len(cells)} cells, but the header has {width}"
            remedy = f"name every column, and quote a cell that holds {header.delimiter!r}"
            raise InputError(path, line, f"{cause}; {remedy}")
        if len(cells) < width:
            for name, place in zip(wanted.columns, places, strict=True):
                if place >= len(cells) and name not in wanted.may_be_cut:
                    raise InputError(path, line, f"the row ends before its column {name!r}")
            cells = cells + [""] * (width - len(cells))
        texts = [_as_text(cells[place]) for place in places]
        if len(texts) > 1 and not "".join(texts).strip(" -"):
            hollow_rows += 1
            first_hollow_line = first_hollow_line or line
        last_row = FullRow(line, texts or [""], header.names, cells)
        yield last_row
    if hollow_rows:
        cause = f"the first of {hollow_rows:,} row(s) with nothing in {', '.join(wanted.columns)}"
        warn(str(InputError(path, first_hollow_line, cause)))
    if _TOTALS.fullmatch("\t".join(last_row.values).lstrip()):
        warn(
            str(InputError(path, last_row.line, "this was read as a row, but looks like a footer"))
        )


def _record_rows(
    path: PathLike, read: Callable[[str], records.Record], lines: Iterable[str], wanted: _Wanted
) -> Iterator[FullRow]:
    @functools.lru_cache(64)
    def places_among(names: tuple[str, ...]) -> list[int | None]:
        return [place_of(path, line, column, names) for column in wanted.columns]

    never_seen = dict.fromkeys(wanted.columns)
    names: tuple[str, ...] = ()
    for line, text in enumerate(lines, 1):
        if not text.strip():
            yield FullRow(line, [])
            continue
        try:
            record = read(text)
            names = tuple(name for name, _ in record)
            cells = []
            for column, place in zip(wanted.columns, places_among(names), strict=True):
                if place is not None:
                    never_seen.pop(column, None)
                    cells.append(_as_text(records.as_cell(column, record[place][1])))
                elif column in wanted.may_be_cut:
                    cells.append("")
                else:
                    raise ValueError(no_column(column, names) + wanted.remedy)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(path, line, str(error)) from None
        yield FullRow(line, cells or [""], names, [value for _, value in record])
    for column in never_seen:
        raise InputError(path, None, no_column(column, names) + wanted.remedy)


def _parquet_rows(path: PathLike, table: ParquetTable, wanted: _Wanted) -> Iterator[FullRow]:
    """A row's line is its number, from 1. Even a row of nulls is a record, as it is in a frame."""
    names = table.names()
    wanted = wanted.among(names)
    wanted.check_among(path, None, names)
    places = [place_of(path, None, column, names) or 0 for column in wanted.columns]
    if not wanted.with_others:
        names = [names[place] for place in places]
        places = list(range(len(names)))
    for line, values in enumerate(table.rows(None if wanted.with_others else names), 1):
        try:
            cells = [_as_text(records.as_cell(names[place], values[place])) for place in places]
        except ValueError as error:
            raise InputError(path, line, str(error)) from None
        yield FullRow(line, cells or [""], names, values)
