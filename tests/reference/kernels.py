"""Twins of the word searches and the factorisations."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Array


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
