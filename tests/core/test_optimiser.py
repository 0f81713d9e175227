"""The optimiser's updates, against their twins."""

import numpy as np
import pytest
from natives import compares
from operands import WIDTH, assert_rows, blank, integers, normal, padded, square_matrices
from reference import kernels as twin
from reference.packed import bfloat16_product

from pytreerae import _core


def record_products(gradients, weights, seed=0):
    """Returns the gradient. The first matrix is shared out by panels, and the last is untouched."""
    x, dy = normal(90, WIDTH, seed=seed), normal(90, WIDTH, seed=seed + 100)
    gradients.add_products(weights, np.int32([80, 10, 0]), padded(x), padded(dy))
    return np.array([dy[:80].T @ x[:80], dy[80:].T @ x[80:], np.zeros((WIDTH, WIDTH))])


def assert_products(weights, matrices):
    """Both packed copies of the first matrix are up to date."""
    x, y, dx = normal(5, WIDTH), blank(5), blank(5)
    _core.affine(weights, None, padded(x), y)
    _core.affine_backward(weights, None, y, padded(x), dx, None)
    assert_rows(y, x @ matrices[0].T)
    assert_rows(dx, x @ matrices[0])


@compares("Gradients.add_products", "Optimiser.update", "Optimiser.store")
def test_updates_of_weights_match_the_twin():
    weights = _core.Weights(values := square_matrices(3), scale=0.5)
    expected = values.copy()
    for _ in range(2):  # a later optimiser starts from the stored values, with no sums
        optimiser, squares = _core.Optimiser(), 0
        optimiser.add(weights, rate=0.2, epsilon=0.1)
        for seed in range(2):
            gradient = 0.5 * record_products(optimiser.gradients, weights, seed)
            optimiser.update(rate_scale=0.25)
            expected, squares = twin.adagrad(expected, squares, gradient, 0.05, 0.1)
            assert_products(weights, 0.5 * expected)
        optimiser.store()
        np.testing.assert_allclose(values, expected, atol=1e-5)


def test_with_decay_old_squares_fade():
    weights, optimiser = _core.Weights(values := square_matrices(3)), _core.Optimiser()
    optimiser.add(weights, rate=0.2, epsilon=0.1, decay=0.5)
    expected = values.copy(), 0
    for seed in range(3):
        gradient = record_products(optimiser.gradients, weights, seed)
        optimiser.update()
        expected = twin.adagrad(*expected, gradient, 0.2, 0.1, decay=0.5)
    np.testing.assert_allclose(optimiser.save(weights), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("kind", ["table", "weights"])
def test_an_update_has_the_bits_of_ieee_arithmetic(kind):
    # With half precision's few bits, products are exact, whether or not they are fused with sums.
    x, dy = np.sign(normal(1, WIDTH)), np.float32(np.float16(normal(1, WIDTH, seed=1)))
    gradient, optimiser = dy.T @ x, _core.Optimiser()
    values, squares = normal(WIDTH, WIDTH), np.exp(5 * normal(WIDTH, WIDTH, seed=1))
    rate, epsilon = np.float32(0.3), np.float32(1e-8)
    if kind == "table":
        optimiser.add(parameter := _core.LookupTable(values.copy()), rate=rate, epsilon=epsilon)
        optimiser.restore(parameter, values, squares)
        optimiser.gradients.add_rows(parameter, np.arange(WIDTH, dtype="i"), padded(gradient))
    else:
        optimiser.add(parameter := _core.Weights(values[None].copy()), rate=rate, epsilon=epsilon)
        optimiser.restore(parameter, values[None], squares[None])
        optimiser.gradients.add_products(parameter, np.int32([1]), padded(x), padded(dy))
    optimiser.update()
    expected = twin.adagrad(values, squares, gradient, rate, epsilon)
    for found, twins in zip(optimiser.save(parameter), expected, strict=True):
        np.testing.assert_array_equal(found.reshape(twins.shape), twins, strict=True)


@compares("Gradients.add_rows")
@pytest.mark.parametrize("unit_rows", [False, True])
def test_updates_of_a_table_match_the_twin(unit_rows):
    values, optimiser = twin.normalised(normal(300, WIDTH)), _core.Optimiser()
    optimiser.add(table := _core.LookupTable(values, unit_rows=unit_rows), rate=0.2, epsilon=0.1)
    ids, deltas, gradient = integers(290, 1200), normal(1200, WIDTH), np.zeros(values.shape)
    np.add.at(gradient, ids, deltas)
    gradient -= unit_rows * values * (gradient * values).sum(axis=1, keepdims=True)
    expected, _ = twin.adagrad(values, 0, gradient, 0.2, 0.1)

    optimiser.gradients.add_rows(table, ids, padded(deltas))
    optimiser.update()
    np.testing.assert_allclose(
        values, twin.normalised(expected) if unit_rows else expected, atol=1e-5
    )


@compares("Optimiser.save", "Optimiser.restore")
def test_training_goes_on_from_a_restored_state():
    weights, optimiser = _core.Weights(values := square_matrices(3)), _core.Optimiser()
    optimiser.add(weights, rate=0.2, epsilon=0.1)
    assert_products(weights, values)
    start = -values, np.abs(normal(*values.shape))
    optimiser.restore(weights, *start)
    assert_products(weights, start[0])
    gradient = record_products(optimiser.gradients, weights)
    optimiser.update()
    expected = twin.adagrad(*start, gradient, 0.2, 0.1)
    np.testing.assert_allclose(optimiser.save(weights), expected, rtol=1e-4, atol=1e-4)


def test_an_optimiser_leaves_alone_what_it_does_not_train():
    optimiser, arrays = _core.Optimiser(), [square_matrices(3) for _ in range(3)]
    frozen, only_tracked, unknown = parameters = [_core.Weights(values) for values in arrays]
    optimiser.add(frozen, rate=0)
    optimiser.gradients.track(only_tracked)
    for weights in parameters:
        record_products(optimiser.gradients, weights)
        assert optimiser.gradients.read(weights).any() == (weights is only_tracked)
    optimiser.update()
    for weights in (frozen, only_tracked, unknown):
        assert_products(weights, square_matrices(3))
        assert not optimiser.gradients.read(weights).any()

    values, squares = optimiser.save(frozen)
    assert squares.shape == (0, WIDTH, WIDTH)
    optimiser.restore(frozen, -values, squares)
    assert_products(frozen, -square_matrices(3))


@compares("Weights.round_products")
@pytest.mark.parametrize(("outputs", "inputs"), [(1, 1), (53, 37), (100, 200), (400, 130)])
def test_rounded_products_follow_float32_values_both_ways(outputs, inputs):
    values = normal(2 * outputs, inputs).reshape(2, outputs, inputs)
    weights, optimiser = _core.Weights(values, scale=0.3), _core.Optimiser()
    optimiser.add(weights, rate=0.2, epsilon=0.1)
    x, dy = normal(70, inputs, seed=1), normal(70, outputs, seed=2)

    def products():
        y, dx = padded(0 * dy), padded(0 * x)
        _core.affine(weights, None, padded(x), y)
        _core.affine_backward(weights, None, padded(x), padded(dy), dx, None)
        return y[:, :outputs], dx[:, :inputs]

    def assert_rounded(matrix):
        y, dx = products()
        np.testing.assert_array_equal(y, bfloat16_product(np.float32(0.3) * matrix, x))
        np.testing.assert_array_equal(dx, bfloat16_product(np.float32(0.3) * matrix.T, dy))

    start = values.copy()
    weights.round_products(True)
    assert_rounded(start[0])
    optimiser.gradients.add_products(weights, np.int32([70, 0]), padded(x), padded(dy))
    optimiser.update()
    optimiser.store()
    expected, _ = twin.adagrad(start[0], 0, 0.3 * dy.T @ x, 0.2, 0.1)
    np.testing.assert_allclose(values[0], expected, atol=1e-5)
    assert_rounded(values[0])
    optimiser.restore(weights, start, 0 * start)
    assert_rounded(start[0])
    weights.round_products(False)
    np.testing.assert_allclose(products()[0], 0.3 * x @ start[0].T, atol=1e-4)


def test_only_writable_weights_of_a_width_that_the_kernels_take_are_rounded():
    wide = _core.Weights(np.zeros((1, 16385, 2), np.float32))
    wide.round_products(True)
    assert wide.precision == "float32"
    mapped = np.frombuffer(bytes(16), np.float32).reshape(1, 2, 2)
    with pytest.raises(ValueError, match="read-only"):
        _core.Weights(mapped).round_products(True)
