"""Layouts, and operators up and down a tree, against their twins."""

import functools

import numpy as np
from natives import compares
from operands import (
    ROWS,
    WIDTH,
    assert_gradients,
    assert_rows,
    batches,
    blank,
    integers,
    normal,
    padded,
    random_forest,
    square_matrices,
    tracking,
)
from reference import kernels as twin
from reference.layout import lay_out
from reference.semantics import pooled_distances

from pytreerae import _core
from pytreerae.arrays import NONE


@compares("synthesize", "synthesize_backward", "Forest.assign")
def test_synthesis_matches_the_twin():
    (a, dh), (links, forest), matrices = batches(2), random_forest(), square_matrices(4)
    weights, h, da = _core.Weights(matrices), padded(a), blank()
    _core.synthesize(forest, weights, h, blank())
    _core.synthesize_backward(forest, weights, h, padded(dh), None, da, found := tracking(weights))
    expected = functools.partial(twin.synthesize, links=links)
    assert_rows(h, expected(a, matrices))
    assert_gradients(expected, [a, matrices], [da, found.read(weights)], dh)


@compares("decompose", "decompose_backward")
def test_decomposition_matches_the_twin():
    (links, forest), tops, dy = random_forest(), normal(3, WIDTH), normal(ROWS, WIDTH)
    values = [square_matrices(4), square_matrices(2), normal(1, WIDTH)]
    native = [*map(_core.Weights, values[:2]), _core.LookupTable(values[2])]
    u, du, gradients = blank(), padded(dy), tracking(*native)
    _core.decompose(forest, *native, padded(tops), np.int32([0, 1, 2]), u)
    _core.decompose_backward(forest, *native, u, du, blank(), blank(), gradients)
    expected = functools.partial(twin.decompose, links=links)
    assert_rows(u, expected(tops, *values))
    assert_gradients(expected, [tops, *values], [du[:3], *map(gradients.read, native)], dy)


@compares("lay_out")
def test_a_layout_matches_the_twin():
    heads = np.int32([*(20 + integers(3, 20)), NONE, 20, 20, *(20 + integers(3, ROWS - 23))])
    relations, rows = integers(5, ROWS), integers(3, 5)
    slots, spares = integers(6, 3, 2, 2).clip(1) - 2, np.int32([[7, 8], [9, 10]])
    corpus = np.int64([0, ROWS]), np.uint16(heads + 1), np.uint16(relations)
    positions, weights = np.empty(ROWS, np.int64), np.empty(ROWS, np.float32)
    nodes, roots = np.empty((4, ROWS), np.int32), np.empty(1, np.int32)
    batch = np.int64([0]), np.int32([0, ROWS])
    _core.lay_out(*corpus, rows, slots, spares, *batch, positions, *nodes, weights, roots)
    np.testing.assert_array_equal(nodes, [heads, *lay_out(heads, rows[relations], slots, spares)])
    assert positions.tolist() == list(range(ROWS)) and roots.tolist() == [20]
    np.testing.assert_allclose(weights, 1 / ROWS)


@compares("pool_distances")
def test_pooled_distances_match_the_twin():
    nodes, starts = normal(ROWS, WIDTH), np.int32([0, 1, 5, 30, ROWS])
    trees, pairs = np.split(nodes, starts[1:-1]), np.int32([[0, 1], [2, 1], [2, 3]])
    expected = [pooled_distances(trees[a], trees[b], 6).ravel() for a, b in pairs]
    np.testing.assert_allclose(_core.pool_distances(nodes, starts, pairs, 6), expected, atol=1e-4)
