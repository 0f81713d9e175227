"""Fast transforms, their corrections, and 16-bit tables, against plain matrices."""

import numpy as np
import pytest
from natives import compares
from reference.kernels import transform_matrix

from pytreerae import _core
from pytreerae.arrays import NONE
from pytreerae.nn.tape import Tape
from pytreerae.nn.transforms import as_matrices, random_transforms
from pytreerae.nn.tree_operators import RootedForest, decompose
from pytreerae.nn.workspace import Workspace


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def assert_multiplies_as(linear, matrix):
    tape = Tape(Workspace(), _core.Gradients())
    x, start = normal(53, linear.inputs), normal(53, linear.outputs)
    value, y = tape.input(x), tape.input(start)
    value.gradient = tape.input(x).rows
    tape.linear(linear, value, into=y)
    y.gradient = tape.input(start).rows
    tape.backward()
    np.testing.assert_allclose(y.rows, tape.input(start + x @ matrix.T).rows, atol=2e-4)
    np.testing.assert_allclose(value.gradient, tape.input(x + start @ matrix).rows, atol=2e-4)


@pytest.mark.parametrize("outputs", [1, 2, 3, 7, 16, 24, 32, 53, 64, 100, 128, 192, 300, 384, 4096])
@pytest.mark.parametrize("inputs", [1, 21, 400])
def test_a_transform_of_any_size_is_its_orthogonal_matrix(outputs, inputs):
    places, signs = (part[:, :inputs].copy() for part in random_transforms(1, outputs, 0))
    matrix = transform_matrix(places[0], signs[0], outputs)
    np.testing.assert_allclose(matrix.T @ matrix, np.eye(places.shape[1]), atol=1e-9)
    np.testing.assert_allclose(as_matrices(places, signs, outputs)[0], matrix, atol=1e-6)
    factors = normal(*signs.shape)
    transforms = _core.Transforms(places, factors, outputs)
    assert_multiplies_as(transforms, transform_matrix(places[0], factors[0], outputs))


@pytest.mark.parametrize("size", [96, 100, 192, 300, 384])
def test_a_transform_spreads_every_input(size):
    """A last block that overlaps its neighbour must not undo that one's work."""
    assert np.abs(as_matrices(*random_transforms(1, size, 0), size)).max() < 0.3


def test_transforms_depend_on_their_seed_alone():
    """Checkpoints do not hold them."""
    places, signs = random_transforms(2, 6, 7)
    assert places.tolist() == [[0, 4, 5, 3, 1, 2], [3, 5, 0, 4, 1, 2]]
    assert signs.tolist() == [[1, 1, 1, 1, 1, 1], [1, -1, 1, 1, 1, -1]]
    assert (random_transforms(2, 6, 8)[0] != places).any()


@compares("record_correction")
@pytest.mark.parametrize("rank", [1, 16, 128])
def test_a_corrected_transform_learns_as_its_full_matrix_does(rank):
    (places, signs), size, nodes = random_transforms(3, 53, 0), 53, 200
    up, down = normal(3, size, rank) / 9, normal(3, rank, size) / 9
    bases = np.array([transform_matrix(*row, size).T for row in zip(places, signs, strict=True)])
    factors, matrices = [_core.Weights(up), _core.Weights(down)], (bases + up @ down).astype("f")
    corrected = _core.Corrected(_core.Transforms(places, signs, size), *factors)
    full, gradients = _core.Weights(matrices), _core.Gradients()
    assert_multiplies_as(corrected, matrices[0])

    numbers = np.arange(nodes, dtype=np.int32)
    links = (numbers - 1) // 9, numbers % 3, 0 * numbers + NONE, 0 * numbers
    for parameter in (*factors, full):
        gradients.track(parameter)
    for relations in (corrected, full):
        tape, others = Tape(Workspace(), gradients), (full, _core.LookupTable(normal(1, size)))
        trees = RootedForest.of(tape.work, *links)
        u = decompose(tape, (relations, *others), trees, tape.input(normal(1, size)))
        u.gradient = tape.input(normal(nodes, size)).rows
        tape.backward()
    whole = gradients.read(full)
    for factor, expected in zip(
        factors, (whole @ down.swapaxes(1, 2), up.swapaxes(1, 2) @ whole), strict=True
    ):
        np.testing.assert_allclose(gradients.read(factor), expected, atol=1e-4 * abs(whole).max())


@compares("read_rows")
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_every_number_of_a_stored_table_reads_as_numpy_reads_it(dtype):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    table = np.resize(halves[~np.isnan(halves)], (3100, 21)).astype(dtype)
    ids = np.random.default_rng(0).permutation(len(table))
    rows = Tape(Workspace()).read(table, ids).rows
    np.testing.assert_array_equal(rows[:, :21], table[ids])
    assert not rows[:, 21:].any()
