"""Up and down a forest, on the tape."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import NONE, Ints
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.workspace import Workspace


class RootedForest(NamedTuple):
    schedule: _core.Forest
    roots: Ints

    @staticmethod
    def of(
        work: Workspace, heads: Ints, matrices: Ints, siblings: Ints, links: Ints
    ) -> RootedForest:
        """Valid until the workspace makes another. `links` has the siblings' matrices."""
        schedule = work.forest("rooted")
        schedule.assign(heads, matrices, siblings, links)
        return RootedForest(schedule, np.flatnonzero(heads == NONE).astype(np.int32))


def synthesize(
    tape: Tape, weights: _core.Linear, trees: RootedForest, x: Value
) -> tuple[Value, Value]:
    """h_n = tanh(x_n + sum over children k of W_r(k) h_k), in place of x; and h at the roots."""
    forest, roots = trees
    messages = tape.new(len(x.rows), x.width).rows
    _core.synthesize(forest, weights, x.rows, messages)
    h = Value(x.rows, x.width)
    tops = Value(tape.read(x.rows, roots).rows, x.width)

    def backward(gradients: _core.Gradients) -> None:
        seeds, rows = tape.gradient_of(tops), np.arange(len(roots), dtype=np.int32)
        x.gradient = messages  # they are spent
        if h.gradient is None:
            _core.synthesize_backward(forest, weights, h.rows, seeds, rows, messages, gradients)
        else:
            h.gradient[roots] += seeds
            _core.synthesize_backward(
                forest, weights, h.rows, h.gradient, None, messages, gradients
            )

    tape.on_backward(backward)
    return h, tops


def decompose(
    tape: Tape,
    weights: tuple[_core.Linear, _core.Weights, _core.LookupTable],
    trees: RootedForest,
    tops: Value,
) -> Value:
    """u_n = tanh(D_r(n) u_head(n) + W_sib u_sibling(n) + b), from a row of `tops` at each root."""
    forest, roots = trees
    u = tape.new(len(forest), tops.width)
    _core.decompose(forest, *weights, tops.rows, np.arange(len(roots), dtype=np.int32), u.rows)

    def backward(gradients: _core.Gradients) -> None:
        du = tape.gradient_of(u)
        messages, sibling_messages = (tape.new(len(du), u.width).rows for _ in range(2))
        _core.decompose_backward(
            forest, *weights, u.rows, du, messages, sibling_messages, gradients
        )
        if isinstance(relations := weights[0], _core.Corrected):
            narrow = (tape.new(len(du), relations.rank).rows for _ in range(2))
            _core.record_correction(forest, relations, u.rows, du, *narrow, gradients)
        dtops = tape.read(du, roots).rows
        tops.gradient = dtops if tops.gradient is None else tops.gradient + dtops

    tape.on_backward(backward)
    return u
