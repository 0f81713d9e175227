import numpy as np
import pytest
from reference import kernels as twin

from pytreerae import _core
from pytreerae.nn.workspace import Workspace
from pytreerae.threads import use_threads


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


@pytest.mark.parametrize("outputs", [1, 7, 8, 16, 17, 24, 25, 48, 49, 100])
@pytest.mark.parametrize("inputs", [1, 9, 50])
def test_products_of_every_tile_shape(outputs, inputs):
    matrix, bias, work = normal(1, outputs, inputs), normal(1, outputs), Workspace()
    weights = _core.Weights(matrix, rate=0.1)
    for rows in [*range(1, 19), 47, 48, 49, 200]:
        x, dy = normal(rows, inputs), normal(rows, outputs, seed=1)
        y, dx = work.rows("y", rows, outputs), work.rows("dx", rows, inputs)
        gradients = _core.Gradients()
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


@pytest.mark.parametrize(
    ("queries", "rows", "width", "k"),
    [(0, 5, 3, 1), (1, 1, 1, 1), (7, 40, 5, 40), (25, 1000, 100, 8), (900, 700, 64, 3)],
)
@pytest.mark.parametrize("biased", [False, True])
def test_top_k_matches_the_twin(queries, rows, width, k, biased):
    arguments = (
        normal(queries, width),
        normal(rows, width, seed=1),
        normal(rows) if biased else None,
    )
    with use_threads(3):
        ids, scores = _core.top_k(*arguments, k)
    expected_ids, expected_scores = twin.top_k(*arguments, k)
    np.testing.assert_allclose(scores, expected_scores, atol=1e-4)
    np.testing.assert_array_equal(ids, expected_ids)


def test_top_k_gives_ties_to_the_lower_row():
    ids, _ = _core.top_k(np.ones((1, 4), "f"), np.ones((100, 4), "f"), None, 3)
    assert ids.tolist() == [[0, 1, 2]]


def test_shortlists_match_the_twin():
    table, biases, random = normal(50, 21), normal(50), np.random.default_rng(0)
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    queries = normal(120, 21) * np.geomspace(0.1, 30, 120, dtype="f")[:, None]
    ids, is_open = random.integers(50, size=(120, 9), dtype="i"), random.random(120) < 0.5
    means, best, uncertain = _core.weigh_shortlists(queries, table, biases, ids, 1.5, is_open)
    assert 0 < uncertain.sum() < 120
    for i in range(120):
        mean, *choices = twin.weigh_shortlist(queries[i], table, biases, ids[i], 1.5, is_open[i])
        np.testing.assert_allclose(means[i], mean, atol=1e-4)
        assert [best[i], uncertain[i]] == choices


@pytest.mark.parametrize("shape", [(1, 1), (20, 20), (30, 7), (7, 30)])
def test_orthonormalise_matches_the_twin(shape):
    matrices = normal(3, *shape)
    expected = [twin.orthonormalised(matrix) for matrix in matrices]
    _core.orthonormalise(matrices)
    np.testing.assert_allclose(matrices, expected, atol=1e-4)


def test_whiten_matches_the_twin():
    vectors = normal(5000, 6) @ (normal(6, 6) + 3 * np.eye(6, dtype="f")) + 3
    expected = twin.whitened(vectors)
    _core.whiten(vectors)
    np.testing.assert_allclose(vectors, expected, atol=1e-3)
