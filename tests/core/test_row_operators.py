"""Look-ups, element-wise operators and linear algebra, against their twins."""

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
)
from reference import kernels as twin
from reference.translation import dropout_mask

from pytreerae import _core


@compares("orthonormalise")
@pytest.mark.parametrize("shape", [(1, 1), (20, 20), (30, 7), (7, 30)])
def test_orthonormalise_matches_the_twin(shape):
    matrices = normal(3, *shape)
    expected = [twin.orthonormalised(matrix) for matrix in matrices]
    _core.orthonormalise(matrices)
    np.testing.assert_allclose(matrices, expected, atol=1e-4)


@compares("whiten")
def test_whiten_matches_the_twin():
    vectors = normal(5000, 6) @ (normal(6, 6) + 3 * np.eye(6, dtype="f")) + 3
    expected = twin.whitened(vectors)
    _core.whiten(vectors)
    np.testing.assert_allclose(vectors, expected, atol=1e-3)


@compares("look_up", "clear")
def test_look_up_matches_indexing():
    table, ids, out = normal(9, WIDTH), integers(9, 200), blank(200)
    for accumulate, times in [(False, 1), (True, 2), (False, 1)]:
        _core.look_up(_core.LookupTable(table), ids, out, accumulate=accumulate)
        assert_rows(out, times * table[ids])
    _core.clear(out)
    assert not out.any()


@compares("tanh", "tanh_backward")
def test_tanh_matches_numpy():
    x, dy = batches(2)
    y, dx = padded(x), padded(dy)
    _core.tanh(y, WIDTH)
    _core.tanh_backward(dx, y, WIDTH)
    assert_rows(y, np.tanh(x))
    assert_gradients(np.tanh, [x], [dx], dy)


@compares("add_products")
def test_add_products_matches_numpy():
    a, b, start = batches(3)
    _core.add_products(padded(a), padded(b), WIDTH, y := padded(start))
    assert_rows(y, start + a * b)


@compares("normalise", "normalise_backward")
def test_normalise_matches_the_twin():
    x, dy = batches(2)
    _core.normalise(padded(x), WIDTH, y := blank())
    _core.normalise_backward(padded(x), WIDTH, padded(dy), dx := blank())
    assert_rows(y, twin.normalised(x))
    assert_gradients(twin.normalised, [x], [dx], dy)


@compares("add_with_dropout")
def test_dropout_matches_the_twin():
    (x, start), keys = batches(2), 3 * np.arange(ROWS, dtype=np.int64)
    _core.add_with_dropout(padded(x), y := padded(start), WIDTH, 64, 7, keys)
    assert_rows(y, start + x * dropout_mask(keys, y.shape[1], 64, 7)[:, :WIDTH])
