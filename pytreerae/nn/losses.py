"""Losses on the tape. Each returns its weighted sum over rows, and starts the gradients of its
inputs, which no other loss may share."""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints, Mask
from pytreerae.nn.tape import Mixture, Tape, Value


def squared_distance(tape: Tape, y: Value, x: Value, weights: Floats) -> float:
    dy, dx = tape.new_gradient(y), None if x.constant else tape.new_gradient(x)
    return _core.squared_distance(y.rows, x.rows, x.width, weights, dy, dx)


def cross_entropy(
    logits: Value, targets: Array, weights: Floats | None = None, widths: Ints | None = None
) -> float:
    """Row i is a softmax over its first widths[i] logits. It overwrites `logits`."""
    widths = np.full(len(targets), logits.width, np.int32) if widths is None else widths
    scores = _core.softmax_loss(logits.rows, widths, targets.astype(np.int32))
    logits.gradient = logits.rows
    if weights is None:
        return -float(scores.sum(dtype=float))
    logits.gradient *= weights[:, None]
    return -float(scores @ weights.astype(float))


def bit_cross_entropy(tape: Tape, logits: Value, bits: Value, weights: Floats) -> float:
    dlogits = tape.new_gradient(logits)
    return _core.bit_cross_entropy(logits.rows, bits.rows, bits.width, weights, dlogits)


def sampled_softmax(
    tape: Tape,
    y: Value,
    words: tuple[Ints, Value],
    negatives: tuple[Ints, Value],
    weights: Floats,
    sharpness: float,
) -> float:
    """Of choosing each row's word over the negatives, by the logits `sharpness y . vector`. Both
    are given as ids and vectors."""
    (ids, x), (negative_ids, others) = words, negatives
    dx, dothers = (None if value.constant else tape.new_gradient(value) for value in (x, others))
    return _core.sampled_softmax(
        *(y.rows, x.rows, x.width, weights, tape.new_gradient(y), dx),
        ids=ids,
        negative_ids=negative_ids,
        negatives=others.rows,
        dnegatives=dothers,
        sharpness=sharpness,
    )


def pair_softmax(
    tape: Tape, a: Value, b: Value, groups: Array, is_like: Mask, sharpness: float, margin: float
) -> float:
    """Of each unit row choosing its partner from the other side, by a cosine less the margin.

    `groups` has two columns, and rows of one group are no rivals. Unlike pairs are only rivals.
    """
    pairs, loss, weights = np.arange(len(a.rows)), 0.0, is_like.astype(np.float32)
    lowered = Mixture.picking(pairs)
    lowered.weights = np.full(len(pairs), -margin, np.float32)
    for chooser, chosen, ids in ((a, b, groups[:, 1]), (b, a, groups[:, 0])):
        # y . (x - margin y) is the cosine less the margin.
        partners = tape.mix(lowered, chooser, into=tape.pick(chosen, pairs))
        ids = ids.astype(np.int32)
        rivals = ids, tape.pick(chosen, pairs)
        loss += sampled_softmax(
            tape, tape.pick(chooser, pairs), (ids, partners), rivals, weights, sharpness
        )
    return loss
