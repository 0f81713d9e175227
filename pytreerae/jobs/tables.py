"""Labelling and comparing the rows of a table, a part at a time."""

import contextlib
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pytreerae.api.encoder import SentenceEncoder
from pytreerae.api.labellers import Labeller, labelling_of
from pytreerae.api.parser import Parser
from pytreerae.api.saved import file_of, running
from pytreerae.api.tree_rae import TreeRAE
from pytreerae.arrays import Floats, in_lists
from pytreerae.errors import InputError
from pytreerae.formats.table import TableRow
from pytreerae.jobs.inputs import TreeReader
from pytreerae.models.meaning import network as meaning
from pytreerae.tasks.classify.labels import label_texts
from pytreerae.tasks.classify.scoring import Accuracy, accuracy_of, spearman
from pytreerae.tasks.labelling import States, reads_trees

_PART_ROWS = 2048


class Predictions(NamedTuple):
    """For some rows: the model's labels, its probabilities, and the table's labels if read."""

    labels: list[str]
    probabilities: Floats
    true_labels: list[str]


class Comparisons(NamedTuple):
    """Some rows, and the cosines of their first two columns."""

    rows: list[TableRow]
    cosines: list[float]


@dataclass(frozen=True)
class LabelledRows:
    """A table for a classifier.

    Attributes:
        reader: How to read it.
        path: The table.
        columns: The names of the columns that make a row.
        label_column: The name of the column of labels, if they are read.
        part_rows: How many rows are labelled at once.
        is_all_text: Whether each of the `columns` holds text, so that a row can be parsed.
    """

    reader: TreeReader
    path: str
    columns: list[str]
    label_column: str | None
    part_rows: int
    is_all_text: bool

    def training_settings(self, settings: dict[str, Any]) -> dict[str, Any]:
        """The settings, with any model to start from in place of its path."""
        if "init" not in settings:
            return settings
        return settings | {"init": self.reader.load(settings["init"], TreeRAE)}

    def parser_for(self, settings: dict[str, Any]) -> Parser | None:
        """The parser for a model of these settings to carry, if it reads trees."""
        return self.reader.parser_to_carry() if reads_trees(settings) else None

    def whole(self, settings: dict[str, Any]) -> tuple[list[Any], list[str]]:
        """This rank's rows as a model of these settings takes them, and their labels."""
        as_trees = self.is_all_text and reads_trees(settings)
        return next(self._parts(as_trees, sys.maxsize), ([], []))

    def predict(self, model: Labeller[Any], threads: int | None) -> Iterator[Predictions]:
        """Labels the table, a part at a time."""
        labelling = labelling_of(model)
        states: States = {}  # a conversation may run on into the next part
        for rows, true_labels in self._parts(labelling.model.reads_trees, self.part_rows):
            with running(model, threads=threads):
                labels, probabilities = labelling.label(rows, states)
            yield Predictions(labels, probabilities, true_labels)

    def score(self, model: Labeller[Any], threads: int | None) -> Accuracy:
        """Compares the model's labels with the table's."""

        def outcomes() -> Iterator[tuple[str, str]]:
            for part in self.predict(model, threads):
                true_labels = label_texts(part.true_labels, len(part.labels), known=model.labels)
                yield from zip(part.labels, true_labels, strict=True)

        return accuracy_of(outcomes())

    def _parts(self, as_trees: bool, size: int) -> Iterator[tuple[list[Any], list[str]]]:
        width = len(self.columns)
        label_columns = [] if self.label_column is None else [self.label_column]
        table = self.reader.table(
            self.path,
            self.columns + label_columns,
            may_be_cut=label_columns,
            keep_empty=not label_columns,
        )
        for part in in_lists(table, size):
            cells: Sequence[Any] = [cell for row in part for cell in row.cells[:width]]
            if as_trees:
                cells = self.reader.parse(cells, self.path)
            rows = list(cells if width == 1 else in_lists(cells, width))
            labels = [row.cells[-1] for row in part] if label_columns else []
            yield rows, labels


def texts_for(model: SentenceEncoder, reader: TreeReader, path: str) -> Iterator[str]:
    """The sentences of an input. One that is too long for the model is refused by its line."""
    return reader.texts(path) if _reads_any_length(model) else reader.sentences(path)


def compare_table(
    model: SentenceEncoder,
    reader: TreeReader,
    *,
    path: str,
    columns: Sequence[str],
    threads: int | None,
) -> Iterator[Comparisons]:
    """Compares two texts in each row of a table, a part at a time.

    Args:
        model: What compares them.
        reader: How to read the table.
        path: The table.
        columns: The names of the two columns of text, and then perhaps of one of scores. Without
            that, an empty row keeps its place.
        threads: How many to use. By default there is one for each core.
    """
    table = reader.table(
        path, columns, keep_empty=len(columns) == 2, any_length=_reads_any_length(model)
    )
    for rows in in_lists(table, _PART_ROWS):
        firsts = [row.cells[0] for row in rows]
        seconds = [row.cells[1] for row in rows]
        yield Comparisons(rows, model.similarity(firsts, seconds, threads=threads))


def correlate_table(path: str, parts: Iterable[Comparisons]) -> tuple[int, float]:
    """The number of rows, and Spearman's correlation of the cosines with the third column.

    Raises:
        InputError: A score in the table at `path` is not a number.
    """
    cosines = []
    scores = []
    for part in parts:
        cosines += part.cosines
        scores += [_score(path, row) for row in part.rows]
    return len(scores), spearman(np.array(cosines), np.array(scores))


def _reads_any_length(model: SentenceEncoder) -> bool:
    """One that comes from a semantic model reads a long line in passages."""
    return meaning.KIND in file_of(model).settings


def _score(path: str, row: TableRow) -> float:
    """A spreadsheet in many countries writes a decimal comma."""
    with contextlib.suppress(ValueError):
        score = float(row.cells[2].replace(",", "."))
        if math.isfinite(score):
            return score
    raise InputError(path, row.line, f"the score {row.cells[2]!r} is not a number")
