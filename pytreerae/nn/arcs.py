"""The loss of the arcs within sentences. csrc/operators/arcs.h has the equation of their scores."""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Ints, Longs
from pytreerae.nn.tape import Tape, Value


def arc_loss(
    tape: Tape, *, dependents: Value, heads: Value, distances: Value, offsets: Longs, gold: Ints
) -> float:
    """The cross-entropy of each word's head. Nothing else may read the three values.

    Args:
        tape: The pass that receives their gradients.
        dependents: A row for each word, as a dependent.
        heads: The same, as a head.
        distances: For each word, a score for each signed distance to its head.
        offsets: Where each sentence starts. None may be empty.
        gold: The row of each word's head. The root's is its own.

    Returns:
        The sum over the words.
    """
    losses = _core.arc_loss(
        dependents.rows,
        heads.rows,
        distances.rows,
        offsets.astype(np.int32),
        heads.width,
        distances.width // 2,
        gold,
        tape.new_gradient(dependents),
        tape.new_gradient(heads),
        tape.new_gradient(distances),
    )
    return float(losses.sum(dtype=float))
