"""The scores of arcs and the search for the best tree, against their twins."""

import functools
import itertools

import numpy as np
import pytest
from natives import compares
from operands import (
    ROWS,
    WIDTH,
    assert_gradients,
    integers,
    normal,
    padded,
)
from reference import kernels as twin

from pytreerae import _core


def arc_values(rows, seed=0):
    return [
        0.4 * normal(rows, width, seed=3 * seed + n) for n, width in enumerate([WIDTH, WIDTH, 7])
    ]


@compares("arc_loss")
def test_the_loss_of_arcs_matches_the_twin():
    values, starts = arc_values(ROWS), np.int32([0, 1, 3, 20, ROWS])
    sizes = np.diff(starts)
    gold = np.int32(starts[:-1].repeat(sizes) + integers(1000, ROWS) % sizes.repeat(sizes))
    found = [padded(value) for value in values]
    losses = _core.arc_loss(*map(padded, values), starts, WIDTH, 3, gold, *found)
    expected = functools.partial(twin.arc_losses, starts=starts, gold=gold)
    np.testing.assert_allclose(losses, expected(*values), atol=1e-4)
    assert_gradients(expected, values, found)


@compares("best_trees")
def test_the_best_trees_are_those_that_trying_everything_finds():
    sizes = [1, 2, 2, 3, 3, 6, *[4] * 30, *[5] * 12]
    starts, values = np.cumsum([0, *sizes], dtype=np.int32), arc_values(sum(sizes))
    heads = _core.best_trees(*map(padded, values), starts, WIDTH, 3)
    greedy_trees = 0
    for start, end in itertools.pairwise(starts):
        scores = twin.arc_scores(*(value[start:end] for value in values))
        assert (heads[start:end] - start).tolist() == twin.best_tree(scores)
        greedy_trees += twin.is_tree(scores.argmax(axis=1))
    assert greedy_trees < len(sizes) / 2


@pytest.mark.parametrize("fill", [None, 0, np.nan, np.inf, 1e30])
@pytest.mark.parametrize("size", [7, 128, 129, 300])
def test_any_scores_give_a_tree(size, fill):
    values = arc_values(size)
    if fill is not None:
        values[0][:: 1 + bool(fill)] = values[2][:] = fill
    assert twin.is_tree(_core.best_trees(*map(padded, values), np.int32([0, size]), WIDTH, 3))


def test_a_long_sentence_keeps_the_far_and_crossing_arcs_that_it_prefers():
    size, order = 300, np.random.default_rng(0).permutation(300)
    wanted = np.empty(size, int)
    wanted[order] = order[np.arange(size) // 3]
    heads = np.eye(size, dtype=np.float32)
    rows = padded(heads[wanted]), padded(heads), padded(np.zeros((size, 1), np.float32))
    assert _core.best_trees(*rows, np.int32([0, size]), size, 0).tolist() == wanted.tolist()
