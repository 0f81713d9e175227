"""A sentence's meaning as a weighted sum over its words, which no reordering can move."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Array, Floats, unit_rows
from pytreerae.lazy import cached_property
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.text.sequences import Sequences
from pytreerae.text.vocabulary import UNKNOWN_ID, Vocabulary

# A word this frequent counts half (Arora, Liang and Ma 2017).
_HALF_WEIGHT_FREQUENCY = 1e-3
_SURPRISAL_POWER = 1.5


def unit_sums(tape: Tape, x: Value, offsets: Array, weights: Array) -> Floats:
    """The weighted sum of each run of rows, at unit length, or zeros."""
    return unit_rows(tape.mix(Mixture.summing(offsets, weights), x).unpadded)


class Meaning:
    """Rare words count most, by either measure. Stored models were fitted to one or the other."""

    def __init__(self, vocabulary: Vocabulary, table: Floats) -> None:
        self.vocabulary, self.table = vocabulary, table

    @cached_property
    def weights(self) -> Floats:
        """Smooth inverse frequencies."""
        frequencies = self.vocabulary._counts / max(1, self.vocabulary._counts.sum())
        return np.asarray(1 / (1 + frequencies / _HALF_WEIGHT_FREQUENCY), np.float32)

    @cached_property
    def surprisal_weights(self) -> Floats:
        counts = self.vocabulary._counts + 1.0
        counts[UNKNOWN_ID] = 1
        surprisals = np.log(counts.sum() / counts)
        excess = np.maximum(surprisals - surprisals.min() * 0.7, 1e-3)
        return np.asarray(excess**_SURPRISAL_POWER, np.float32)

    def vectors(self, sentences: Sequences) -> Floats:
        tape = Tape(Workspace())
        x = tape.read(self.table, sentences.ids)
        return unit_sums(tape, x, sentences.offsets, self.weights[sentences.ids])
