"""The nearest rows of a table, against the twin."""

import numpy as np
import pytest
from natives import compares
from operands import normal
from reference import kernels as twin

from pytreerae import _core


@compares("top_k")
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
    ids, scores = _core.top_k(*arguments, k)
    expected_ids, expected_scores = twin.top_k(*arguments, k)
    np.testing.assert_allclose(scores, expected_scores, atol=1e-4)
    np.testing.assert_array_equal(ids, expected_ids)


def test_top_k_gives_ties_to_the_lower_row():
    ids, _ = _core.top_k(np.ones((1, 4), "f"), np.ones((100, 4), "f"), None, 3)
    assert ids.tolist() == [[0, 1, 2]]
