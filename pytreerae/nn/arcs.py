"""Scores of the arcs within sentences, on the tape. csrc/operators/arcs.h has their equation."""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Ints, Longs
from pytreerae.nn.tape import Tape, Value


class Arcs:
    """A head is a row of the batch, and the root's is its own. No sentence may be empty."""

    def __init__(self, dependents: Value, heads: Value, distances: Value, offsets: Longs) -> None:
        self._values = dependents, heads, distances
        sizes = offsets.astype(np.int32), heads.width, distances.width // 2
        self._arguments = dependents.rows, heads.rows, distances.rows, *sizes

    def loss(self, tape: Tape, gold: Ints) -> float:
        """The cross-entropy of each word's head. Nothing else may read the values."""
        losses = _core.arc_loss(*self._arguments, gold, *map(tape.new_gradient, self._values))
        return float(losses.sum(dtype=float))

    def best_trees(self) -> Ints:
        return _core.best_trees(*self._arguments)
