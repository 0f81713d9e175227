"""A sentence vector for meaning, which no reordering of the words can move."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Array, Floats
from pytreerae.lazy import cached_property
from pytreerae.text.sequences import Sequences
from pytreerae.text.vocabulary import Vocabulary

# A word this frequent counts half (Arora, Liang and Ma 2017).
_HALF_WEIGHT_FREQUENCY = 1e-3


class Meaning:
    def __init__(self, vocabulary: Vocabulary, table: Floats) -> None:
        self.vocabulary, self.table = vocabulary, table

    @cached_property
    def weights(self) -> Floats:
        frequencies = self.vocabulary._counts / max(1, self.vocabulary._counts.sum())
        return np.asarray(1 / (1 + frequencies / _HALF_WEIGHT_FREQUENCY), np.float32)

    def vectors(self, sentences: Sequences) -> Floats:
        """The weighted sum of each sentence's word vectors, at unit length, or zeros."""
        sums = np.zeros((len(sentences), self.table.shape[1]), np.float32)
        filled = sentences.lengths > 0
        if filled.any():
            rows = self.table[sentences.ids] * self.weights[sentences.ids, None]
            sums[filled] = np.add.reduceat(rows, sentences.offsets[:-1][filled])
        return unit_rows(sums)


def unit_rows(rows: Array) -> Floats:
    """Rows of zeros stay as they are."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.maximum(lengths, 1e-30), np.float32)
