"""Sentences as runs of token ids."""

from __future__ import annotations

import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Array, Ints, Longs, offsets_of, ranges

END = 0  # ends a sentence, and stands for whatever lies before or after one


@dataclass(frozen=True)
class Sequences:
    ids: Ints
    offsets: Longs  # sentence s has ids [offsets[s], offsets[s + 1])

    @staticmethod
    def of(sentences: Iterable[Sequence[int]]) -> Sequences:
        ids, offsets = array.array("i"), array.array("q", [0])
        for sentence in sentences:
            ids.extend(sentence)
            offsets.append(len(ids))
        return Sequences(np.frombuffer(ids, np.int32), np.frombuffer(offsets, np.int64))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Longs:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Longs:
        """The sentence of each token."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def positions(self) -> Longs:
        """The place of each token in its sentence."""
        return ranges(np.zeros(len(self), np.int64), self.lengths)

    def take(self, sentences: Array) -> Sequences:
        starts = self.offsets[sentences]
        lengths = self.offsets[sentences + 1] - starts
        return Sequences(self.ids[ranges(starts, lengths)], offsets_of(lengths))

    def padded(self, before: int | Array, after: int | Array) -> Sequences:
        """With END tokens around each sentence."""
        offsets = offsets_of(self.lengths + before + after)
        ids = np.full(offsets[-1], END, np.int32)
        ids[ranges(offsets[:-1] + before, self.lengths)] = self.ids
        return Sequences(ids, offsets)
