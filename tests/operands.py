"""Inputs for the native operators, and checks of their results."""

import numpy as np
import pytest
from reference import kernels as twin

from pytreerae import _core
from pytreerae.arrays import NONE

# More than one task's rows, and a width that ends inside a vector of every instruction set.
ROWS = 70
WIDTH = 53


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def batches(count, rows=ROWS):
    return [normal(rows, WIDTH, seed=seed) for seed in range(count)]


def integers(bound, *shape, seed=0):
    return np.random.default_rng([seed, bound, *shape]).integers(bound, size=shape, dtype=np.int32)


def padded(values):
    return np.pad(values, [(0, 0), (0, _core.padded(values.shape[1]) - values.shape[1])])


def blank(rows=ROWS):
    return padded(np.zeros((rows, WIDTH), np.float32))


def tracking(*parameters):
    gradients = _core.Gradients()
    for parameter in parameters:
        gradients.track(parameter)
    return gradients


def assert_rows(rows, expected):
    np.testing.assert_allclose(rows, padded(expected), atol=1e-4)


def assert_gradients(function, inputs, gradients, dy=1.0):
    """`gradients`, padded or not, are those of the sum of `dy * function(*inputs)`."""
    inputs, step = [x.astype(np.float64) for x in inputs], 1e-6
    for place, (x, gradient) in enumerate(zip(inputs, gradients, strict=True)):
        assert not gradient[..., x.shape[-1] :].any()
        for seed in (10, 11):
            direction = normal(*x.shape, seed=seed).astype(np.float64)
            up, down = (
                np.sum(dy * function(*inputs[:place], moved, *inputs[place + 1 :]))
                for moved in (x + step * direction, x - step * direction)
            )
            slope = np.sum(gradient[..., : x.shape[-1]] * direction)
            margin = 1e-4 * float(np.linalg.norm(gradient))
            assert slope == pytest.approx((up - down) / (2 * step), abs=margin), place


def random_forest():
    """Three trees, as the twins take them and as the core does."""
    heads = np.int32([NONE if n < 3 else integers(n, 1)[0] for n in range(ROWS)])
    siblings = [max(np.flatnonzero(heads[:n] == heads[n]), default=NONE) for n in range(ROWS)]
    siblings = np.int32(np.where(heads == NONE, NONE, siblings))
    links, forest = (
        twin.Links(heads, integers(4, ROWS), siblings, integers(2, ROWS)),
        _core.Forest(),
    )
    forest.assign(*links)
    return links, forest


def square_matrices(count):
    return normal(count, WIDTH, WIDTH) / np.float32(np.sqrt(WIDTH))
