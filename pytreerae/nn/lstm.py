"""The gated recurrence on the tape. csrc/operators/lstm.h has its equations."""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import NONE, Array, Longs
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.workspace import Workspace


def lstm(tape: Tape, weights: _core.Weights, forest: _core.Forest, gates: Value) -> Value:
    """Each node's state, from its input to the three gates, which is overwritten."""
    c, h = (tape.new(len(gates.rows), weights.inputs) for _ in range(2))
    _core.lstm(forest, weights, gates.rows, c.rows, h.rows)

    def backward(gradients: _core.Gradients) -> None:
        messages, dc = (tape.work.rows(name, len(h.rows), h.width) for name in ("messages", "dc"))
        dh, gates.gradient = tape.gradient_of(h), gates.rows
        _core.lstm_backward(
            forest, weights, gates.rows, c.rows, h.rows, dh, messages, dc, gradients
        )

    tape.on_backward(backward)
    return h


def lstm_step(gates: Array, last: Array | float) -> tuple[Array, Array]:
    """One step's h and c, from the whole input to its gates, and the c before."""
    admitted, candidate, shown = np.hsplit(gates, 3)
    c = last + (0.5 + 0.5 * np.tanh(admitted / 2)) * (np.tanh(candidate) - last)
    return (0.5 + 0.5 * np.tanh(shown / 2)) * np.tanh(c), c


def both_directions(offsets: Longs, work: Workspace) -> _core.Forest:
    """Node 2i reads word i forwards, by matrix 0, and node 2i + 1 backwards, by matrix 1.

    No sentence may be empty.
    """
    nodes = np.arange(2 * offsets[-1], dtype=np.int32)
    heads, forest = nodes + 4 * (nodes & 1) - 2, work.forest("both directions")
    heads[2 * offsets[:-1]] = heads[2 * offsets[1:] - 1] = NONE
    forest.assign(heads, nodes & 1, np.full_like(nodes, NONE), nodes & 1)
    return forest


def two_way_lstm(tape: Tape, weights: _core.Weights, forest: _core.Forest, gates: Value) -> Value:
    """A word's row holds the forward part and then the backward one, in `gates` and the result."""
    h = lstm(tape, weights, forest, tape.reshape(gates, weights.outputs))
    return tape.reshape(h, 2 * h.width)
