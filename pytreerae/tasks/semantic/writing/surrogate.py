"""A guess at which edits will bring a sentence nearer, learned from those that were measured.

    gap(sentence) = a constant + the sum of a cost for each word, and for each pair of neighbours

An encoder is far from that simple. But an edit makes only a few pairs, and what a pair did in one
edit it mostly does in the next, so a search need try only a small share of all edits.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from pytreerae.arrays import Array

PairCosts = dict[tuple[str, str], float]  # in lower case; the start and the end are empty words
_Feature = str | tuple[str, str]
_RIDGE = 1.0
_SURVEY_RIDGE = 10.0
_LARGEST_CHANGE = 0.15  # or one wild sentence would outweigh all the others
_STEPS = 8  # of conjugate gradients, from the last fit's costs


def pair_costs(orders: list[list[str]], gaps: Array) -> PairCosts:
    """By ridge regression, from many orders of the same words and the gap of each."""
    columns: dict[tuple[str, str], int] = {}
    rows = []
    for words in orders:
        pairs = itertools.pairwise(_bounded(words))
        rows.append([columns.setdefault(pair, len(columns)) for pair in pairs])
    design = np.zeros((len(rows), len(columns)), np.float32)
    np.put_along_axis(design, np.array(rows), 1, axis=1)
    design -= design.mean(axis=0)
    scatter = design.T @ design + _SURVEY_RIDGE * np.eye(len(columns))
    costs = np.linalg.solve(scatter, design.T @ gaps)
    return dict(zip(columns, costs.tolist(), strict=True))


class Surrogate:
    """Ridge regression from the difference of two sentences to the difference of their gaps.

    Args:
        priors: The costs that some pairs have until edits show otherwise.
    """

    def __init__(self, priors: PairCosts | None = None) -> None:
        self._priors: dict[_Feature, float] = dict((priors or {}).items())
        self._columns: dict[_Feature, int] = {}
        self._entries: list[tuple[int, int, int]] = []  # a row, a column and a sign
        self._changes: list[float] = []
        self._weights = np.zeros(0)
        self._costs = dict(self._priors)

    def observe(self, before: Sequence[str], after: Sequence[str], change: float) -> None:
        """Notes by how much the gap grew when some words became others."""
        old = dict.fromkeys(_features(before))
        new = dict.fromkeys(_features(after))
        row = len(self._changes)
        for sign, features, others in ((1, new, old), (-1, old, new)):
            for feature in itertools.filterfalse(others.__contains__, features):
                column = self._columns.setdefault(feature, len(self._columns))
                self._entries.append((row, column, sign))
                change -= sign * self._priors.get(feature, 0.0)
        self._changes.append(min(change, _LARGEST_CHANGE))

    def fit(self) -> None:
        """Brings the costs up to date with what has been observed."""
        if not self._entries:
            return
        rows, columns, signs = np.array(self._entries).T
        size = len(self._columns)

        def gathered(by_row: Array) -> Array:
            return np.bincount(columns, signs * by_row[rows], size)

        def normal_product(weights: Array) -> Array:
            predictions = np.bincount(rows, signs * weights[columns], len(self._changes))
            return np.asarray(gathered(predictions) + _RIDGE * weights)

        diagonal = np.bincount(columns, minlength=size) + _RIDGE
        weights = np.pad(self._weights, (0, size - len(self._weights)))
        residual = gathered(np.array(self._changes)) - normal_product(weights)
        direction = np.zeros(size)
        last_norm = 1.0
        for _ in range(_STEPS):
            norm = np.sum(residual**2 / diagonal)
            if norm < 1e-18:
                break
            direction = residual / diagonal + norm / last_norm * direction
            product = normal_product(direction)
            step = norm / np.sum(direction * product)
            weights += step * direction
            residual -= step * product
            last_norm = norm
        self._weights = weights
        for feature, weight in zip(self._columns, weights.tolist(), strict=True):
            self._costs[feature] = self._priors.get(feature, 0.0) + weight

    def cost(self, words: Sequence[str]) -> float:
        """The gap that some words may have, less a constant. What was never seen costs nothing."""
        return sum(map(self._costs.get, _features(words), itertools.repeat(0.0)))


def _bounded(words: Sequence[str]) -> list[str]:
    return ["", *map(str.lower, words), ""]


def _features(words: Sequence[str]) -> Iterator[_Feature]:
    plain = _bounded(words)
    return itertools.chain(plain, itertools.pairwise(plain))
