"""Classifiers that start from a semantic model: a logistic regression on its meanings, which stay
as they are. So a few examples of each label are enough."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from pytreerae.arrays import Floats, Mask
from pytreerae.formats.model_file import ModelFile
from pytreerae.nn.softmax import softmax
from pytreerae.tasks.classify import overlap, regression
from pytreerae.tasks.classify.classifier import SentenceLabeller
from pytreerae.tasks.classify.labels import UNLABELLED, LabelModel, number_labels
from pytreerae.tasks.classify.meanings import Meanings
from pytreerae.tasks.classify.pairs import PairLabeller
from pytreerae.text.tree import Tree
from pytreerae.text.words import words_of
from pytreerae.training.run import Run
from pytreerae.training.small_models import SmallModelConfig

_STRENGTH = 20.0
_OVERLAP_COUNT = overlap.PLAIN_COUNT + overlap.RUN_COUNT


class StartedLabeller(LabelModel):
    """What the classifiers of sentences and of pairs share. They differ in their features."""

    reads_trees = True
    extra_features: ClassVar[int] = 0  # beyond `width` meanings

    def __init__(self, file: ModelFile, meanings: Meanings) -> None:
        super().__init__(file)
        self._meanings = meanings
        feature_count = self.width * self._meanings.config.meaning_size + self.extra_features
        unweighted = file.settings.get("unweighted_features", 0)  # the last so many
        shape = (feature_count - unweighted + 1, len(self.labels))
        self._weights = file.tensor("regression", np.float32, shape)

    @classmethod
    def start(
        cls,
        meanings: Meanings,
        *,
        rows: list[Any],
        label_texts: list[str],
        config: SmallModelConfig,
        run: Run,
    ) -> ModelFile:
        """Fits the regression.

        Args:
            meanings: The semantic model's, which the new file holds too.
            rows: Trees, or pairs of them.
            label_texts: One for each row, or a blank.
            config: Is only recorded.
            run: Is told the labels.

        Returns:
            The classifier's file.
        """
        features, is_usable = cls._features(meanings, rows)
        names, labels = number_labels(label_texts, is_usable, run)
        is_labelled = labels != UNLABELLED
        weights = regression.fit_regression(features[is_labelled], labels[is_labelled], _STRENGTH)
        file = cls.file(config, [], names, labels, {"regression": weights})
        meanings.put_in(file)
        return file

    def probabilities(self, rows: list[Any], states: object) -> Floats:
        features, is_usable = self._features(self._meanings, rows)
        weights, biases = self._weights[:-1], self._weights[-1]
        logits = np.einsum("ij,jk->ik", features[:, : len(weights)], weights) + biases
        return softmax(logits) * is_usable[:, None]

    @staticmethod
    def _features(meanings: Meanings, rows: Sequence[Any]) -> tuple[Floats, Mask]:
        """The features of each row, and whether it is not blank."""
        raise NotImplementedError


class StartedSentenceLabeller(StartedLabeller):
    """The features are the meaning itself."""

    kind = SentenceLabeller.kind
    config_type = SentenceLabeller.config_type
    width = 1

    @staticmethod
    def _features(meanings: Meanings, rows: Sequence[Tree]) -> tuple[Floats, Mask]:
        return meanings.of_trees(rows)


class StartedPairLabeller(StartedLabeller):
    """The features are how two meanings differ and agree, and how the words overlap."""

    kind = PairLabeller.kind
    config_type = PairLabeller.config_type
    width = 2
    extra_features = 3 + _OVERLAP_COUNT

    @staticmethod
    def _features(meanings: Meanings, rows: Sequence[Any]) -> tuple[Floats, Mask]:
        a, has_a = meanings.of_trees([row[0] for row in rows])
        b, has_b = meanings.of_trees([row[1] for row in rows])
        is_usable = has_a & has_b
        part_starts = [0, meanings.config.bag_size, meanings.config.meaning_size - 1]
        distances = np.sqrt(np.add.reduceat(np.square(a - b), part_starts, axis=1))
        overlaps = np.zeros((len(rows), _OVERLAP_COUNT), np.float32)
        for row in np.flatnonzero(is_usable).tolist():
            sides = words_of(rows[row])
            overlaps[row] = overlap.plain_features(*sides) + overlap.shared_runs(*sides)
        return np.hstack([np.abs(a - b) / 4, a * b, 4 * distances, overlaps]), is_usable


# What these kinds become when they start from a semantic model. A tagger of acts stays as it is.
STARTED_TYPES: dict[type[LabelModel], type[StartedLabeller]] = {
    SentenceLabeller: StartedSentenceLabeller,
    PairLabeller: StartedPairLabeller,
}
