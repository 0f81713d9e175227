"""How good predictions are."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Array, Longs
from pytreerae.errors import UsageError


@dataclass(frozen=True)
class Accuracy:
    """Over the `rows` that have a label. `f1` is by label, and `macro_f1` is its mean."""

    accuracy: float
    macro_f1: float
    f1: dict[str, float]
    rows: int


def accuracy_of(outcomes: Iterable[tuple[str, str]]) -> Accuracy:
    """From the predicted and the true label of each row."""
    right, mentions, rows = Counter[str](), Counter[str](), 0
    for guess, label in outcomes:
        if label:
            right[label] += guess == label
            mentions.update(filter(None, (guess, label)))
            rows += 1
    if not rows:
        raise UsageError("there are no labelled rows to score")
    f1 = {name: 2 * right[name] / mentions[name] for name in sorted(mentions)}
    return Accuracy(right.total() / rows, sum(f1.values()) / len(f1), f1, rows)


def folds_of(labels: Sequence[str], count: int, seed: int) -> Longs:
    """Each row's fold, shuffled, and even in every label. A row with no label is in none: -1."""
    labelled = np.flatnonzero([bool(label) for label in labels])
    if not 2 <= count <= len(labelled):
        raise UsageError(f"folds must be from 2 to {len(labelled):,}, the number of labelled rows")
    order = np.random.default_rng([seed, 2]).permutation(labelled)
    folds = np.full(len(labels), -1)
    folds[sorted(order.tolist(), key=labels.__getitem__)] = np.arange(len(order)) % count
    return folds


def spearman(a: Array, b: Array) -> float:
    """Ties share the mean of their ranks."""

    def ranks(values: Array) -> Array:
        _, numbers, counts = np.unique(values, return_inverse=True, return_counts=True)
        return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[numbers] - (len(values) + 1) / 2)

    x, y = ranks(a), ranks(b)
    if not (x.any() and y.any()):
        raise UsageError("a correlation needs two different scores, and two different cosines")
    return float(x @ y / np.sqrt((x @ x) * (y @ y)))
