"""Mixing, attention and the plain recurrence, against their twins."""

import functools

import numpy as np
from natives import compares
from operands import (
    ROWS,
    WIDTH,
    assert_gradients,
    assert_rows,
    batches,
    blank,
    integers,
    normal,
    padded,
    random_forest,
    square_matrices,
    tracking,
)
from reference import kernels as twin

from pytreerae import _core


@compares("mix", "mix_backward")
def test_mix_matches_the_twin():
    (x, dy), filters = batches(2), normal(5, WIDTH)
    starts = np.int32([0, *np.sort(integers(200, ROWS - 1)), 200])
    sources, weights, taps = integers(ROWS, 200), normal(200), integers(5, 200)
    terms = (starts, sources, weights, _core.LookupTable(filters), taps, padded(x), WIDTH)
    _core.mix(*terms, y := blank())
    _core.mix_backward(*terms, padded(dy), dx := blank(), dfilters := blank(5))
    expected = functools.partial(
        twin.mix, starts=starts, sources=sources, weights=weights, taps=taps
    )
    assert_rows(y, expected(x, filters))
    assert_gradients(expected, [x, filters], [dx, dfilters], dy)


@compares("attend", "attend_backward")
def test_attention_matches_the_twin():
    *inputs, dy = batches(4)
    starts = np.int32([0, 9, 9, 30, ROWS]), np.int32([0, 1, 5, 50, ROWS])
    y, gradients = blank(), [blank() for _ in inputs]
    _core.attend(*map(padded, inputs), *starts, WIDTH, 0.2, y)
    _core.attend_backward(*map(padded, inputs), *starts, WIDTH, 0.2, padded(dy), *gradients)
    assert_rows(y, twin.attend(*inputs, *starts, 0.2))
    assert_gradients(lambda *moved: twin.attend(*moved, *starts, 0.2), inputs, gradients, dy)


@compares("recur", "recur_backward")
def test_recurrence_matches_the_twin():
    (a, dh), (links, forest), matrices = batches(2), random_forest(), square_matrices(4)
    weights, h, da = _core.Weights(matrices), padded(a), padded(dh)
    _core.recur(forest, weights, h)
    _core.recur_backward(forest, weights, h, da, blank(), found := tracking(weights))
    expected = functools.partial(twin.recur, links=links)
    assert_rows(h, expected(a, matrices))
    assert_gradients(expected, [a, matrices], [da, found.read(weights)], dh)
