"""Losses and softmaxes, against their twins."""

import functools

import numpy as np
import pytest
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
    tracking,
)
from reference import kernels as twin

from pytreerae import _core


@compares("squared_distance")
def test_squared_distance_matches_the_twin():
    (y, x), weights, dy, dx = batches(2), np.abs(normal(ROWS)), blank(), blank()
    loss = _core.squared_distance(padded(y), padded(x), WIDTH, weights, dy, dx)
    expected = functools.partial(twin.squared_distance, weights=weights)
    assert loss == pytest.approx(expected(y, x), rel=1e-5)
    assert_gradients(expected, [y, x], [dy, dx])


@compares("bit_cross_entropy")
def test_bit_cross_entropy_matches_the_twin():
    logits, bits = 3 * normal(ROWS, WIDTH), integers(2, ROWS, WIDTH).astype(np.float32)
    weights, dlogits = np.abs(normal(ROWS)), blank()
    loss = _core.bit_cross_entropy(padded(logits), padded(bits), WIDTH, weights, dlogits)
    expected = functools.partial(twin.bit_cross_entropy, bits=bits, weights=weights)
    assert loss == pytest.approx(expected(logits), rel=1e-5)
    assert_gradients(expected, [logits], [dlogits])


@compares("sampled_softmax")
def test_sampled_softmax_matches_the_twin():
    (y, x), negatives, weights = batches(2), normal(59, WIDTH), np.abs(normal(ROWS))
    ids, negative_ids = integers(40, ROWS), integers(40, 59)
    dy, dx, dnegatives = blank(), blank(), blank(59)
    loss = _core.sampled_softmax(
        padded(y),
        padded(x),
        WIDTH,
        weights,
        dy,
        dx,
        ids=ids,
        negative_ids=negative_ids,
        negatives=padded(negatives),
        dnegatives=dnegatives,
        sharpness=0.3,
    )
    expected = functools.partial(
        twin.sampled_softmax, is_own=ids[:, None] == negative_ids, weights=weights, sharpness=0.3
    )
    assert loss == pytest.approx(expected(y, x, negatives), rel=1e-5)
    assert_gradients(expected, [y, x, negatives], [dy, dx, dnegatives])


@compares("log_softmax", "softmax_loss")
def test_softmaxes_match_the_twin():
    logits, widths = normal(ROWS, WIDTH), 1 + integers(WIDTH, ROWS)
    targets, beyond = integers(1000, ROWS) % widths, np.arange(WIDTH) >= widths[:, None]
    expected = twin.log_softmax(np.where(beyond, -np.inf, logits))
    _core.log_softmax(rows := padded(logits), widths)
    assert_rows(rows, np.where(beyond, logits, expected))
    scores = _core.softmax_loss(rows := padded(logits), widths, targets)
    np.testing.assert_allclose(scores, expected[np.arange(ROWS), targets], atol=1e-5)
    assert_rows(rows, np.exp(expected) - np.eye(WIDTH)[targets])


@compares("class_logits", "class_logits_backward")
def test_class_logits_match_the_twin():
    (x, dy), classes = batches(2), np.sort(integers(4, ROWS))
    matrices, biases = normal(4, WIDTH, WIDTH), normal(4, WIDTH)
    native = _core.Weights(matrices), _core.LookupTable(biases)
    y, dx, gradients = blank(), blank(), tracking(*native)
    _core.class_logits(*native, classes, padded(x), y)
    _core.class_logits_backward(*native, classes, padded(x), padded(dy), dx, gradients)
    expected = functools.partial(twin.class_logits, classes=classes)
    assert_rows(y, expected(x, matrices, biases))
    assert_gradients(expected, [x, matrices, biases], [dx, *map(gradients.read, native)], dy)
