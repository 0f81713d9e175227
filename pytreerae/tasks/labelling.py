"""A classifier of any kind together with its parser: training, labelling and cross-validation."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from pytreerae.arrays import Floats, in_lists
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.vectors import WordVectors, read_vectors
from pytreerae.models.acts.config import ActsConfig
from pytreerae.models.acts.network import State
from pytreerae.nn.word_tables import Vectors
from pytreerae.tasks.classify.acts import ActLabeller
from pytreerae.tasks.classify.labels import LabelModel
from pytreerae.tasks.classify.meanings import Meanings
from pytreerae.tasks.classify.scoring import Accuracy, accuracy_of, folds_of
from pytreerae.tasks.classify.started import STARTED_TYPES, StartedLabeller
from pytreerae.tasks.parse.parser import TextParser, carrying
from pytreerae.tasks.parse.reading import read_trees
from pytreerae.text.sentences import Parse
from pytreerae.training.checkpoint import resumed_settings
from pytreerae.training.run import Run

States = dict[Hashable, State]  # where each conversation stands
_Predict = Callable[[list[Any]], list[str]]


class Labelled(NamedTuple):
    """The likeliest label of each row, and the probabilities of all. A blank row has no label."""

    labels: list[str]
    probabilities: Floats


class Labelling:
    """A trained classifier, and the parser that it carries."""

    def __init__(self, kind: type[LabelModel], file: ModelFile, parser: TextParser | None) -> None:
        self._parser = parser
        self.meanings = Meanings.held_by(file, _parse_of(parser))
        self.model: LabelModel
        if self.meanings is None:
            self.model = kind(file)
        elif kind is ActLabeller:
            self.model = ActLabeller(file, self.meanings)
        else:
            self.model = STARTED_TYPES[kind](file, self.meanings)

    def describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Facts about the classifier, and its settings, of which a regression has none."""
        facts: dict[str, Any] = {"labels": list(self.model.labels)}
        if self.meanings:
            facts["started_from"] = "a semantic model"
            facts |= {"precise": True} if self.meanings.is_precise else {}
        is_regression = isinstance(self.model, StartedLabeller)
        return facts, {} if is_regression else asdict(self.model.config)

    def label(self, rows: list[Any], states: States) -> Labelled:
        """Labels some rows, on the current threads.

        Args:
            rows: Each has as many cells as the model's `width`.
            states: Is updated, so that a conversation may run on into the next call.

        Returns:
            Their labels and probabilities.
        """
        if self.model.reads_trees:
            rows = parsed_rows(rows, self.model.width, self._parser)
        probabilities = self.model.probabilities(rows, states)
        labels = [self.model.labels[row.argmax()] if row.any() else "" for row in probabilities]
        return Labelled(labels, probabilities)


@dataclass(frozen=True, kw_only=True)
class LabelledData:
    """What a classifier learns from. Of the rows and labels, this rank's shard."""

    rows: list[Any]
    labels: list[str]
    vectors: Vectors
    parser: TextParser | None
    init: ModelFile | None  # of a semantic model
    is_precise: bool  # whether the teacher of that model computes the meanings


def train_labeller(
    kind: type[LabelModel], data: LabelledData, settings: dict[str, Any], run: Run
) -> ModelFile:
    """Trains a classifier.

    Args:
        kind: What it labels.
        data: What it learns from.
        settings: The user's.
        run: Threads, ranks, progress and checkpoints.

    Returns:
        Its file, which carries the parser if that is a native one.

    Raises:
        UsageError: A setting is wrong, or a parser is given or missing against the settings.
    """
    config = kind.config_type.of(resumed_settings(kind.config_type, settings, run))
    rows = data.rows
    if not reads_trees(settings | {"init": data.init}):
        if data.parser:
            raise UsageError("only a classifier with the tree encoder reads with a parser")
    elif kind is not ActLabeller:  # which parses its turns itself, a part at a time
        rows = parsed_rows(rows, kind.width, data.parser)
    elif not (data.parser and data.parser.file):
        raise UsageError("a tagger that starts from a model needs a native parser, to carry")
    labels = run.group.interleave(data.labels)
    rows = run.group.interleave(rows)
    if data.init is None:
        return carrying(kind.train(rows, labels, data.vectors, config, run), data.parser)

    meanings = Meanings(data.init, _parse_of(data.parser), is_precise=data.is_precise)
    if isinstance(config, ActsConfig):
        file = ActLabeller.train(rows, labels, data.vectors, config, run, meanings)
    else:
        started = STARTED_TYPES[kind]
        file = started.start(meanings, rows=rows, label_texts=labels, config=config, run=run)
    return carrying(file, data.parser)


def check_start(kind: type[LabelModel], given: Mapping[str, Any]) -> None:
    """Refuses what a classifier that starts from a semantic model cannot honour.

    Args:
        kind: What it labels.
        given: The user's settings and vectors. None stands for nothing.

    Raises:
        UsageError: This kind is then a regression, and something but a seed is given.
    """
    for setting, value in given.items():
        if kind in STARTED_TYPES and value is not None and setting != "seed":
            raise UsageError(f"{setting} does not apply to a classifier that starts from a model")


def cross_validate(
    train: Callable[[list[Any], list[str], WordVectors | None], _Predict],
    *,
    rows: Sequence[Any],
    labels: Sequence[str],
    vectors: Vectors,
    folds: int,
    seed: int,
) -> Accuracy:
    """Scores each fold by a model that was trained on the others.

    Args:
        train: From rows, labels and word vectors, makes a function that labels rows.
        rows: All of them.
        labels: One for each. A row with a blank one is always trained on, and never scored.
        vectors: A file of them is read once.
        folds: How many.
        seed: Decides them.

    Returns:
        The accuracy over all the folds.

    Raises:
        UsageError: There are fewer than two folds, or more than labelled rows.
    """
    fold_of_row = folds_of(labels, folds, seed)
    if vectors is not None and not isinstance(vectors, WordVectors):
        vectors = read_vectors(vectors)
    predicted = np.full(len(labels), "", object)
    for fold in range(folds):
        seen = np.flatnonzero(fold_of_row != fold).tolist()
        held_out = np.flatnonzero(fold_of_row == fold).tolist()
        predict = train([rows[row] for row in seen], [labels[row] for row in seen], vectors)
        predicted[held_out] = predict([rows[row] for row in held_out])
    return accuracy_of(zip(predicted.tolist(), labels, strict=True))


def reads_trees(options: Mapping[str, Any]) -> bool:
    """Whether a classifier that is trained with these keywords reads its texts as trees."""
    return options.get("encoder") == "tree" or options.get("init") is not None


def parsed_rows(rows: list[Any], width: int, parser: TextParser | None) -> list[Any]:
    """The rows with a tree for each of their `width` texts.

    Raises:
        TypeError: A row is of another width.
        UsageError: There are strings, and no parser.
    """
    if width > 1 and any(isinstance(row, str) or len(row) != width for row in rows):
        raise TypeError("expected pairs of texts")
    cells = rows if width == 1 else [cell for row in rows for cell in row]
    if parser is None and any(isinstance(cell, str) for cell in cells):
        raise UsageError("the tree encoder reads trees; parse the texts with a Parser first")
    trees = list(read_trees(cells, parser))
    return trees if width == 1 else list(in_lists(trees, width))


def _parse_of(parser: TextParser | None) -> Parse | None:
    return parser.parse_on_current_threads if parser else None
