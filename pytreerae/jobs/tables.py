"""Labelling and comparing the rows of a table, a part at a time."""

import contextlib
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pytreerae.api.encoder import SentenceEncoder
from pytreerae.api.labellers import Labeller, Pass, reads_trees
from pytreerae.api.parser import Parser
from pytreerae.api.tree_rae import TreeRAE
from pytreerae.arrays import Floats, in_lists
from pytreerae.errors import InputError
from pytreerae.formats.table import TableRow
from pytreerae.jobs.inputs import TreeReader
from pytreerae.tasks.classify.labels import label_texts
from pytreerae.tasks.classify.scoring import Accuracy, accuracy_of, spearman

_COMPARED_ROWS = 2048


@dataclass(frozen=True)
class LabelledRows:
    reader: TreeReader
    path: str
    columns: list[str]  # those that make a row
    label: list[str]  # the column of labels, if they are read
    part_rows: int

    def training_settings(self, settings: dict[str, Any]) -> dict[str, Any]:
        """With any model to start from in place of its path."""
        if "init" not in settings:
            return settings
        return settings | {"init": self.reader.load(settings["init"], TreeRAE)}

    def parser_for(self, settings: dict[str, Any]) -> Parser | None:
        return self.reader.parser_to_carry() if reads_trees(settings) else None

    def whole(self, settings: dict[str, Any]) -> tuple[list[Any], list[str]]:
        """This rank's rows as a model of these settings takes them, and their labels."""
        return next(self._parts(reads_trees(settings), sys.maxsize), ([], []))

    def predict(
        self, model: Labeller[Any], threads: int | None
    ) -> Iterator[tuple[list[str], Floats, list[str]]]:
        """For each part: the model's labels, its probabilities, and the table's labels."""
        labelling = Pass(model, threads)
        for rows, labels in self._parts(model._model.reads_trees, self.part_rows):
            yield *labelling.label(rows), labels

    def score(self, model: Labeller[Any], threads: int | None) -> Accuracy:
        return accuracy_of(
            outcome
            for found, _, labels in self.predict(model, threads)
            for outcome in zip(found, label_texts(labels, len(found), model.labels), strict=True)
        )

    def _parts(self, as_trees: bool, size: int) -> Iterator[tuple[list[Any], list[str]]]:
        width = len(self.columns)
        table = self.reader.table(self.path, self.columns + self.label, self.label, not self.label)
        for cells in in_lists((row.cells for row in table), size):
            texts: Sequence[Any] = [cell for row in cells for cell in row[:width]]
            texts = self.reader.parse(texts, self.path) if as_trees else texts
            rows = list(texts if width == 1 else in_lists(texts, width))
            yield rows, [row[-1] for row in cells if self.label]


def compare_table(
    model: SentenceEncoder, reader: TreeReader, path: str, columns: Sequence[str], **options: Any
) -> Iterator[tuple[list[TableRow], list[float]]]:
    """For each part: its rows, and the cosines of their first two columns."""
    for rows in in_lists(reader.table(path, columns, keep_empty=len(columns) == 2), _COMPARED_ROWS):
        a, b = ([row.cells[side] for row in rows] for side in (0, 1))
        yield rows, model.similarity(a, b, **options)


def correlate_table(
    path: str, parts: Iterator[tuple[list[TableRow], list[float]]]
) -> tuple[int, float]:
    """The number of rows, and Spearman's correlation of the cosines with the third column."""
    cosines, scores = [], []
    for rows, found in parts:
        cosines += found
        scores += [_score(path, row) for row in rows]
    return len(scores), spearman(np.array(cosines), np.array(scores))


def _score(path: str, row: TableRow) -> float:
    """A spreadsheet in many countries writes a decimal comma."""
    with contextlib.suppress(ValueError):
        if math.isfinite(score := float(row.cells[2].replace(",", "."))):
            return score
    raise InputError(path, row.line, f"the score {row.cells[2]!r} is not a number")
