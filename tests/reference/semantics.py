"""Twins of the binary autoencoder with its label, and of dynamic pooling."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from pytreerae.arrays import Array

Values = Mapping[str, Array]
Phrase = tuple[Array, Array]  # a vector, and the diagonal of a matrix less the identity


def _unit(vector: Array) -> Array:
    return np.asarray(vector / np.linalg.norm(vector))


def _merge(values: Values, a: Phrase, b: Phrase) -> tuple[Phrase, float]:
    """The parent, and its loss. The composition is told by the values that there are."""
    inner = values["W_a"][0] @ (a[0] * (1 + b[1])) + values["W_b"][0] @ (b[0] * (1 + a[1]))
    if "V" in values:
        inner = inner + values["V"][0] @ ((values["U_a"][0] @ a[0]) * (values["U_b"][0] @ b[0]))
    parent = _unit(np.tanh(inner + values["W_a_bias"][0]))
    errors = (
        values[n][0] @ parent + values[f"{n}_bias"][0] - child[0]
        for n, child in (("D_a", a), ("D_b", b))
    )
    return (parent, (a[1] + b[1]) / 2), sum(float(error @ error) for error in errors) / 2


def greedy_nodes(values: Values, words: Sequence[int]) -> tuple[Array, float]:
    """The words and then the merges, each from left to right; and the mean loss of a merge."""
    matrices = values.get("L_matrices", 0 * values["L"])
    phrases = [(_unit(values["L"][word]), matrices[word]) for word in words]
    nodes, seams = [phrase[0] for phrase in phrases], list(range(len(words) - 1))
    merges, total = {}, 0.0
    while seams:
        options = [_merge(values, phrases[at], phrases[at + 1]) for at in range(len(seams))]
        at = int(np.argmin([loss for _, loss in options]))
        phrases[at : at + 2] = [options[at][0]]
        merges[seams.pop(at)], total = phrases[at][0], total + options[at][1]
    return np.array(nodes + [merges[seam] for seam in sorted(merges)]), total / max(1, len(merges))


def label_loss(values: Values, nodes: Array, label: int, sharpness: float) -> float:
    """The cross-entropy of the sentence, and the mean of that of its nodes."""
    logits = (
        np.vstack([sharpness * nodes.mean(axis=0), nodes]) @ values["C"][0].T + values["C_bias"][0]
    )
    losses = np.logaddexp.reduce(logits, axis=1) - logits[:, label]
    return float(losses[0] + losses[1:].mean())


def pooled_distances(a: Array, b: Array, size: int) -> Array:
    def runs(count: int) -> list[slice]:
        starts = [cell * count // size for cell in range(size + 1)]
        return [slice(starts[c], max(starts[c] + 1, starts[c + 1])) for c in range(size)]

    distances = np.linalg.norm(a[:, None].astype(float) - b, axis=2)
    return np.array([[distances[i, j].min() for j in runs(len(b))] for i in runs(len(a))])
