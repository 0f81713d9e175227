"""Twins of the native operators. Their backward passes are checked by finite differences."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import NONE, Array


def top_k(queries: Array, table: Array, biases: Array | None, k: int) -> tuple[Array, Array]:
    scores = queries.astype(np.float64) @ table.T + (0 if biases is None else biases)
    ids = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    return ids, np.take_along_axis(scores, ids, axis=1)


def weigh_shortlist(
    query: Array, table: Array, biases: Array, ids: Array, unsearched_mass: float, is_open: bool
) -> tuple[Array, int, bool]:
    scores = table[ids].astype(np.float64) @ query + biases[ids]
    half = len(query) / 2
    root = np.hypot(half, np.linalg.norm(query))
    rest = unsearched_mass + root - half - half * np.log((half + root) / (2 * half))
    logits = np.append(scores, rest if is_open else -np.inf)
    weights = np.exp(logits - np.logaddexp.reduce(logits))
    mean = weights @ np.vstack([table[ids], query / (half + root)])
    return mean, int(ids[scores.argmax()]), bool(rest > scores.max())


def orthonormalised(matrix: Array) -> Array:
    if matrix.shape[0] < matrix.shape[1]:
        return orthonormalised(matrix.T).T
    q, r = np.linalg.qr(matrix.astype(np.float64))
    signed: Array = q * np.sign(np.diag(r))
    return signed


def whitened(vectors: Array) -> Array:
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(vectors))
    variances += 1e-6 * variances.mean()
    result: Array = centred @ (axes / np.sqrt(variances)) @ axes.T
    return result


def normalised(x: Array) -> Array:
    unit: Array = x / np.linalg.norm(x, axis=1, keepdims=True)
    return unit


def log_softmax(logits: Array) -> Array:
    result: Array = logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)
    return result


def squared_distance(y: Array, x: Array, weights: Array) -> float:
    return float(weights @ np.square(y - x).sum(axis=1))


def bit_cross_entropy(logits: Array, bits: Array, weights: Array) -> float:
    return float(weights @ (np.logaddexp(0, logits) - bits * logits).sum(axis=1))


def sampled_softmax(
    y: Array, x: Array, negatives: Array, is_own: Array, weights: Array, sharpness: float
) -> float:
    """`is_own[i, j]` says that negative j is row i's own word."""
    logits = np.column_stack([(y * x).sum(axis=1), np.where(is_own, -np.inf, y @ negatives.T)])
    return float(-weights @ log_softmax(sharpness * logits)[:, 0])


def mix(
    x: Array, filters: Array, starts: Array, sources: Array, weights: Array, taps: Array
) -> Array:
    terms = weights[:, None] * filters[taps] * x[sources]
    return np.array([run.sum(axis=0) for run in np.split(terms, starts[1:-1])])


def attend(
    queries: Array, keys: Array, values: Array, query_starts: Array, key_starts: Array, scale: float
) -> Array:
    sentences = zip(
        np.split(queries, query_starts[1:-1]),
        np.split(keys, key_starts[1:-1]),
        np.split(values, key_starts[1:-1]),
        strict=True,
    )
    return np.vstack([np.exp(log_softmax(scale * q @ k.T)) @ v for q, k, v in sentences])


def class_logits(x: Array, matrices: Array, biases: Array, classes: Array) -> Array:
    logits: Array = np.einsum("noi,ni->no", matrices[classes], x) + biases[classes]
    return logits


class Links(NamedTuple):
    """A forest, in which each node follows its head and its sibling."""

    heads: Array
    matrices: Array
    siblings: Array
    sibling_matrices: Array


def synthesize(a: Array, relations: Array, links: Links) -> Array:
    h = a.copy()
    for node in reversed(range(len(h))):
        h[node] = np.tanh(h[node])
        if links.heads[node] != NONE:
            h[links.heads[node]] += relations[links.matrices[node]] @ h[node]
    return h


def recur(a: Array, relations: Array, links: Links) -> Array:
    h = a.copy()
    for node, head in enumerate(links.heads):
        h[node] = np.tanh(a[node] + (head != NONE) * relations[links.matrices[node]] @ h[head])
    return h


def lstm(a: Array, relations: Array, links: Links) -> Array:
    """Rows of zeros at the end stand for the heads of roots."""
    c, h = np.zeros((2, len(a) + 1, relations.shape[2]))
    for node, head in enumerate(links.heads):
        i, g, o = np.split(a[node] + relations[links.matrices[node]] @ h[head], 3)
        i, o = 1 / (1 + np.exp(-i)), 1 / (1 + np.exp(-o))
        c[node] = (1 - i) * c[head] + i * np.tanh(g)
        h[node] = o * np.tanh(c[node])
    return h[:-1]


def arc_scores(dependents: Array, heads: Array, distances: Array) -> Array:
    """Of one sentence, by dependent and head."""
    reach, words = distances.shape[1] // 2, np.arange(len(heads))
    columns = reach + (words - words[:, None]).clip(-reach, reach)
    return dependents @ heads.T + np.take_along_axis(distances, columns, axis=1)


def arc_losses(
    dependents: Array, heads: Array, distances: Array, starts: Array, gold: Array
) -> Array:
    losses = []
    for start, end in itertools.pairwise(starts):
        scores = arc_scores(dependents[start:end], heads[start:end], distances[start:end])
        chosen = scores[np.arange(end - start), gold[start:end] - start]
        losses.append(np.log(np.exp(scores).sum(axis=1)) - chosen)
    return np.concatenate(losses)


def is_tree(heads: Sequence[int]) -> bool:
    """With one root, which is its own head."""
    tops = set()
    for word in range(len(heads)):
        for _ in heads:
            word = heads[word]
        tops.add(word if heads[word] == word else NONE)
    return len(tops) == 1 and NONE not in tops


def best_tree(scores: Array) -> list[int]:
    """By trying every choice of heads."""
    words = range(len(scores))
    trees = filter(is_tree, itertools.product(words, repeat=len(scores)))
    return list(max(trees, key=lambda heads: scores[words, heads].sum()))


def decompose(tops: Array, relations: Array, siblings: Array, bias: Array, links: Links) -> Array:
    u = np.zeros((len(links.heads), tops.shape[1]))
    u[links.heads == NONE] = tops
    for node, (head, matrix, sibling, link) in enumerate(zip(*links, strict=True)):
        if head != NONE:
            beside = (sibling != NONE) * siblings[link] @ u[sibling]
            u[node] = np.tanh(relations[matrix] @ u[head] + beside + bias[0])
    return u


def adagrad(
    values: Array, squares: Array, gradient: Array, rate: float, epsilon: float, decay: float = 1
) -> tuple[Array, Array]:
    """In the precision of its arguments."""
    squares = decay * squares + np.square(gradient)
    return values - rate * gradient / np.sqrt(squares + epsilon), squares


def transform_matrix(places: Array, factors: Array, outputs: int) -> Array:
    matrix = np.zeros((outputs, len(places)))
    matrix[places, np.arange(len(places))] = factors
    hadamard = np.ones((1, 1))
    while 2 * len(hadamard) <= min(outputs, 128):
        hadamard = np.kron([[1, 1], [1, -1]], hadamard) / np.sqrt(2)
    size = len(hadamard)
    for start in range(0, outputs - size + 1, size):
        matrix[start : start + size] = hadamard @ matrix[start : start + size]
    if outputs % size:
        rudin_shapiro = [(-1) ** (i & i >> 1).bit_count() for i in range(size)]
        matrix[-size:] = (hadamard * rudin_shapiro) @ matrix[-size:]
    return matrix


def cosines(queries: Array, table: Array) -> Array:
    """Of each query with each row. Zeros give minus infinity."""
    queries = queries.astype(np.float64)
    table = table.astype(np.float64)
    lengths = np.outer(np.linalg.norm(queries, axis=1), np.linalg.norm(table, axis=1))
    undefined = np.full(lengths.shape, -np.inf)
    return np.divide(queries @ table.T, lengths, out=undefined, where=lengths > 0)
