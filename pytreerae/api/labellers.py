"""The public face of the models that give labels: to sentences, to pairs, and to turns."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from pytreerae.api.saved import Saved
from pytreerae.arrays import Floats
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.vectors import WordVectors, read_vectors
from pytreerae.nn.words import Text, Vectors, listed
from pytreerae.tasks.classify import acts, classifier, pairs
from pytreerae.tasks.classify.config import ActsConfig, ClassifierConfig, PairsConfig, make_config
from pytreerae.tasks.classify.labels import Label, label_texts
from pytreerae.tasks.classify.scoring import Accuracy, accuracy_of, folds_of
from pytreerae.threads import use_threads
from pytreerae.training.run import Run, start_run

_Row = TypeVar("_Row")
_Self = TypeVar("_Self", bound="Labeller[Any]")


class Labeller(Saved, Generic[_Row]):
    """Labels are strings; numbers are read as their text. A blank row gets a blank label."""

    _model: classifier.SentenceLabeller | pairs.PairLabeller | acts.ActLabeller

    @classmethod
    def train(
        cls: type[_Self],
        rows: Iterable[Any],
        labels: Iterable[Label],
        *,
        vectors: Vectors = None,
        threads: int | None = None,
        progress: bool = False,
        **settings: Any,
    ) -> _Self:
        """A row whose label is None or blank still trains what needs no label.

        docs/classifiers.md lists the settings.
        """
        every = listed(rows)
        with start_run(progress, threads) as run:
            return cls(cls._train(every, label_texts(labels, len(every)), vectors, settings, run))

    @property
    def labels(self) -> list[str]:
        """In the order of the columns of `probabilities`."""
        return list(self._model.labels)

    def probabilities(self, rows: Iterable[_Row], *, threads: int | None = None) -> Floats:
        """A row for each row, and a column for each label."""
        return Pass(self, threads).label(listed(rows))[1]

    def predict(self, rows: Iterable[_Row], *, threads: int | None = None) -> list[str]:
        return Pass(self, threads).label(listed(rows))[0]

    def evaluate(
        self, rows: Iterable[_Row], labels: Iterable[Label], *, threads: int | None = None
    ) -> Accuracy:
        predicted = self.predict(rows, threads=threads)
        return accuracy_of(zip(predicted, label_texts(labels, len(predicted)), strict=True))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.labels)} labels>"

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"labels": self.labels}, dataclasses.asdict(self._model.config)

    @staticmethod
    def _train(
        rows: list[Any], labels: list[str], vectors: Vectors, settings: dict[str, Any], run: Run
    ) -> ModelFile:
        raise NotImplementedError

    def _probabilities(self, rows: list[Any], states: dict[Hashable, acts.State]) -> Floats:
        raise NotImplementedError


class Pass:
    """Labelling a stream of rows, a part at a time. A conversation may run on into the next."""

    def __init__(self, labeller: Labeller[Any], threads: int | None) -> None:
        self._labeller, self._threads = labeller, threads
        self._states: dict[Hashable, acts.State] = {}

    def label(self, rows: list[Any]) -> tuple[list[str], Floats]:
        """The likeliest label of each row, and the probabilities of all."""
        with use_threads(self._threads):
            found = self._labeller._probabilities(rows, self._states)
        names = self._labeller.labels
        return [names[row.argmax()] if row.any() else "" for row in found], found


class Classifier(Labeller[Text]):
    """Labels sentences. A row is a string, or for `encoder="tree"`, a `Tree`."""

    _model: classifier.SentenceLabeller

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self._model = classifier.SentenceLabeller(_file)

    @classmethod
    def cross_validate(
        cls,
        rows: Iterable[Text],
        labels: Iterable[Label],
        folds: int = 10,
        *,
        vectors: Vectors = None,
        **options: Any,
    ) -> Accuracy:
        """Trains without each fold in turn, and scores it. `options` are those of `train`."""
        every = listed(rows)
        true = label_texts(labels, len(every))
        fold_of = folds_of(true, folds, options.get("seed") or 0)
        predicted = np.full(len(true), "", object)
        if vectors is not None and not isinstance(vectors, WordVectors):
            vectors = read_vectors(vectors)
        for fold in range(folds):
            rest = np.flatnonzero(fold_of != fold).tolist()
            held = np.flatnonzero(fold_of == fold).tolist()
            model = cls.train(
                [every[i] for i in rest], [true[i] for i in rest], vectors=vectors, **options
            )
            predicted[held] = model.predict(
                [every[i] for i in held], threads=options.get("threads")
            )
        return accuracy_of(zip(predicted.tolist(), true, strict=True))

    @staticmethod
    def _train(
        rows: list[Any], labels: list[str], vectors: Vectors, settings: dict[str, Any], run: Run
    ) -> ModelFile:
        return classifier.train_classifier(
            rows, labels, vectors, make_config(ClassifierConfig, settings), run
        )

    def _probabilities(self, rows: list[Text], states: object) -> Floats:
        return self._model.probabilities(rows)


class PairClassifier(Labeller[pairs.Pair]):
    """Labels pairs of sentences, as paraphrases or not. A row is two strings, in either order."""

    _model: pairs.PairLabeller

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self._model = pairs.PairLabeller(_file)

    @staticmethod
    def _train(
        rows: list[Any], labels: list[str], vectors: Vectors, settings: dict[str, Any], run: Run
    ) -> ModelFile:
        return pairs.train_pairs(rows, labels, vectors, make_config(PairsConfig, settings), run)

    def _probabilities(self, rows: list[pairs.Pair], states: object) -> Floats:
        return self._model.probabilities(rows)


class ActTagger(Labeller[Sequence[Any]]):
    """Tags dialogue acts. A row is `(conversation, speaker, text)`, in spoken order."""

    _model: acts.ActLabeller

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self._model = acts.ActLabeller(_file)

    def conversation(self) -> Conversation:
        """A new one, to tag a turn at a time."""
        return Conversation(self)

    @staticmethod
    def _train(
        rows: list[Any], labels: list[str], vectors: Vectors, settings: dict[str, Any], run: Run
    ) -> ModelFile:
        return acts.train_acts(
            _turns(rows), labels, vectors, make_config(ActsConfig, settings), run
        )

    def _probabilities(
        self, rows: list[Sequence[Any]], states: dict[Hashable, acts.State]
    ) -> Floats:
        return self._model.probabilities(_turns(rows), states)


class Conversation:
    """One conversation as it goes on. `probabilities` holds those of the last turn, by act."""

    def __init__(self, _tagger: ActTagger) -> None:
        self._labels, self._pass = _tagger.labels, Pass(_tagger, threads=1)
        self.probabilities: dict[str, float] = {}

    def tag(self, speaker: Hashable, text: Text) -> str:
        """The act of the next turn."""
        (act,), (found,) = self._pass.label([(None, speaker, text)])
        self.probabilities = dict(zip(self._labels, found.tolist(), strict=True))
        return act


def _turns(rows: list[Sequence[Any]]) -> list[acts.Turn]:
    if any(isinstance(row, str) or len(row) != 3 for row in rows):
        raise TypeError("expected rows of (conversation, speaker, text)")
    return [acts.Turn(*row) for row in rows]
