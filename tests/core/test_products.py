"""Products of rows and float weights, against NumPy."""

import numpy as np
import pytest
from natives import compares
from operands import assert_rows, normal, padded, tracking

from pytreerae import _core
from pytreerae.nn.workspace import Workspace


@compares("affine", "affine_backward", "Gradients.read")
@pytest.mark.parametrize("outputs", [1, 7, 8, 16, 17, 24, 25, 48, 49, 100])
@pytest.mark.parametrize("inputs", [1, 9, 50])
def test_products_of_every_tile_shape(outputs, inputs):
    matrix, bias, work = normal(1, outputs, inputs), normal(1, outputs), Workspace()
    weights = _core.Weights(matrix)
    for rows in [*range(1, 19), 47, 48, 49, 200]:
        x, dy = normal(rows, inputs), normal(rows, outputs, seed=1)
        y, dx = work.rows("y", rows, outputs), work.rows("dx", rows, inputs)
        gradients = tracking(weights)
        _core.affine(weights, _core.LookupTable(bias), work.padded("x", x), y)
        _core.affine_backward(
            weights, None, work.padded("x", x), work.padded("dy", dy), dx, gradients
        )
        np.testing.assert_allclose(y[:, :outputs], x @ matrix[0].T + bias, atol=1e-4)
        np.testing.assert_allclose(dx[:, :inputs], dy @ matrix[0], atol=1e-4)
        np.testing.assert_allclose(gradients.read(weights)[0], dy.T @ x, atol=1e-4)
        assert not y[:, outputs:].any() and not dx[:, inputs:].any()


@pytest.mark.parametrize("outputs", [1, 9, 24, 49, 384, 401])
@pytest.mark.parametrize("inputs", [1, 9, 48, 50, 401])
def test_a_matrix_read_in_place_gives_the_bits_of_a_packed_one(outputs, inputs):
    matrix, bias, work = (
        normal(1, outputs, inputs),
        _core.LookupTable(normal(1, outputs)),
        Workspace(),
    )
    matrix.flags.writeable = False

    def products(weights, rows):
        x, dy = work.padded("x", normal(rows, inputs)), work.padded("dy", normal(rows, outputs))
        y, dx = np.zeros_like(dy), np.zeros_like(x)
        _core.affine(weights, bias, x, y)
        _core.affine_backward(weights, None, x, dy, dx, None)
        return y.tobytes() + dx.tobytes()

    packed, in_place = (_core.Weights(matrix, scale=0.3, room=room) for room in (1 << 30, 0))
    for rows in (1, 7, 8, 9, 17, 24, 25, 49):
        assert products(in_place, rows) == products(packed, rows)


@pytest.mark.parametrize(("outputs", "inputs"), [(5, 1025), (401, 1300)])
def test_a_deep_product_in_blocks_gives_the_bits_of_its_rows_one_by_one(outputs, inputs):
    matrix, x, before = normal(1, outputs, inputs), normal(57, inputs), normal(57, outputs)
    weights, together, alone = _core.Weights(matrix, scale=0.1), padded(before), padded(before)
    _core.affine(weights, None, padded(x), together, accumulate=True)
    for row in range(len(x)):
        _core.affine(weights, None, padded(x[[row]]), alone[row : row + 1], accumulate=True)
    np.testing.assert_array_equal(together, alone)
    assert_rows(together, 0.1 * x @ matrix[0].T + before)
