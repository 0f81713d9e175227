"""What the dense part learns from: this rank's texts and their vectors, kept on disk."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Longs
from pytreerae.models.distilled.dense import Batch, batch_of
from pytreerae.models.distilled.features import Features, Reader, Types
from pytreerae.text.corpus import Columns
from pytreerae.text.sequences import Sequences
from pytreerae.text.spill import Spill, SpilledVectors

_TOKEN = np.dtype([("key", np.int32), ("step", np.int32), ("relation", np.int32)])
_HASHED_TOKENS = 1 << 18


class LessonBatch(NamedTuple):
    """Some texts as the equations read them, and their targets."""

    batch: Batch
    targets: Array


class Lessons:
    """The features of some texts, and the vector that each should get.

    Args:
        reader: What makes the features.
        parts: The texts' trees.
        targets: A row of unit length for each text.
    """

    def __init__(
        self, reader: Reader, parts: Iterable[Columns], targets: SpilledVectors | Array
    ) -> None:
        self._pieces = reader.pieces
        self._targets = targets
        self._tokens = Spill(_TOKEN)
        for features in map(reader.read, parts):
            tokens = np.empty(len(features.steps), _TOKEN)
            tokens["key"] = features.keys.ids
            tokens["step"] = features.steps
            tokens["relation"] = features.relations
            self._tokens.append(tokens, features.keys.lengths)

    @property
    def lengths(self) -> Longs:
        """The tokens in each text."""
        return self._tokens.lengths

    def batch(self, rows: Longs) -> LessonBatch:
        """Of some texts. The dense part reads no negations, so none is marked."""
        tokens, offsets = self._tokens.take(rows)
        features = Features(
            keys=Sequences(tokens["key"].copy(), offsets),
            steps=tokens["step"].copy(),
            relations=tokens["relation"].copy(),
            negates=np.zeros(len(tokens), bool),
        )
        types = Types.of(features.keys, self._pieces)
        return LessonBatch(batch_of(features, types), self._targets[rows])

    def hashes(self) -> tuple[Array, Array]:
        """Of each text's features, and of each one's target."""
        of_texts = np.zeros(len(self._tokens), np.uint32)
        of_targets = np.zeros(len(self._tokens), np.uint32)
        for rows in self._tokens.in_turn(_HASHED_TOKENS):
            tokens, offsets = self._tokens.take(rows)
            of_texts[rows] = [zlib.crc32(text.data) for text in np.split(tokens, offsets[1:-1])]
            of_targets[rows] = [zlib.crc32(target.data) for target in self._targets[rows]]
        return of_texts, of_targets
