"""The nearest rows, by dot product or by cosine, among rows that come a block at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Longs, directions, nonzero_rows
from pytreerae.errors import UsageError

_NATIVE_TYPES = (np.dtype(np.float32), np.dtype(np.float16), np.dtype(np.int8))
_QUERIES_AT_ONCE = 2048


class Hits(NamedTuple):
    """The nearest stored vectors, best first: their rows, from 0, and their cosines."""

    rows: list[int]
    scores: list[float]


class Nearest:
    """The best `k` rows so far for each query. Ties go to the row that came first."""

    def __init__(self, queries: Floats, k: int) -> None:
        check_k(k)
        self._queries = queries
        self._k = k
        self._scores = np.zeros((len(queries), 0), np.float32)
        self.rows = np.zeros((len(queries), 0), np.int64)

    def add(self, rows: Longs, vectors: Floats) -> None:
        """Weighs some more vectors, whose numbers are `rows`."""
        if not len(rows):
            return
        table = np.ascontiguousarray(vectors)
        places, new_scores = _core.top_k(self._queries, table, None, min(self._k, len(rows)))
        candidates = np.hstack([self.rows, rows[places]])
        scores = np.hstack([self._scores, new_scores])
        best = np.argsort(-scores, axis=1, kind="stable")[:, : self._k]
        self.rows = np.take_along_axis(candidates, best, axis=1)
        self._scores = np.take_along_axis(scores, best, axis=1)

    def hits(self) -> list[Hits]:
        """For each query. One of zeros is near nothing."""
        rows = self.rows.tolist()
        scores = self._scores.clip(-1, 1).tolist()
        return [
            Hits(rows[query], scores[query]) if is_asked else Hits([], [])
            for query, is_asked in enumerate(nonzero_rows(self._queries))
        ]


class NearestByCosine:
    """Like `Nearest`, for rows and queries of any length and type. Zeros are near nothing."""

    def __init__(self, queries: Array, k: int) -> None:
        self._queries = native_rows(queries)
        # The core keeps a heap in each row of these.
        self._rows = np.full((len(queries), k), -1, np.int64)
        self._scores = np.full((len(queries), k), -np.inf, np.float32)

    def add(self, first_row: int, vectors: Array) -> int | None:
        """Weighs the rows from `first_row` on. Gives the first that is not finite, if any."""
        table = native_rows(vectors)
        damaged = -1
        for start in range(0, len(self._queries), _QUERIES_AT_ONCE):
            part = slice(start, start + _QUERIES_AT_ONCE)
            heaps = (self._rows[part], self._scores[part])
            damaged = _core.keep_nearest(self._queries[part], table, first_row, *heaps)
        return None if damaged < 0 else first_row + damaged

    def ranked(self) -> tuple[Longs, Floats]:
        """Each query's rows and their cosines, best first. A row that is lacking is -1."""
        order = np.lexsort((self._rows, -self._scores))
        rows = np.take_along_axis(self._rows, order, axis=1)
        return rows, np.take_along_axis(self._scores, order, axis=1).clip(-1, 1)

    def hits(self) -> list[Hits]:
        """For each query."""
        rows, scores = self.ranked()
        counts = (rows >= 0).sum(axis=1)
        return [
            Hits(rows[query, :count].tolist(), scores[query, :count].tolist())
            for query, count in enumerate(counts)
        ]


def check_k(k: int) -> None:
    """Raises UsageError unless some hits are asked for."""
    if k < 1:
        raise UsageError(f"k must be at least 1, not {k}")


def is_native(rows: Array) -> bool:
    """Whether the core can read these rows where they lie."""
    return rows.dtype in _NATIVE_TYPES and rows.flags.c_contiguous and rows.flags.aligned


def native_rows(rows: Array) -> Array:
    """Rows with the same directions that the core can read: if possible, the very ones."""
    if is_native(rows):
        return rows
    if rows.dtype in _NATIVE_TYPES:
        return np.array(rows, order="C")
    with np.errstate(all="ignore"):  # a row that is not finite stays so, and the core reports it
        return np.ascontiguousarray(directions(rows))
