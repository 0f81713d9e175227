"""Scratch memory that is kept from one batch to the next."""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats

_ALIGNMENT = 64


class Workspace:
    """Named arrays and forests for one thread. Each is valid until its name is next used."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, int], Floats] = {}
        self._vectors: dict[str, Array] = {}
        self._forests: dict[str, _core.Forest] = {}
        self._parts: dict[str, Workspace] = {}

    def rows(self, name: str, count: int, width: int) -> Floats:
        """Padded, cache-aligned rows for the native operators, holding whatever was left there."""
        rows = self._rows.get((name, width))
        if rows is None or len(rows) < count:
            capacity, stride = _with_headroom(count), _core.padded(width)
            block = np.zeros(capacity * stride + _ALIGNMENT, np.float32)
            start = -block.ctypes.data % _ALIGNMENT // block.itemsize
            rows = block[start : start + capacity * stride].reshape(capacity, stride)
            self._rows[name, width] = rows
        return rows[:count]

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


def _with_headroom(count: int) -> int:
    return count + count // 4
