"""The rows of a table in memory: a DataFrame, a pyarrow table, a dict of columns or a matrix."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, TypeVar

import numpy as np

from pytreerae.errors import UsageError

_Row = TypeVar("_Row")
_NAMES_SHOWN = 20


def rows_of(given: Iterable[_Row], *widths: int, column: str | None = "text") -> Iterable[_Row]:
    """The cells of a table of one column, or the rows of a wider one.

    Iterating over a DataFrame or a dict would give its column names, and over a pyarrow column,
    wrappers of its values.

    Args:
        given: A table, a column, or any other iterable, which is left as it is, and unread.
        widths: The numbers of columns that will do. By default only one will.
        column: The column to take from a wider table, where only one will do. With None, a
            wider table is refused.

    Returns:
        A cell for each row if there is one column, and else a tuple of cells.

    Raises:
        UsageError: The table has another number of columns, or they are not equally long.
    """
    if not is_table(given):
        values: Iterable[_Row] = _plain_values(given)
        return values
    widths = widths or (1,)
    names = column_names(given)
    if len(names) in widths:
        places = list(range(len(names)))
    else:
        places = [place for place, name in enumerate(names) if name.strip().casefold() == column]
        if widths != (1,) or len(places) != 1:
            raise _wrong_width(names, widths, column)
    columns = columns_at(given, places)
    rows: list[Any] = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
    return rows


def sentences_of(given: Iterable[_Row]) -> Iterator[_Row | str]:
    """The sentences of a list, a column or a table, read only as they are needed.

    Args:
        given: Anything that `rows_of` takes.

    Returns:
        Each sentence as it was given, and "" for each missing one.

    Raises:
        UsageError: A table has several columns, and none is `text`.
    """
    return map(blank_if_missing, rows_of(given))


def blank_if_missing(cell: _Row) -> _Row | str:
    """The cell, or "" if it is None, NaN, or pandas's NA or NaT."""
    if isinstance(cell, str):
        return cell
    return "" if is_missing(cell) else cell


def is_missing(cell: object) -> bool:
    """Whether a cell is one of the ways in which Python, NumPy and pandas mark a gap."""
    if isinstance(cell, float | np.floating):
        return bool(np.isnan(cell))
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return bool(np.isnat(cell))
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def is_table(given: object) -> bool:
    """Whether this has columns, and so cannot be read by iterating over it."""
    return isinstance(given, Mapping) or len(getattr(given, "shape", ())) == 2


def column_names(table: Any) -> list[str]:
    """The names of a table's columns. Those of a matrix are their numbers."""
    return [str(key) for key in _column_keys(table)]


def columns_at(table: Any, places: Iterable[int]) -> list[list[Any]]:
    """Some columns of a table, as lists of plain values.

    Args:
        table: Anything for which `is_table` holds.
        places: The columns' places among `column_names`.

    Raises:
        UsageError: The columns are not equally long.
    """
    if hasattr(table, "iloc"):  # pandas, whose names may repeat
        columns = [table.iloc[:, place] for place in places]
    elif isinstance(table, Mapping) or hasattr(table, "column_names") or hasattr(table, "columns"):
        keys = _column_keys(table)
        columns = [table[keys[place]] for place in places]
    else:
        matrix = np.asarray(table, object)
        columns = [matrix[:, place] for place in places]
    lists = [list(_plain_values(column)) for column in columns]
    lengths = sorted({len(column) for column in lists})
    if len(lengths) > 1:
        raise UsageError(f"the columns have from {lengths[0]:,} to {lengths[-1]:,} rows")
    return lists


def _column_keys(table: Any) -> list[Any]:
    if isinstance(table, Mapping):
        for key, column in table.items():
            if isinstance(column, str | bytes | Mapping | Set) or not isinstance(column, Iterable):
                raise UsageError(
                    f"a dict is read as a table, but its {reprlib.repr(key)} is no list of cells; "
                    "pass {'text': [...]}, or a list of its values"
                )
        return list(table)
    if hasattr(table, "column_names"):  # pyarrow and datasets; pyarrow's `columns` are the cells
        return list(table.column_names)
    return list(getattr(table, "columns", range(table.shape[1])))


def _plain_values(column: Any) -> Any:
    return column.to_pylist() if hasattr(column, "to_pylist") else column


def _wrong_width(names: list[str], widths: tuple[int, ...], column: str | None) -> UsageError:
    shown = ", ".join(map(repr, names[:_NAMES_SHOWN]))
    found = f"{len(names):,} ({shown})"
    if widths == (1,):
        remedy = "select the one to read" + (f", or name it {column!r}" if column else "")
        return UsageError(f"expected a table of 1 column, not {found}; {remedy}")
    wanted = " or ".join(map(str, widths))
    return UsageError(f"expected a table of {wanted} columns, not {found}; select those to read")
