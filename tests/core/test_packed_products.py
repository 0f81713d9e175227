"""Products with int8 and bfloat16 weights. They match their twins to the bit, so every instruction
set gives the same."""

import numpy as np
import pytest
from natives import compares
from operands import (
    ROWS,
    WIDTH,
    assert_gradients,
    blank,
    integers,
    normal,
    padded,
    random_forest,
    square_matrices,
)
from reference import packed as twin

from pytreerae import _core
from pytreerae.formats.model_file import ModelFile
from pytreerae.nn.packed import (
    MOST_INPUTS,
    PRECISIONS,
    make_linear,
    open_linear,
    put_linear,
    read_matrices,
)
from pytreerae.threads import use_threads

NARROW = ["int8", "bfloat16"]


class Rounded:
    """A matrix in some precision, as the core has it and as the twins do."""

    def __init__(self, matrix, precision):
        self.file = ModelFile("test")
        put_linear(self.file, "w", matrix, precision)
        self.linear = open_linear(self.file, "w", matrix.shape)
        self.matrix = read_matrices(self.file, "w", matrix.shape)

    def expected(self, x):
        if self.linear.precision == "bfloat16":
            return twin.bfloat16_product(self.matrix, x)
        scales = self.file.tensors["w_scales"][0]
        return twin.int8_product(np.rint(self.matrix / scales[:, None]), scales, x)


def product(linear, x, bias=None, into=None, tanh=False):
    """The padded result."""
    y = padded(np.full((len(x), linear.outputs), np.nan, np.float32) if into is None else into)
    table = None if bias is None else _core.LookupTable(bias)
    _core.affine(linear, table, padded(x), y, accumulate=into is not None, tanh=tanh)
    return y


@compares("affine")
@pytest.mark.parametrize("precision", NARROW)
@pytest.mark.parametrize("outputs", [1, 16, 17, 48, 64, 65, 150])
def test_every_tile_shape_matches_its_twin(precision, outputs):
    bias = normal(1, outputs)
    for inputs in (1, 2, 3, 4, 5, 16, 67):
        weights = Rounded(normal(outputs, inputs), precision)
        x, before = normal(49, inputs), normal(49, outputs, seed=1)
        expected = weights.expected(x)
        for rows in (*range(14), 49):
            y = product(weights.linear, x[:rows], bias)
            np.testing.assert_array_equal(y, padded(expected[:rows] + bias))
        np.testing.assert_array_equal(
            product(weights.linear, x, into=before), padded(expected + before)
        )


@pytest.mark.parametrize("precision", NARROW)
@pytest.mark.parametrize("inputs", [384, 1537, MOST_INPUTS])
def test_deep_products_match_their_twins(precision, inputs):
    weights, x = Rounded(normal(70, inputs), precision), normal(7, inputs)
    with use_threads(1):
        np.testing.assert_array_equal(product(weights.linear, x), padded(weights.expected(x)))


@pytest.mark.parametrize(
    "pattern",
    [[1], [-1], [1, 0], [1, -1], [1, 1, -1, -1], [63.5, 63.5, 127, 0], [127, 0, 0, 0, 2, 0, 0, 0]],
)
def test_the_largest_sums_neither_saturate_nor_overflow(pattern):
    row = np.resize(np.float32(pattern), MOST_INPUTS)
    weights = Rounded(np.stack([row, -row]), "int8")
    x = np.stack([np.ones_like(row), -np.ones_like(row), np.sign(row), np.maximum(row, 0)])
    y = product(weights.linear, x)
    np.testing.assert_array_equal(y, padded(weights.expected(x)))
    exact = x.astype(np.float64) @ weights.matrix.T
    np.testing.assert_allclose(y[:, :2], exact, atol=0.005 * np.abs(exact).max())


@pytest.mark.parametrize("precision", NARROW)
def test_rows_of_any_size_and_sign_keep_their_accuracy(precision):
    matrix, row = normal(40, 200), normal(200)
    x = np.stack([row, row * 1e-20, row * 1e20, np.abs(row), -np.abs(row), 0 * row])
    y = product(make_linear(matrix, precision), x)[:, :40]
    exact = x.astype(np.float64) @ matrix.T
    assert (np.linalg.norm(y - exact, axis=1) <= 0.015 * np.linalg.norm(exact, axis=1)).all()


@pytest.mark.parametrize("precision", NARROW)
@pytest.mark.parametrize("number", [np.nan, -np.nan, np.inf, -np.inf])
def test_a_number_that_is_not_finite_spoils_its_own_row_alone(precision, number):
    weights, x = Rounded(normal(20, 50), precision), normal(3, 50)
    expected = weights.expected(x)
    x[1, 37] = number
    y = product(weights.linear, x)[:, :20]
    assert not np.isfinite(y[1]).any()
    np.testing.assert_array_equal(y[::2], expected[::2])


@pytest.mark.parametrize("precision", [*PRECISIONS, "read in place"])
def test_neither_threads_nor_the_batch_change_a_bit(precision):
    """Few rows are shared out by columns, and many by rows."""
    matrix, bias, x = normal(1, 1001, 130) / 8, normal(1, 1001), normal(400, 130)
    if precision in PRECISIONS:
        linear = make_linear(matrix, precision)
    else:
        matrix.flags.writeable = False
        linear = _core.Weights(matrix, scale=0.3, room=0)
    with use_threads(1):
        expected = product(linear, x, bias, tanh=True)
    for threads, rows in [(2, 1), (3, 5), (3, 97), (2, 400)]:
        with use_threads(threads):
            np.testing.assert_array_equal(
                product(linear, x[:rows], bias, tanh=True), expected[:rows]
            )


@compares("affine_backward")
@pytest.mark.parametrize("precision", NARROW)
@pytest.mark.parametrize("outputs", [1, 17, 128, 300])
@pytest.mark.parametrize("inputs", [1, 7, 48, 101])
def test_a_transposed_product_is_the_gradient_of_the_stored_matrix(precision, outputs, inputs):
    weights = Rounded(normal(outputs, inputs), precision)
    x, dy, before = normal(ROWS, inputs), normal(ROWS, outputs), normal(ROWS, inputs, seed=1)
    for accumulate in (True, False):
        dx = padded(before)
        _core.affine_backward(
            weights.linear, None, padded(x), padded(dy), dx, None, accumulate=accumulate
        )
        np.testing.assert_allclose(dx, padded(dy @ weights.matrix + accumulate * before), atol=1e-4)
    assert_gradients(lambda x: x @ weights.matrix.T, [x], [dx], dy)


def synthesized(forest, linear):
    h = padded(normal(ROWS, WIDTH))
    _core.synthesize(forest, linear(square_matrices(4)), h, blank())
    return h


def decomposed(forest, linear):
    relations, siblings = linear(square_matrices(4)), linear(square_matrices(2))
    bias, tops, u = _core.LookupTable(normal(1, WIDTH)), padded(normal(3, WIDTH)), blank()
    _core.decompose(forest, relations, siblings, bias, tops, np.int32([0, 1, 2]), u)
    return u


def recurred(forest, linear):
    h = padded(normal(ROWS, WIDTH))
    _core.recur(forest, linear(square_matrices(4)), h)
    return h


def lstm_states(forest, linear):
    h, gates = blank(), padded(normal(ROWS, 3 * WIDTH))
    _core.lstm(forest, linear(normal(4, 3 * WIDTH, WIDTH) / 8), gates, blank(), h)
    return h


def class_logits(_, linear):
    biases, x, y = _core.LookupTable(normal(4, WIDTH)), padded(normal(ROWS, WIDTH)), blank()
    _core.class_logits(linear(square_matrices(4)), biases, integers(4, ROWS), x, y)
    return y


@pytest.mark.parametrize("precision", NARROW)
@pytest.mark.parametrize("operator", [synthesized, decomposed, recurred, lstm_states, class_logits])
def test_the_other_operators_take_stacks_of_them(precision, operator):
    _, forest = random_forest()
    rounded = operator(forest, lambda matrices: make_linear(matrices, precision))
    exact = operator(forest, _core.Weights)
    assert 0 < np.linalg.norm(rounded - exact) < 0.02 * np.linalg.norm(exact)
