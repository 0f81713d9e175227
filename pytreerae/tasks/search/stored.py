"""Exact search by cosine among stored vectors, a block at a time, so in bounded memory."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Longs, directions, nonzero_rows
from pytreerae.errors import Error, InputError, UsageError
from pytreerae.formats.npy import MappedRows, checked_rows, finite_rows
from pytreerae.formats.source import PathLike
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.tasks.search.nearest import Hits, Nearest

Stored = ArrayLike | PathLike
_BLOCK_ROWS = 2048
_ROUNDING = 1e-5  # so that equal vectors reach a threshold of one


class Duplicate(NamedTuple):
    """Two rows, from 0, and their cosine."""

    first: int
    second: int
    score: float


class Store:
    """An array, which may be mapped, or a `.npy` file. Rows of zeros are near nothing."""

    def __init__(self, vectors: Stored, widths: Sequence[int]) -> None:
        """With no `widths`, rows of any width will do."""
        self._path: PathLike | None = None
        self._rows: MappedRows | Array
        if isinstance(vectors, str | os.PathLike):
            self._path = vectors
            self._rows = MappedRows(vectors, widths)
        else:
            self._rows = checked_rows(vectors, widths)
        self.count, self.width = self._rows.shape

    def error(self, cause: str) -> Error:
        """An error about these vectors, which names their file if they have one."""
        return UsageError(cause) if self._path is None else InputError(self._path, None, cause)

    def whole(self) -> Array:
        """All the rows, in memory."""
        return finite_rows(self._rows[:])

    def take(self, rows: Sequence[int]) -> Array:
        """These rows, in memory."""
        found = [self._rows[row : row + 1] for row in rows]
        return finite_rows(np.concatenate([self._rows[:0], *found]))

    def sample(self, count: int) -> tuple[Longs, Array]:
        """Up to `count` rows that are not zeros, spread evenly: their numbers, and the rows."""
        numbers = np.linspace(0, self.count - 1, min(count, self.count)).round().astype(np.int64)
        rows = self.take(numbers.tolist())
        is_used = nonzero_rows(rows)
        return numbers[is_used], rows[is_used]

    def nearest(
        self, queries: Floats, k: int, keys_of: Callable[[Array], Floats] = directions
    ) -> list[Hits]:
        """The `k` best rows for each query. `keys_of` gives the vectors that stand for rows."""
        nearest = Nearest(queries, k)
        for rows, block in self._blocks():
            nearest.add(rows, keys_of(block))
        return nearest.hits()

    def near_pairs(self, threshold: float) -> Iterator[list[Duplicate]]:
        """Every pair whose cosine reaches the threshold, in lists that share their first row."""
        if not -1 <= threshold <= 1:
            raise UsageError(f"the threshold is a cosine, from -1 to 1, not {threshold}")
        work = Workspace()
        for firsts, block in self._blocks():
            weights = _core.Weights(np.ascontiguousarray(directions(block))[None])
            block_start = int(firsts[0]) // _BLOCK_ROWS * _BLOCK_ROWS
            for seconds, others in self._blocks(block_start):
                tape = Tape(work)
                cosines = tape.linear(weights, tape.input(directions(others))).unpadded.T
                yield from _pairs_above(threshold - _ROUNDING, cosines, firsts, seconds)

    def _blocks(self, start: int = 0) -> Iterator[tuple[Longs, Array]]:
        """Of the rows that are not zeros: their numbers, and the rows. No block is empty."""
        for first in range(start, self.count, _BLOCK_ROWS):
            block = finite_rows(self._rows[first : first + _BLOCK_ROWS])
            used = np.flatnonzero(nonzero_rows(block))
            if len(used):
                yield first + used, block if len(used) == len(block) else block[used]


def _pairs_above(
    threshold: float, cosines: Floats, firsts: Longs, seconds: Longs
) -> Iterator[list[Duplicate]]:
    """`cosines` has a row for each of `firsts`, and a column for each of `seconds`."""
    is_near = cosines >= threshold
    for place in np.flatnonzero(is_near.any(axis=1)):
        first = int(firsts[place])
        near = np.flatnonzero(is_near[place] & (seconds > first))
        if len(near):
            scores = np.minimum(cosines[place, near], 1).tolist()
            pairs = zip(seconds[near].tolist(), scores, strict=True)
            yield [Duplicate(first, second, score) for second, score in pairs]
