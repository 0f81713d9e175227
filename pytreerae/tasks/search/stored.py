"""Exact search by cosine among stored vectors, a block at a time, so in bounded memory."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Longs, directions, nonzero_rows
from pytreerae.errors import UsageError
from pytreerae.formats.npy import MappedRows, checked_rows, finite_rows
from pytreerae.formats.source import PathLike
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace

Stored = ArrayLike | PathLike
_BLOCK_ROWS = 2048
_ROUNDING = 1e-5  # so that equal vectors reach a threshold of one


class Hits(NamedTuple):
    """The nearest stored vectors, best first: their rows, from 0, and their cosines."""

    rows: list[int]
    scores: list[float]


class Duplicate(NamedTuple):
    """Two rows, from 0, and their cosine."""

    first: int
    second: int
    score: float


class Store:
    """An array, which may be mapped, or a `.npy` file. Rows of zeros are near nothing."""

    def __init__(self, vectors: Stored, widths: Sequence[int]) -> None:
        is_file = isinstance(vectors, str | os.PathLike)
        self._rows = MappedRows(vectors, widths) if is_file else checked_rows(vectors, widths)  # type: ignore[arg-type]
        self.count, self.width = self._rows.shape

    def whole(self) -> Array:
        return finite_rows(self._rows[:])

    def take(self, rows: Sequence[int]) -> Array:
        found = [self._rows[row : row + 1] for row in rows]
        return np.concatenate([self._rows[:0], *found])

    def blocks(self, start: int = 0) -> Iterator[tuple[Longs, Array]]:
        """Of the rows that are not zeros: their numbers, and the rows."""
        for first in range(start, self.count, _BLOCK_ROWS):
            block = finite_rows(self._rows[first : first + _BLOCK_ROWS])
            rows = np.flatnonzero(block.any(axis=1))
            yield first + rows, block if len(rows) == len(block) else block[rows]

    def nearest(
        self, queries: Floats, k: int, view: Callable[[Array], Floats] = directions
    ) -> list[Hits]:
        """`view` gives the vectors that stand for some rows. Ties go to the lower row."""
        if k < 1:
            raise UsageError(f"k must be at least 1, not {k}")
        best, scores = np.zeros((len(queries), 0), np.int64), np.zeros((len(queries), 0), "f")
        for rows, block in self.blocks():
            if len(rows):
                table = np.ascontiguousarray(view(block))
                found, cosines = _core.top_k(queries, table, None, min(k, len(rows)))
                best, scores = np.hstack([best, rows[found]]), np.hstack([scores, cosines])
                kept = np.argsort(-scores, axis=1, kind="stable")[:, :k]
                best, scores = (np.take_along_axis(part, kept, 1) for part in (best, scores))
        found_rows = zip(
            best.tolist(), scores.clip(-1, 1).tolist(), nonzero_rows(queries), strict=True
        )
        return [Hits(rows, cosines) if asks else Hits([], []) for rows, cosines, asks in found_rows]

    def duplicates(self, threshold: float) -> Iterator[list[Duplicate]]:
        """Every pair whose cosine reaches the threshold, a few at a time."""
        if not -1 <= threshold <= 1:
            raise UsageError(f"the threshold is a cosine, from -1 to 1, not {threshold}")
        work = Workspace()
        for number, (firsts, block) in enumerate(self.blocks()):
            if not len(firsts):
                continue
            weights = _core.Weights(np.ascontiguousarray(directions(block))[None])
            for seconds, others in self.blocks(number * _BLOCK_ROWS):
                tape = Tape(work)
                cosines = tape.linear(weights, tape.input(directions(others))).unpadded.T
                for row in np.flatnonzero(
                    (is_near := cosines >= threshold - _ROUNDING).any(axis=1)
                ):
                    near = np.flatnonzero(is_near[row] & (seconds > firsts[row]))
                    pairs = zip(seconds[near].tolist(), cosines[row, near].tolist(), strict=True)
                    if len(near):
                        yield [Duplicate(int(firsts[row]), n, min(c, 1.0)) for n, c in pairs]
