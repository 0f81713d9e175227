"""The rows of a table with all their cells, to be written again with their text changed."""

from __future__ import annotations

import csv
import functools
import io
import itertools
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pytreerae.errors import UsageError
from pytreerae.formats import delimited, records
from pytreerae.formats.binary_tables import BinaryTable, binary_table
from pytreerae.formats.columns import places_of
from pytreerae.formats.lines import rows_of
from pytreerae.formats.source import PathLike
from pytreerae.formats.spans import has_spans, with_spans_moved
from pytreerae.formats.table import TableRow, full_rows, table_rows
from pytreerae.formats.table_output import cell_for, delimiter_for, is_binary_name

_Item = TypeVar("_Item")
_MEMBER = re.compile(r'[\s\ufeff]*[{,]\s*("(?:[^"\\]|\\.)*")\s*:\s*')


@dataclass(frozen=True)
class WholeRow:
    """A row of a table. A header is a row with no text.

    Attributes:
        text: Its text, as a model reads it.
        names: The names of its cells.
        values: All its cells, as the file has them.
        text_place: Which of them is the text.
        write: From new cells, by their places, to the row in the output's form, with its line end.
    """

    text: str
    names: Sequence[str]
    values: Sequence[Any]
    text_place: int
    write: Callable[[dict[int, Any]], str]

    def as_read(self) -> str:
        """The row in the output's form, with its line end."""
        return self.write({})

    def has_spans(self) -> bool:
        """Whether its other cells point into its text."""
        return bool(self.text) and has_spans(self.names, self._others(), self._raw_text())

    def reworded(self, text: str) -> str | None:
        """The row with another text, or None if its spans cannot follow their words there."""
        others = self._others()
        moved = with_spans_moved(self.names, others, self._raw_text(), text)
        if moved is None:
            return None
        changes = {place: value for place, value in enumerate(moved) if value != others[place]}
        return self.write(changes | {self.text_place: text})

    def _raw_text(self) -> str:
        """Offsets count in this, which has not been stripped."""
        return str(self.values[self.text_place])

    def _others(self) -> list[Any]:
        return [None if at == self.text_place else cell for at, cell in enumerate(self.values)]


def scan_whole_rows(
    path: PathLike, column: str, output: PathLike, encoding: str | None, skip_invalid: bool
) -> Iterator[WholeRow]:
    """The rows of a table, with any header first.

    Args:
        path: The table.
        column: The name of its column of text.
        output: Where the rows will be written. They keep their form, but this name chooses between
            CSV and TSV. Those of Parquet or of a sheet become CSV, TSV or JSON lines.
        encoding: The table's, if it is not UTF-8.
        skip_invalid: Whether a line that cannot be decoded reads as an empty row.

    Raises:
        InputError: The table is broken, or has no such column.
        UsageError: The output's name asks for a form that the rows cannot take.
    """
    if is_binary_name(output):
        raise UsageError(
            f"{output}: the rows are written as text; name a .csv, .tsv or .jsonl file"
        )
    table = binary_table(path)
    if table:
        yield from _rows_as_text(path, table, column, output)
        return
    lines = (line.replace("\r", " ") for line in rows_of(path, encoding, skip_invalid))
    sample = list(itertools.islice(lines, delimited.SAMPLE_LINES))
    lines_for_texts, all_lines = itertools.tee(itertools.chain(sample, lines))
    texts = table_rows(path, lines_for_texts, [column])
    is_json = records.JSON_START.match(next(filter(str.strip, sample), "")) is not None
    wants_json = records.JSON_NAME.search(os.fspath(output)) is not None
    header = None if is_json else delimited.find_header(path, sample, [column])

    if header and places_of(column, header.names) and not wants_json:
        delimiter = _output_delimiter(header, sample, output)
        place = places_of(column, header.names)[0]
        rest = itertools.islice(all_lines, len(sample), None)
        yield _delimited_row("", header.names, header.names, place, delimiter)
        for text, cells in _beside(texts, delimited.rows_under(path, header, sample, rest)):
            yield _delimited_row(text, header.names, cells, place, delimiter)
        return
    for text, line in _beside(texts, enumerate(all_lines, 1)):
        if delimited.TABLE_NAME.search(os.fspath(output)) or (wants_json and not is_json):
            raise UsageError(
                f"{output}: the rows keep the form of {path}; give the output its suffix"
            )
        yield _json_row(text, line, column) if is_json and text else _line_row(text, line)


def _rows_as_text(
    path: PathLike, table: BinaryTable, column: str, output: PathLike
) -> Iterator[WholeRow]:
    """In the form that the name of the `output` asks for, or else as TSV."""
    wants_json = records.JSON_NAME.search(os.fspath(output)) is not None
    delimiter = delimiter_for(output)
    for number, row in enumerate(full_rows(path, table, [column])):
        if wants_json:
            line = json.dumps(row.by_name(), ensure_ascii=False)
            yield _json_row(row.cells[0], line, column)
            continue
        names = list(row.names)
        place = places_of(column, names)[0]
        if number == 0:
            yield _delimited_row("", names, names, place, delimiter)
        cells = [cell_for(records.as_json(value)) for value in row.values]
        raw_text = row.values[place]
        others = [None if at == place else cell for at, cell in enumerate(cells)]
        if isinstance(raw_text, str) and has_spans(names, others, raw_text):
            cells[place] = raw_text  # a space before it would shift its offsets
        yield _delimited_row(row.cells[0], names, cells, place, delimiter)


def _beside(
    texts: Iterable[TableRow], numbered: Iterator[tuple[int, _Item]]
) -> Iterator[tuple[str, _Item]]:
    """Each row's text, with the item of the same line."""
    for row in texts:
        yield row.cells[0], next(item for line, item in numbered if line == row.line)


def _output_delimiter(header: delimited.Header, sample: list[str], output: PathLike) -> str | None:
    """None stands for TSV whose quotes are plain characters."""
    delimiter = "\t" if header.delimiter == " " else header.delimiter
    name = delimited.TABLE_NAME.search(os.fspath(output))
    if name and name[1].lower() == "tsv":
        delimiter = "\t"
    elif name and delimiter == "\t":
        delimiter = ","
    return None if delimiter == "\t" and not delimited.is_quoted(header, sample) else delimiter


def _delimited_row(
    text: str, names: list[str], cells: list[str], place: int, delimiter: str | None
) -> WholeRow:
    def write(changes: dict[int, Any]) -> str:
        new_cells = [changes.get(at, cell) for at, cell in enumerate(cells)]
        if delimiter is None:
            return "\t".join(new_cells) + "\n"
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter, lineterminator="\n").writerow(new_cells)
        return line.getvalue()

    return WholeRow(text, names[: len(cells)], cells[: len(names)], place, write)


def _line_row(text: str, line: str) -> WholeRow:
    """A line of fastText's, or a plain one."""

    def write(changes: dict[int, Any]) -> str:
        labels = [f"__label__{label}" for label in records.FASTTEXT_LABEL.findall(line)]
        return (" ".join([*labels, changes[0]]) if changes else line) + "\n"

    return WholeRow(text, names=["text"], values=[text], text_place=0, write=write)


def _json_row(text: str, line: str, column: str) -> WholeRow:
    """Values that do not change keep their very spelling."""
    decoder = json.JSONDecoder(parse_int=_json_integer)
    names = []
    values = []
    extents = []
    end = 0
    while member := _MEMBER.match(line, end):
        value, end = decoder.raw_decode(line, member.end())
        names.append(json.loads(member[1]))
        values.append(value)
        extents.append((member.end(), end))
    write = functools.partial(_changed_json, line, extents)
    return WholeRow(text, names, values, places_of(column, names)[0], write)


def _json_integer(digits: str) -> int | str:
    """Python refuses to read an integer of thousands of digits."""
    return int(digits) if len(digits) < 100 else digits


def _changed_json(line: str, extents: list[tuple[int, int]], changes: dict[int, Any]) -> str:
    for place in sorted(changes, reverse=True):
        start, end = extents[place]
        value = json.dumps(changes[place], ensure_ascii=False)
        # Half of a surrogate pair has no UTF-8, and keeps its escape.
        line = line[:start] + value.encode(errors="backslashreplace").decode() + line[end:]
    return line + "\n"
