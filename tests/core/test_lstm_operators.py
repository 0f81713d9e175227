"""The gated recurrence, against its twin."""

import functools

from natives import compares
from operands import (
    ROWS,
    WIDTH,
    assert_gradients,
    assert_rows,
    blank,
    normal,
    padded,
    random_forest,
    tracking,
)
from reference import kernels as twin

from pytreerae import _core


@compares("lstm", "lstm_backward")
def test_the_gated_recurrence_matches_the_twin():
    a, dh, (links, forest) = normal(ROWS, 3 * WIDTH), normal(ROWS, WIDTH), random_forest()
    weights = _core.Weights(matrices := 0.2 * normal(4, 3 * WIDTH, WIDTH))
    states = gates, _, h = padded(a), blank(), blank()
    _core.lstm(forest, weights, *states)
    found = tracking(weights)
    _core.lstm_backward(forest, weights, *states, padded(dh), blank(), blank(), found)
    expected = functools.partial(twin.lstm, links=links)
    assert_rows(h, expected(a, matrices))
    assert_gradients(expected, [a, matrices], [gates, found.read(weights)], dh)
