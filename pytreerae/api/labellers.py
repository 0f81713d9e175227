"""The public face of the models that give labels: to sentences, to pairs, and to turns."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from pytreerae.api.parser import Parser, text_parser_of
from pytreerae.api.saved import Saved, file_of, parser_in, running
from pytreerae.api.tree_rae import TreeRAE, semantic_engine_of
from pytreerae.arrays import Floats, in_lists
from pytreerae.errors import UsageError, argument
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.formats.vectors import WordVectors, read_vectors
from pytreerae.models.meaning import network as meaning
from pytreerae.nn.word_tables import Vectors
from pytreerae.tasks.classify import acts, classifier, pairs, started
from pytreerae.tasks.classify.labels import Label, LabelModel, label_texts
from pytreerae.tasks.classify.scoring import Accuracy, accuracy_of, folds_of
from pytreerae.tasks.parse.parser import TextParser, carrying
from pytreerae.tasks.parse.reading import read_trees
from pytreerae.text.counted_warnings import counting_warnings
from pytreerae.text.words import Text, listed
from pytreerae.threads import use_threads
from pytreerae.training.run import RunOptions

_Row = TypeVar("_Row")
_Self = TypeVar("_Self", bound="Labeller[Any]")


class Labeller(Saved, Generic[_Row]):
    """Labels are strings; numbers are read as their text. A blank row gets a blank label."""

    _type: ClassVar[type[LabelModel]]
    _started_type: ClassVar[type[started.StartedLabeller] | None] = None

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        kind = (meaning.KIND in _file.settings and self._started_type) or self._type
        self._model = kind(_file)

    @classmethod
    def train(
        cls: type[_Self],
        rows: Iterable[Any],
        labels: Iterable[Label],
        *,
        vectors: Vectors = None,
        parser: Parser | PathLike | None = None,
        init: TreeRAE | None = None,
        **options: Any,
    ) -> _Self:
        """A row whose label is None or blank still trains what needs no label.

        `init` is a semantic model to start from, which makes the most of few examples.
        `pytreerae settings` lists the settings. docs/training.md and docs/clusters.md explain the
        options from `checkpoint` to `exchange_bits`.
        """
        every = listed(rows, cls._type.width)
        run_options, settings = RunOptions.split(options)
        if init is not None:
            cls._check_start(init, vectors, settings)
        with running(init, threads=run_options.threads), run_options.start() as run:
            config = cls._type.config_type.of(settings)
            text_parser = text_parser_of(parser) or parser_in(init)
            if reads_trees({**settings, "init": init}):
                every = _parsed(every, cls._type.width, text_parser)
            elif text_parser:
                raise UsageError("only a classifier with the tree encoder reads with a parser")
            texts, every = map(run.group.interleave, (label_texts(labels, len(every)), every))
            if init and cls._started_type:
                file = cls._started_type.start(
                    file_of(init).needed_part(meaning.KIND), every, texts, config, run
                )
            else:
                file = cls._type.train(every, texts, vectors, config, run)
            return cls(carrying(file, text_parser))

    @classmethod
    def _check_start(cls, init: TreeRAE, vectors: Vectors, settings: dict[str, Any]) -> None:
        if not isinstance(init, TreeRAE):
            raise TypeError(f"init must be a TreeRAE, not {type(init).__name__}")
        semantic_engine_of(init, argument("init"))
        if cls._started_type is None:
            raise UsageError(f"a {cls.__name__} cannot start from a model")
        given = [
            name for name, value in (settings | {"vectors": vectors}).items() if value is not None
        ]
        for name in (name for name in given if name != "seed"):
            raise UsageError(f"{name} does not apply to a classifier that starts from a model")

    @property
    def labels(self) -> list[str]:
        """In the order of the columns of `probabilities`."""
        return list(self._model.labels)

    def probabilities(self, rows: Iterable[_Row], *, threads: int | None = None) -> Floats:
        """A row for each row, and a column for each label."""
        return Pass(self, threads).label(listed(rows, self._type.width))[1]

    def predict(self, rows: Iterable[_Row], *, threads: int | None = None) -> list[str]:
        return Pass(self, threads).label(listed(rows, self._type.width))[0]

    def evaluate(
        self, rows: Iterable[_Row], labels: Iterable[Label], *, threads: int | None = None
    ) -> Accuracy:
        predicted = self.predict(rows, threads=threads)
        true = label_texts(labels, len(predicted), self.labels)
        return accuracy_of(zip(predicted, true, strict=True))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.labels)} labels>"

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        if isinstance(self._model, started.StartedLabeller):
            return {"labels": self.labels, "started_from": "a semantic model"}, {}
        return {"labels": self.labels}, dataclasses.asdict(self._model.config)


class Pass:
    """Labelling a stream of rows, a part at a time. A conversation may run on into the next."""

    def __init__(self, labeller: Labeller[Any], threads: int | None) -> None:
        self._labeller, self._threads = labeller, threads
        self._states: dict[Hashable, acts.State] = {}

    @property
    def reads_trees(self) -> bool:
        """Whether the model reads its texts as trees."""
        return self._labeller._model.reads_trees

    def label(self, rows: list[Any]) -> tuple[list[str], Floats]:
        """The likeliest label of each row, and the probabilities of all."""
        with running(self._labeller, threads=self._threads):
            if (model := self._labeller._model).reads_trees:
                rows = _parsed(rows, model.width, parser_in(self._labeller))
            found = self._labeller._model.probabilities(rows, self._states)
        names = self._labeller.labels
        return [names[row.argmax()] if row.any() else "" for row in found], found


class Classifier(Labeller[Text]):
    """Labels sentences. A row is a string; `encoder="tree"` needs trees, or a `parser`."""

    _type, _started_type = classifier.SentenceLabeller, started.StartedSentenceLabeller

    @classmethod
    @counting_warnings()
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
        if reads_trees(options):
            parser = text_parser_of(options.pop("parser", None)) or parser_in(options.get("init"))
            with use_threads(options.get("threads")):
                every = _parsed(every, 1, parser)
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


class PairClassifier(Labeller[pairs.Pair]):
    """Labels pairs of sentences, as paraphrases or not. A row is two strings, in either order."""

    _type, _started_type = pairs.PairLabeller, started.StartedPairLabeller


class ActTagger(Labeller[Sequence[Any]]):
    """Tags dialogue acts. A row is `(conversation, speaker, text)`, in spoken order."""

    _type = acts.ActLabeller

    def conversation(self) -> Conversation:
        """A new one, to tag a turn at a time."""
        return Conversation(self)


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


def reads_trees(options: dict[str, Any]) -> bool:
    """Whether a model that is trained with these does."""
    return options.get("encoder") == "tree" or options.get("init") is not None


def _parsed(rows: list[Any], width: int, parser: TextParser | None) -> list[Any]:
    if width > 1 and any(isinstance(row, str) or len(row) != width for row in rows):
        raise TypeError("expected pairs of texts")
    cells = rows if width == 1 else [cell for row in rows for cell in row]
    if parser is None and any(isinstance(cell, str) for cell in cells):
        raise UsageError("the tree encoder reads trees; parse the texts with a Parser first")
    trees = list(read_trees(cells, parser))
    return trees if width == 1 else list(in_lists(trees, width))
