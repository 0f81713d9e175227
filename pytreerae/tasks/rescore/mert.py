"""Minimum error rate training (Och 2003): exact line searches for corpus BLEU."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Array

ORDERS = 4
_RESTARTS = 8
_RANDOM_DIRECTIONS = 8
_MOST_AXES = 32
_MOST_ROUNDS = 15


def bleu_of(statistics: Array) -> Array:
    """From rows of: output length, reference length, four match counts, four n-gram counts."""
    length, reference = np.maximum(statistics[..., 0], 1), statistics[..., 1]
    matches, totals = statistics[..., 2 : 2 + ORDERS], statistics[..., 2 + ORDERS :]
    precision = np.log(np.maximum(matches, 1e-3) / np.maximum(totals, 1)).mean(axis=-1)
    bleu: Array = 100 * np.exp(precision + np.minimum(0, 1 - reference / length))
    return bleu


def tune_weights(features: Array, statistics: Array, start: Array, seed: int) -> Array:
    """The weights whose choices have the best BLEU; never worse than `start`.

    Both arrays are sentences × hypotheses × columns. A short list is filled with its first entry.
    """
    random = np.random.default_rng(seed)
    features = features - features[:, :1]
    scales = features.std(axis=1).mean(axis=0)
    live = scales > 0
    features, size = features[..., live] / scales[live], int(live.sum())
    best_bleu, best = -1.0, start[live] * scales[live]
    for restart in range(_RESTARTS if size else 0):
        weights = best + random.normal(size=size) * np.abs(best).mean() * (restart > 0)
        bleu = _corpus_bleu(features, statistics, weights)
        for _ in range(_MOST_ROUNDS):
            before, axes = bleu, random.permutation(size)[:_MOST_AXES]
            for direction in (*np.eye(size)[axes], *random.normal(size=(_RANDOM_DIRECTIONS, size))):
                moved = (
                    weights
                    + _best_step(features @ weights, features @ direction, statistics) * direction
                )
                if (moved_bleu := _corpus_bleu(features, statistics, moved)) > bleu:
                    bleu, weights = moved_bleu, moved / np.abs(moved).sum()
            if bleu < before + 0.005:
                break
        if bleu > best_bleu:
            best_bleu, best = bleu, weights
    result = np.zeros(len(live))
    result[live] = best / scales[live]
    return result


def _corpus_bleu(features: Array, statistics: Array, weights: Array) -> float:
    chosen = (features @ weights).argmax(axis=1)
    return float(bleu_of(statistics[np.arange(len(chosen)), chosen].sum(axis=0)))


def _best_step(scores: Array, slopes: Array, statistics: Array) -> float:
    """Walks each sentence's upper envelope of lines, and finds the interval of best BLEU."""
    rows = np.arange(len(scores))
    leaders = np.where(slopes == slopes.min(axis=1, keepdims=True), scores, -np.inf).argmax(axis=1)
    total, points, changes = statistics[rows, leaders].sum(axis=0), [], []
    while len(rows):
        gains = slopes[rows] - slopes[rows, leaders, None]
        gaps = scores[rows, leaders, None] - scores[rows]
        crossings = np.divide(gaps, gains, out=np.full(gaps.shape, np.inf), where=gains > 1e-12)
        successors, point = crossings.argmin(axis=1), crossings.min(axis=1)
        goes_on = point < np.inf
        rows, leaders, successors = rows[goes_on], leaders[goes_on], successors[goes_on]
        points.append(point[goes_on])
        changes.append(statistics[rows, successors] - statistics[rows, leaders])
        leaders = successors
    order = np.argsort(edges := np.concatenate(points))
    if not len(order):
        return 0.0
    edges = np.concatenate([[edges.min() - 1], edges[order], [edges.max() + 1]])
    bleus = bleu_of(np.cumsum(np.vstack([total, np.concatenate(changes)[order]]), axis=0))
    interval = int(np.where(np.diff(edges) > 1e-9, bleus, -1).argmax())
    return float(edges[interval : interval + 2].mean())
