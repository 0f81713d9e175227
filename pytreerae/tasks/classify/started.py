"""Classifiers that start from a semantic model: a logistic regression on its meanings, which stay
as they are. So a few examples of each label are enough."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from pytreerae.arrays import Floats, Mask
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.meaning import network
from pytreerae.nn.softmax import softmax
from pytreerae.tasks.classify import overlap, regression
from pytreerae.tasks.classify.classifier import SentenceLabeller
from pytreerae.tasks.classify.labels import UNLABELLED, LabelModel, number_labels
from pytreerae.tasks.classify.pairs import PairLabeller
from pytreerae.text.corpus import columns_of
from pytreerae.text.tree import Tree
from pytreerae.text.words import words_of
from pytreerae.training.run import Run

_STRENGTH = 20.0


class StartedLabeller(LabelModel):
    reads_trees = True
    extra_features: ClassVar[int] = 0  # beyond `width` meanings

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        self._meaning = network.MeaningNetwork.get(file.needed_part(network.KIND))
        rows = self.width * self._meaning.config.meaning_size + self.extra_features + 1
        self._weights = file.tensor("regression", np.float32, (rows, len(self.labels)))

    @classmethod
    def start(
        cls, meaning: ModelFile, rows: list[Any], label_texts: list[str], config: Any, run: Run
    ) -> ModelFile:
        features, usable = cls.features(network.MeaningNetwork.get(meaning), rows)
        names, labels = number_labels(label_texts, usable, run)
        known = labels != UNLABELLED
        weights = regression.fit_regression(features[known], labels[known], _STRENGTH)
        file = cls.file(config, [], names, labels, {"regression": weights})
        file.put_part(network.KIND, meaning)
        return file

    @staticmethod
    def features(meaning: network.MeaningNetwork, rows: Sequence[Any]) -> tuple[Floats, Mask]:
        """And whether each row is not blank."""
        raise NotImplementedError

    def probabilities(self, rows: list[Any], states: object) -> Floats:
        features, usable = self.features(self._meaning, rows)
        logits = np.einsum("ij,jk->ik", features, self._weights[:-1]) + self._weights[-1]
        return softmax(logits) * usable[:, None]


class StartedSentenceLabeller(StartedLabeller):
    kind, config_type, width = SentenceLabeller.kind, SentenceLabeller.config_type, 1

    @staticmethod
    def features(meaning: network.MeaningNetwork, rows: Sequence[Tree]) -> tuple[Floats, Mask]:
        meaning.check_relations(trees := columns_of(rows))
        return meaning.encode(trees), trees.lengths > 0


class StartedPairLabeller(StartedLabeller):
    """Of the two meanings: how they differ and agree, number by number and part by part."""

    kind, config_type, width = PairLabeller.kind, PairLabeller.config_type, 2
    extra_features = 3 + overlap.PLAIN_COUNT

    @staticmethod
    def features(meaning: network.MeaningNetwork, rows: Sequence[Any]) -> tuple[Floats, Mask]:
        sides = [[row[side] for row in rows] for side in (0, 1)]
        (a, has_a), (b, has_b) = (StartedSentenceLabeller.features(meaning, side) for side in sides)
        bounds = [0, meaning.config.bag_size, meaning.config.meaning_size - 1]
        distances = np.sqrt(np.add.reduceat(np.square(a - b), bounds, axis=1))
        plain, usable = np.zeros((len(a), overlap.PLAIN_COUNT), np.float32), has_a & has_b
        for row in np.flatnonzero(usable).tolist():
            plain[row] = overlap.plain_features(*words_of(rows[row]))
        return np.hstack([np.abs(a - b) / 4, a * b, 4 * distances, plain]), usable
