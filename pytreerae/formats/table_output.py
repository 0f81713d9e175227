"""Writing a table as CSV, TSV, JSON lines or Parquet, whichever its name asks for."""

from __future__ import annotations

import codecs
import csv
import importlib.util
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from pytreerae.arrays import in_lists
from pytreerae.errors import UsageError
from pytreerae.formats import delimited, records
from pytreerae.formats.output import atomic_write, open_output
from pytreerae.formats.parquet import NEEDS_PYARROW
from pytreerae.formats.source import PathLike
from pytreerae.formats.workbooks import WORKBOOK_SUFFIXES

Row = Sequence[Any]  # values that JSON can hold

_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.,]*\Z)")
# Readers tell from a TSV file's start whether it quotes its cells, so this row always does.
_QUOTED_ROW = delimited.SAMPLE_LINES // 5
_GROUP_ROWS = 16_384
_LARGEST_INTEGER = 2**63 - 1


def is_table_name(path: PathLike) -> bool:
    """Whether an output's name asks for a table, even of a kind that cannot be written."""
    name = os.fspath(path)
    is_text = delimited.TABLE_NAME.search(name) or records.JSON_NAME.search(name)
    return bool(is_text) or is_binary_name(path)


def is_binary_name(path: PathLike) -> bool:
    """Whether an output's name asks for Parquet or a workbook."""
    return _suffix_of(path) in {".parquet", *WORKBOOK_SUFFIXES}


def check_table_name(path: PathLike) -> None:
    """Raises UsageError if no table can be written under this name."""
    if _suffix_of(path) in {".zip", *WORKBOOK_SUFFIXES}:
        raise UsageError(f"{path}: a table is written as .csv, .tsv, .jsonl or .parquet")
    if _suffix_of(path) == ".parquet" and importlib.util.find_spec("pyarrow") is None:
        raise UsageError(f"{path}: {NEEDS_PYARROW}")


def write_table(path: PathLike, columns: Mapping[str, type], rows: Iterable[Row]) -> None:
    """Writes a table, whole or not at all. Under a name that asks for no kind, it is TSV.

    Args:
        path: The file to write.
        columns: Each one's name, and its type in Parquet: `bool`, `int`, `float` or `str`.
        rows: A value or None for each column.

    Raises:
        Error: It cannot be written.
    """
    check_table_name(path)
    if _suffix_of(path) == ".parquet":
        _write_parquet(path, columns, rows)
        return
    with open_output(path) as file:
        # A file's name, or JSON, may hold half of a surrogate pair.
        text = codecs.getwriter("utf-8")(file, "backslashreplace")
        if records.JSON_NAME.search(os.fspath(path)):
            for row in rows:
                record = dict(zip(columns, row, strict=True))
                text.write(json.dumps(record, ensure_ascii=False) + "\n")
            return
        form: dict[str, Any] = {"delimiter": delimiter_for(path), "lineterminator": "\n"}
        plainly = csv.writer(text, **form)
        with_quotes = csv.writer(text, quoting=csv.QUOTE_ALL, **form)
        plainly.writerow(map(cell_for, columns))
        for number, row in enumerate(rows):
            writer = with_quotes if number == _QUOTED_ROW and form["delimiter"] == "\t" else plainly
            writer.writerow(map(cell_for, row))


def type_of(values: Iterable[Any]) -> type:
    """The type for `write_table` that holds all of a column's values."""
    types = set()
    for value in values:
        is_huge = isinstance(value, int) and abs(value) > _LARGEST_INTEGER
        types.add(str if is_huge else type(value))
    types.discard(type(None))
    for kind, held in ((bool, {bool}), (int, {int}), (float, {int, float})):
        if types and types <= held:
            return kind
    return str


def delimiter_for(path: PathLike) -> str:
    """A comma if the name asks for CSV, or else a tab."""
    name = delimited.TABLE_NAME.search(os.fspath(path))
    return "," if name and name[1].lower() == "csv" else "\t"


def cell_for(value: Any) -> str:
    """A value in CSV or TSV. Text that a spreadsheet would run as a formula gets a space first."""
    if not isinstance(value, str):
        return "" if value is None else _as_text(value)
    text = value.replace("\r\n", "\n").replace("\r", "\n")  # old Pythons do not quote a CR
    return f" {text}" if _FORMULA.match(text) else text


def _write_parquet(path: PathLike, columns: Mapping[str, type], rows: Iterable[Row]) -> None:
    import pyarrow
    import pyarrow.parquet

    type_names = {bool: "bool", int: "int64", float: "double", str: "string"}
    schema = pyarrow.schema([(name, type_names[kind]) for name, kind in columns.items()])
    converters = [_as_text if kind is str else kind for kind in columns.values()]
    with (
        atomic_write(path) as partial,
        partial.open("wb") as file,
        pyarrow.parquet.ParquetWriter(file, schema) as writer,
    ):
        for group in in_lists(rows, _GROUP_ROWS):
            arrays = [
                [None if value is None else convert(value) for value in values]
                for convert, values in zip(converters, zip(*group, strict=True), strict=True)
            ]
            writer.write_table(pyarrow.table(arrays, schema=schema))


def _as_text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()


def _suffix_of(path: PathLike) -> str:
    return PurePath(path).suffix.lower()
