"""The distilled network as an `Encoder`, fast or precise."""

from __future__ import annotations

import copy
from collections.abc import Callable

import numpy as np

from pytreerae.arrays import Floats, unit_rows
from pytreerae.errors import UsageError
from pytreerae.lazy import cached_property
from pytreerae.models.distilled.network import DistilledNetwork
from pytreerae.models.distilled.teacher import Teacher
from pytreerae.models.protocols import Part
from pytreerae.text.normalise import Normaliser
from pytreerae.text.sentences import Sentences, texts_of

OpenTeacher = Callable[[str], Teacher]


class DistilledEncoder:
    """Gives unit vectors of the normalised text. A long line's is the mean of its passages'.

    Args:
        network: The weights.
        open_teacher: Opens a teacher by its name, when it is first needed.
    """

    reads_trees = True

    def __init__(self, network: DistilledNetwork, open_teacher: OpenTeacher) -> None:
        self.network = network
        self.normaliser = Normaliser()
        self.parts = (
            Part("dense", network.config.dense_size),
            Part("lexical", network.config.lexical_size),
            Part("structure", network.config.structure_size),
            Part("polarity", 1),
        )
        self._open_teacher = open_teacher
        self._is_precise = False

    @cached_property
    def teacher(self) -> Teacher:
        """The one that taught it.

        Raises:
            UsageError: That was a function, or its name now stands for another model.
            InputError: It cannot be found or downloaded.
        """
        name = self.network.teacher_name
        if name is None:
            raise UsageError("this model's teacher was a Python function, which no file can hold")
        teacher = self._open_teacher(name)
        if not teacher.matches(self.network.fingerprint):
            raise UsageError(f"{name} is no longer the encoder that taught this model")
        return teacher

    def precisely(self) -> DistilledEncoder:
        """The same, but that the teacher computes the dense part. Raises as `teacher` does."""
        precise = copy.copy(self)
        precise.teacher = self.teacher
        precise._is_precise = True
        return precise

    def encode(self, sentences: Sentences) -> Floats:
        """A row for each sentence, and zeros for a blank one."""
        passages = sentences.respelled(self.normaliser)
        trees = passages.trees.single_spaced()
        self.network.check_relations(trees)
        parts = self.network.parts(trees, has_dense=not self._is_precise)
        if self._is_precise and len(trees.heads):
            rows = np.flatnonzero(trees.lengths)
            parts[rows, : self.teacher.size] = self.teacher(texts_of(trees.take(rows)))
        vectors = passages.pooled(self.network.joined(parts))
        if sentences.is_long.any():
            vectors[sentences.is_long] = unit_rows(vectors[sentences.is_long])
        return vectors
