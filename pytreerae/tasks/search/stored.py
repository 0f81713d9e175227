"""Exact search by cosine among stored vectors, a block at a time, so in bounded memory."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.arrays import Array, Floats, Longs, nonzero_rows
from pytreerae.errors import Error, InputError, UsageError
from pytreerae.formats.npy import MappedRows, checked_rows, finite_rows
from pytreerae.formats.source import PathLike
from pytreerae.tasks.search.nearest import Hits, Nearest, NearestByCosine, check_k, is_native
from pytreerae.tasks.search.pairs import Pairs, pairs_among

Stored = ArrayLike | PathLike
_BLOCK_ROWS = 2048  # where they are copied
_BLOCK_BYTES = 64 << 20  # where they are read in place


class Duplicate(NamedTuple):
    """Two rows, from 0, and their cosine."""

    first: int
    second: int
    score: float


class Store:
    """An array, which may be mapped, or a `.npy` file. Rows of zeros are near nothing."""

    def __init__(self, vectors: Stored, widths: Sequence[int], *, all_pairs: bool = False) -> None:
        """With no `widths`, rows of any width will do. `pairs.pairs_among` explains `all_pairs`."""
        self._path: PathLike | None = None
        self._all_pairs = all_pairs
        self._rows: MappedRows | Array
        if isinstance(vectors, str | os.PathLike):
            self._path = vectors
            self._rows = MappedRows(vectors, widths)
            self._matrix = self._rows.matrix
        else:
            self._rows = self._matrix = checked_rows(vectors, widths)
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
        self, queries: Floats, k: int, keys_of: Callable[[Array], Floats] | None = None
    ) -> list[Hits]:
        """The `k` best rows for each query: by cosine, or by product with `keys_of` the rows."""
        check_k(k)
        if keys_of is not None:
            by_keys = Nearest(queries, k)
            for rows, block in self._used_blocks():
                by_keys.add(rows, keys_of(block))
            return by_keys.hits()

        nearest = NearestByCosine(queries, min(k, max(self.count, 1)))
        for first_row, block in self._blocks_in_place():
            damaged_row = nearest.add(first_row, block)
            if damaged_row is not None:
                self.take([damaged_row])  # which raises the error
        return nearest.hits()

    def near_pairs(self, threshold: float) -> Iterator[list[Duplicate]]:
        """The pairs whose cosine reaches the threshold, a few at a time."""
        for pairs in self.pairs_among(np.arange(self.count), threshold):
            yield list(map(Duplicate, *(column.tolist() for column in pairs)))

    def pairs_among(self, rows: Longs, threshold: float) -> Iterator[Pairs]:
        """What `near_pairs` gives, in arrays, of just these rows, which are in order."""
        if not -1 <= threshold <= 1:
            raise UsageError(f"the threshold is a cosine, from -1 to 1, not {threshold}")
        self.nearest(np.zeros((1, self.width), np.float32), 1)  # refuses damage before any result
        return pairs_among(self._matrix, rows, threshold, self._all_pairs, self._release)

    def first_copies(self) -> Longs:
        """For each row, the first that has the very same bytes. Zeros are copies of nothing."""
        digests = np.zeros(self.count, "S16")
        is_used = np.zeros(self.count, bool)
        for rows, block in self._used_blocks():
            digests[rows] = [hashlib.sha256(row).digest()[:16] for row in block]
            is_used[rows] = True
        _, firsts, kinds = np.unique(digests, return_index=True, return_inverse=True)
        return np.where(is_used, firsts[kinds], np.arange(self.count))

    def _blocks_in_place(self) -> Iterator[tuple[int, Array]]:
        """Each block's first row, and a view of it, which has not been checked."""
        size = _BLOCK_ROWS
        if is_native(self._matrix):
            size = max(_BLOCK_BYTES // (self.width * self._matrix.itemsize), 1)
        for first in range(0, self.count, size):
            yield first, self._matrix[first : first + size]
            self._release()

    def _used_blocks(self) -> Iterator[tuple[Longs, Array]]:
        """Of the rows that are not zeros: their numbers, and the rows. No block is empty."""
        for first in range(0, self.count, _BLOCK_ROWS):
            block = finite_rows(np.ascontiguousarray(self._rows[first : first + _BLOCK_ROWS]))
            used = np.flatnonzero(nonzero_rows(block))
            if len(used):
                yield first + used, block if len(used) == len(block) else block[used]

    def _release(self) -> None:
        if isinstance(self._rows, MappedRows):
            self._rows.release()
