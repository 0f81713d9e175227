"""The one top-k: the nearest rows by dot product, among rows that come a block at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats, Longs, nonzero_rows
from pytreerae.errors import UsageError


class Hits(NamedTuple):
    """The nearest stored vectors, best first: their rows, from 0, and their cosines."""

    rows: list[int]
    scores: list[float]


class Nearest:
    """The best `k` rows so far for each query. Ties go to the row that came first."""

    def __init__(self, queries: Floats, k: int) -> None:
        if k < 1:
            raise UsageError(f"k must be at least 1, not {k}")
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
