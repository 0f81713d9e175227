"""Rounding matrices, and storing them."""

import numpy as np
import pytest
from operands import normal, padded
from reference.packed import to_bfloat16

from pytreerae import _core
from pytreerae.formats.model_file import ModelFile, read_model_file, write_model_file
from pytreerae.nn.packed import (
    MOST_INPUTS,
    PRECISIONS,
    make_linear,
    open_linear,
    put_linear,
    read_matrices,
)


def stored(matrices, precision):
    file = ModelFile("test")
    put_linear(file, "w", matrices, precision)
    return file


def product(linear, x):
    y = np.zeros((len(x), _core.padded(linear.outputs)), np.float32)
    _core.affine(linear, None, padded(x), y)
    return y


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_mapped_file_gives_the_products_of_the_matrix_in_memory(precision, tmp_path):
    matrix, x = normal(37, 21), normal(5, 21)
    write_model_file(stored(matrix, precision), tmp_path / "model")
    linear = open_linear(read_model_file(tmp_path / "model"), "w", matrix.shape)
    assert (linear.precision, linear.count, linear.outputs, linear.inputs) == (precision, 1, 37, 21)
    np.testing.assert_array_equal(product(linear, x), product(make_linear(matrix, precision), x))


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_the_stored_numbers_are_read_in_place(precision):
    file, x = stored(normal(16, 8), precision), normal(1, 8)
    linear = open_linear(file, "w", (16, 8))
    before = product(linear, x)
    file.tensors["w"][0, 0, :, 3] = 0
    assert np.flatnonzero(product(linear, x) != before).tolist() == [3]


def test_the_layout_is_the_one_that_files_hold():
    matrix = np.zeros((18, 7), np.float32)
    matrix[17, 6] = 2
    assert stored(matrix, "int8").tensors["w"].shape == (1, 2, 2, 16, 4)
    assert stored(matrix, "int8").tensors["w"][0, 1, 1, 1, 2] == 127
    assert stored(matrix, "bfloat16").tensors["w"].shape == (1, 2, 4, 16, 2)
    assert stored(matrix, "bfloat16").tensors["w"][0, 1, 3, 1, 0] == 0x4000


def test_each_weight_is_rounded_to_the_nearest():
    """The outputs are of very different sizes, and more than are rounded at once."""
    matrices = normal(2, 1100, 9) * 10 ** normal(2, 1100, 1)
    matrices[1, 5] = 0
    rounded = read_matrices(stored(matrices, "bfloat16"), "w", matrices.shape)
    np.testing.assert_array_equal(rounded, to_bfloat16(matrices))
    file = stored(matrices, "int8")
    scales = file.tensors["w_scales"][..., None]
    assert (np.abs(read_matrices(file, "w", matrices.shape) - matrices) <= 0.5001 * scales).all()
    assert (scales <= np.abs(matrices).max(-1, keepdims=True) / 63 + 1e-37).all()


@pytest.mark.parametrize(
    ("matrix", "precision", "message"),
    [
        (np.ones((2, 2)), "int4", "must be one of float32, bfloat16, int8"),
        (np.ones(4), "int8", "expected a matrix"),
        (np.ones((0, 4)), "int8", "expected a matrix"),
        (np.ones((1, MOST_INPUTS + 1)), "int8", "takes up to 16384"),
        (np.array([[1, np.nan]]), "int8", "not finite"),
        (np.array([[1, np.inf]]), "bfloat16", "not finite"),
    ],
)
def test_what_cannot_be_held_is_refused(matrix, precision, message):
    with pytest.raises(ValueError, match=message):
        make_linear(matrix, precision)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_matrices_of_another_shape_are_refused(precision):
    with pytest.raises(ValueError, match="wrong type or shape"):
        open_linear(stored(normal(20, 8), precision), "w", (20, 12))


@pytest.mark.parametrize("pair", [(127, 2), (-65, -64)])
def test_weights_that_could_saturate_are_refused(pair):
    file = stored(normal(20, 8), "int8")
    file.tensors["w"][0, 1, 1, 3, 2:] = pair
    with pytest.raises(ValueError, match="beyond 128"):
        open_linear(file, "w", (20, 8))
