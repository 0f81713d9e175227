"""Index arithmetic that stands in for slower calls of NumPy."""

import numpy as np
import pytest

from pytreerae.arrays import numbered


@pytest.mark.parametrize(("size", "bound"), [(0, 1), (1, 1), (1000, 50), (1023, 2**53), (9, 2**63)])
def test_numbered_matches_unique(size, bound):
    keys = np.random.default_rng(0).integers(bound, size=size).repeat(1 + (size == 9))
    expected = np.unique(keys, return_inverse=True, return_counts=True)
    for found, wanted in zip(numbered(keys), expected, strict=True):
        np.testing.assert_array_equal(found, wanted)
