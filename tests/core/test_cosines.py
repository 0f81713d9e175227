"""Search and pairs by cosine among stored rows, against the twin."""

import numpy as np
import pytest
from natives import compares
from operands import normal
from reference import kernels as twin

from pytreerae import _core
from pytreerae.threads import use_threads

TYPES = [np.float32, np.float16, np.int8]


def stored(rows, dtype):
    return (rows * 30).clip(-128, 127).astype(dtype)


def nearest(queries, table, k, block=1000):
    rows = np.full((len(queries), k), -1, np.int64)
    scores = np.full((len(queries), k), -np.inf, np.float32)
    for first in range(0, len(table), block):
        assert _core.keep_nearest(queries, table[first : first + block], first, rows, scores) == -1
    order = np.lexsort((rows, -scores))
    return np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1)


def assert_nearest_match(queries, table, k):
    rows, scores = nearest(queries, table, k, block=300)
    cosines = twin.cosines(queries, table)
    np.testing.assert_allclose(scores, -np.sort(-cosines)[:, :k], atol=1e-6)
    np.testing.assert_allclose(scores, np.take_along_axis(cosines, rows, 1), atol=1e-6)
    assert all(len(set(found)) == k for found in rows.tolist())


@compares("keep_nearest")
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    ("queries", "rows", "width", "k"),
    [(0, 5, 3, 1), (1, 1, 1, 1), (8, 700, 70, 5), (9, 40, 5, 40), (150, 700, 131, 3)],
)
def test_the_nearest_rows_match_the_twin(queries, rows, width, k, dtype):
    assert_nearest_match(normal(queries, width), stored(normal(rows, width, seed=1), dtype), k)


@pytest.mark.parametrize("is_query_coarse", [False, True])
def test_the_screen_loses_no_row_when_rounding_errors_all_point_one_way(is_query_coarse):
    # Beside the first number, the others round to zero, though they alone decide the order.
    coarse = np.abs(normal(400, 256)).clip(0, 1) * np.linspace(0.2, 1, 400, dtype="f")[:, None]
    coarse[:, 0] = 600
    even = np.abs(normal(400, 256, seed=1)) + 1
    even[:, 0] = 0
    queries, table = (coarse, even) if is_query_coarse else (even, coarse)
    assert_nearest_match(queries[:20], table, 3)


def test_a_result_depends_on_neither_the_other_queries_nor_the_threads():
    queries = normal(40, 100)
    table = np.tile(normal(200, 100, seed=1), (3, 1))
    with use_threads(3):
        rows, scores = nearest(queries, table, 4)
    alone_rows, alone_scores = nearest(queries[7:8], table, 4, block=50)
    assert (
        alone_rows.tolist() == rows[7:8].tolist() and alone_scores.tolist() == scores[7:8].tolist()
    )
    assert rows[7, :3].tolist() == [rows[7, 0] + copy for copy in (0, 200, 400)]
    assert rows[7, 3] < 200  # of three that tie


@pytest.mark.parametrize("count", [2, 20])
def test_length_does_not_count_and_zeros_are_near_nothing(count):
    queries = normal(count, 40)
    queries[1] = 0
    table = normal(6, 40, seed=1) * np.array([1e-30, 1e-15, 0, 1, 1e17, 1e37], "f")[:, None]
    rows, scores = nearest(queries, table, 6)
    np.testing.assert_allclose(scores, -np.sort(-twin.cosines(queries, table)), atol=1e-6)
    assert sorted(rows[0]) == [-1, 0, 1, 3, 4, 5] and set(rows[1]) == {-1}


@pytest.mark.parametrize("count", [1, 20])
@pytest.mark.parametrize("dtype", TYPES[:2])
@pytest.mark.parametrize("damage", [np.nan, -np.inf])
def test_the_first_damaged_row_is_reported(count, dtype, damage):
    table = normal(700, 37).astype(dtype)
    table[[300, 650], [36, 0]] = damage
    heaps = np.zeros((count, 1), np.int64), np.full((count, 1), -np.inf, "f")
    with use_threads(3):
        assert _core.keep_nearest(np.zeros((count, 37), "f"), table, 5000, *heaps) == 300


@compares("near_pairs")
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("firsts", "seconds"), [(7, None), (230, None), (100, 3), (60, 170)])
@pytest.mark.parametrize("threshold", [-1, 0.31])
def test_near_pairs_match_the_twin(firsts, seconds, dtype, threshold):
    first_rows = stored(normal(firsts, 35), dtype)
    first_rows[2] = 0
    second_rows = seconds and stored(normal(seconds, 35, seed=1), dtype)
    cosines = twin.cosines(first_rows, second_rows if seconds else first_rows)
    is_near = cosines >= threshold
    expected = np.nonzero(is_near if seconds else np.triu(is_near, 1))
    *places, found = _core.near_pairs(first_rows, second_rows, threshold)
    np.testing.assert_array_equal(places, expected)
    np.testing.assert_allclose(found, cosines[expected], atol=1e-6)
