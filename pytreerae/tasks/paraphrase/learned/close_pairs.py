"""Finding, among sentences about one thing, the pairs that say the same."""

from __future__ import annotations

import itertools

import numpy as np

from pytreerae.arrays import Array, Floats, Longs, ranges
from pytreerae.nn.meaning import Meaning
from pytreerae.text.sequences import Sequences

_LONGEST = 60
_CHUNK = 1024


def aligned_pairs(files: int, lines: int) -> Longs:
    """Each two sentences of one line, for files laid end to end."""
    starts = np.array(list(itertools.combinations(range(files), 2)), np.int64).reshape(-1, 1, 2)
    return np.asarray((starts * lines + np.arange(lines)[:, None]).reshape(-1, 2))


def closeness(meaning: Meaning, sentences: Sequences, pairs: Longs) -> Floats:
    """From 0 to 1: how well the words of either sentence are matched in the other, at worst.

    Rare words weigh most. A pair with an empty or very long sentence gets 0.
    """
    lengths, result = sentences.lengths[pairs], np.zeros(len(pairs), np.float32)
    usable = np.flatnonzero((lengths.min(axis=1) > 0) & (lengths.max(axis=1) <= _LONGEST))
    usable = usable[np.argsort(lengths[usable] @ [_LONGEST, 1], kind="stable")]
    for start in range(0, len(usable), _CHUNK):
        chunk = usable[start : start + _CHUNK]
        (a, a_weights), (b, b_weights) = (
            _padded(meaning, sentences.take(side)) for side in pairs[chunk].T
        )
        cosines = np.maximum(a @ b.transpose(0, 2, 1), 0)
        result[chunk] = np.minimum(
            (cosines.max(axis=2) * a_weights).sum(axis=1),
            (cosines.max(axis=1) * b_weights).sum(axis=1),
        )
    return result


def _padded(meaning: Meaning, sentences: Sequences) -> tuple[Array, Array]:
    """Each sentence's word vectors and their shares of its weight, with zeros after its end."""
    width = int(sentences.lengths.max())
    cells = ranges(np.arange(len(sentences)) * width, sentences.lengths)
    vectors = np.zeros((len(sentences) * width, meaning.table.shape[1]), np.float32)
    weights = np.zeros((len(sentences), width), np.float32)
    vectors[cells] = meaning.table[sentences.ids]
    weights.flat[cells] = meaning.weights[sentences.ids]
    return vectors.reshape(len(sentences), width, -1), weights / weights.sum(axis=1, keepdims=True)
