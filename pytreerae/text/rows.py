"""The rows of a table in memory, such as a DataFrame or a NumPy matrix."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from pytreerae.errors import UsageError

_Row = TypeVar("_Row")


def rows_of(given: Iterable[_Row], *widths: int) -> Iterable[_Row]:
    """The cells of a table of one column, or the rows of a wider one. What is no table is left
    as it is, and unread. `widths` are the numbers of columns that will do, by default only one.

    Iterating over a DataFrame would give its column names.
    """
    shape: tuple[int, ...] = getattr(given, "shape", ())
    if len(shape) != 2:
        return given
    if shape[1] not in (widths := widths or (1,)):
        wanted = " or ".join(map(str, widths)) + (" column" if widths == (1,) else " columns")
        raise UsageError(f"expected a table of {wanted}, not {shape[1]:,}; select those to read")
    cells = np.asarray(given, object)
    rows: list[Any] = list(cells.ravel()) if shape[1] == 1 else list(map(tuple, cells))
    return rows
