"""Scratch memory that is kept from one batch to the next."""

from __future__ import annotations

import weakref

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats

_ALIGNMENT = 64


class Workspace:
    """Named arrays and forests for one thread. Each is valid until its name is next used."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, int], Floats] = {}
        self._loans: dict[int, list[_Loan]] = {}
        self._vectors: dict[str, Array] = {}
        self._forests: dict[str, _core.Forest] = {}
        self._parts: dict[str, Workspace] = {}

    def rows(self, name: str, count: int, width: int) -> Floats:
        """Padded, cache-aligned rows for the native operators, holding whatever was left there."""
        rows = self._rows.get((name, width))
        if rows is None or len(rows) < count:
            rows = _new_rows(_with_headroom(count), width)
            self._rows[name, width] = rows
        return rows[:count]

    def lend(self, count: int, width: int) -> Floats:
        """Lends rows without a name, which are lent again once no array views them.

        Args:
            count: How many rows.
            width: The numbers in each, before its padding.

        Returns:
            Padded, cache-aligned rows, holding whatever was left there.
        """
        loans = self._loans.setdefault(width, [])
        free = [loan for loan in loans if loan.is_free()]
        fitting = [loan for loan in free if loan.capacity >= count]
        if fitting:
            return min(fitting, key=lambda loan: loan.capacity).lend(count)
        if free:
            loans.remove(max(free, key=lambda loan: loan.capacity))
        loans.append(_Loan(_with_headroom(count), width))
        return loans[-1].lend(count)

    def zeros(self, name: str, count: int, width: int) -> Floats:
        rows = self.rows(name, count, width)
        _core.clear(rows)
        return rows

    def padded(self, name: str, values: Array) -> Floats:
        rows = self.rows(name, *values.shape)
        rows[:, : values.shape[1]] = values
        return rows

    def vector(self, name: str, count: int, dtype: type = np.int32) -> Array:
        vector = self._vectors.get(name)
        if vector is None or len(vector) < count:
            vector = self._vectors[name] = np.zeros(_with_headroom(count), dtype)
        return vector[:count]

    def forest(self, name: str) -> _core.Forest:
        if name not in self._forests:
            self._forests[name] = _core.Forest()
        return self._forests[name]

    def part(self, name: str) -> Workspace:
        """Another, whose names do not clash with these."""
        return self._parts.setdefault(name, Workspace())


class _Loan:
    """Rows that know whether any array still views them."""

    def __init__(self, capacity: int, width: int) -> None:
        self.capacity = capacity
        self._rows = _new_rows(capacity, width)
        self._lent: weakref.ref[Floats] | None = None

    def is_free(self) -> bool:
        return self._lent is None or self._lent() is None

    def lend(self, count: int) -> Floats:
        # A view keeps alive the first array of its chain. The buffer starts a new chain here.
        lent = np.asarray(self._rows.data)
        self._lent = weakref.ref(lent)
        return lent[:count]


def _new_rows(count: int, width: int) -> Floats:
    stride = _core.padded(width)
    block = np.zeros(count * stride + _ALIGNMENT, np.float32)
    start = -block.ctypes.data % _ALIGNMENT // block.itemsize
    return block[start : start + count * stride].reshape(count, stride)


def _with_headroom(count: int) -> int:
    return count + count // 4
