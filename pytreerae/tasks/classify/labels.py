"""Labels, and the layer that predicts one from the nodes of a tree."""

from __future__ import annotations

import numbers
import re
import reprlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from pytreerae.arrays import Array, Floats, Longs
from pytreerae.errors import UsageError
from pytreerae.formats.cells import marks_no_value
from pytreerae.formats.model_file import ModelFile
from pytreerae.nn.losses import cross_entropy
from pytreerae.nn.parameters import Parameters, Specs
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.nn.word_tables import Vectors
from pytreerae.tasks.classify.config import ClassifierConfig
from pytreerae.text.counted_warnings import CountedWarning
from pytreerae.text.rows import is_missing, rows_of
from pytreerae.training.loop import Figures
from pytreerae.training.run import Run
from pytreerae.training.small_models import SmallModelConfig

UNLABELLED = -1
_POINT_ZERO = re.compile(r"^(-?\d+)\.0$")  # as a table saved from floats has them
Label = str | int | None
_MOST_LABELS = 1000
_SHARPNESS = 8.0  # nodes have about unit length, and their mean far less

_LABELS_SHOWN = 50
_NO_LABEL = (
    "{count} of {total} rows have no label, since {examples} marks a missing value or an error; "
    "if it names a class, rename it"
)
_MISSING_IN_TRAINING, _MISSING_IN_SCORING = (
    CountedWarning(_NO_LABEL, at_once=True),
    CountedWarning(_NO_LABEL),
)
_LOOKALIKES = CountedWarning(
    "labels that differ only in case or a stop are separate classes: {examples}", at_once=True
)
_STRANGERS = CountedWarning(
    "{count} of {total} rows have a label that the model lacks, and count as wrong: {examples}"
)


def label_texts(labels: Iterable[Label], count: int, known: Sequence[str] = ()) -> list[str]:
    """Blank where a row has none. There must be `count`. `known` are the labels of the model that
    is to be scored, which keep their meaning and their spelling."""
    texts = list(map(_text_of, rows_of(labels, column="label")))
    if len(texts) != count:
        raise UsageError(f"there are {count:,} rows but {len(texts):,} labels")
    missing = {text for text in set(texts) if marks_no_value(text)}.difference(known)
    marks = [text for text in texts if text in missing]
    (_MISSING_IN_SCORING if known else _MISSING_IN_TRAINING).note(len(marks), count, marks)
    spelt = {_text_of(label): label for label in known} | {label: label for label in known}
    texts = ["" if text in missing else spelt.get(text, text) for text in texts]
    if known:
        strangers = [text for text in texts if text and text not in spelt]
        _STRANGERS.note(len(strangers), count, strangers)
    return texts


def _text_of(label: Any) -> str:
    if isinstance(label, (list, tuple, Set, Mapping)) or getattr(label, "ndim", 0) > 0:
        raise TypeError(f"a row has one label, a string or a number, not {reprlib.repr(label)}")
    if is_missing(label):
        return ""
    if isinstance(label, numbers.Real) and not isinstance(label, (bool, np.bool_)):
        return f"{float(label):.15g}"
    return _POINT_ZERO.sub(r"\1", unicodedata.normalize("NFC", str(label).strip()))


def number_labels(texts: list[str], usable: Array, run: Run) -> tuple[list[str], Longs]:
    """The distinct labels of the usable rows, and each row's index among them."""
    counts = Counter(text for text, used in zip(texts, usable, strict=True) if text and used)
    names = sorted(counts)
    if not 2 <= len(names) <= _MOST_LABELS:
        raise UsageError(
            f"training needs from 2 to {_MOST_LABELS:,} distinct labels, not {len(names):,}"
        )
    shown = ", ".join(f"{name!r} {count:,}" for name, count in counts.most_common(_LABELS_SHOWN))
    run.say(f"{len(names):,} labels: {shown}" + ", ..." * (len(names) > _LABELS_SHOWN))
    plain = {name: name.casefold().rstrip(".。 ") for name in names}
    spellings = Counter(plain.values())
    alike = sorted((name for name in names if spellings[plain[name]] > 1), key=plain.__getitem__)
    _LOOKALIKES.note(len(alike), len(names), alike)
    index = {name: number for number, name in enumerate(names)}
    return names, np.where(usable, [index.get(text, UNLABELLED) for text in texts], UNLABELLED)


class LabelModel:
    """What the three classifiers share."""

    kind: ClassVar[str]
    config_type: ClassVar[type[SmallModelConfig]]
    width: ClassVar[int]  # the cells in a row
    reads_trees = False  # or else texts

    def __init__(self, file: ModelFile) -> None:
        self.config: Any = self.config_type.stored(file.settings["config"])
        self.labels = file.strings("labels")
        if len(self.labels) < 2:
            raise ValueError("it has fewer than two labels")

    @classmethod
    def train(
        cls, rows: list[Any], label_texts: list[str], vectors: Vectors, config: Any, run: Run
    ) -> ModelFile:
        raise NotImplementedError

    def probabilities(self, rows: list[Any], states: dict[Any, Any]) -> Floats:
        """Zeros for a blank row. `states` carries whatever later rows depend on."""
        raise NotImplementedError

    @classmethod
    def file(
        cls,
        config: SmallModelConfig,
        history: list[Figures],
        names: list[str],
        labels: Longs,
        values: dict[str, Floats],
    ) -> ModelFile:
        labelled = int(np.sum(labels != UNLABELLED))
        file = config.file(cls.kind, values, history=history, rows=len(labels), labelled=labelled)
        file.put_strings("labels", names)
        return file


def label_specs(config: ClassifierConfig, size: int, labels: int) -> Specs:
    return {"C": config.spec(1, labels, size), "C_bias": config.spec(1, labels)}


@dataclass
class LabelLayer:
    """Each node has logits C p + bias, and a sentence has the mean of its nodes', sharpened.

    In its methods, sentence s has the nodes order[offsets[s] : offsets[s + 1]].
    """

    parameters: Parameters
    dropout: float = 0.0

    @staticmethod
    def untrained(config: ClassifierConfig, size: int, labels: int) -> LabelLayer:
        specs = label_specs(config, size, labels)
        return LabelLayer(Parameters(specs, config.starting_values(specs)), config.dropout)

    def logits(self, tape: Tape, nodes: Value, order: Longs, offsets: Array) -> Value:
        pooling = Mixture.averaging(offsets, order)
        assert pooling.weights is not None
        pooling.weights *= _SHARPNESS
        return self.parameters.linear(tape, "C", tape.mix(pooling, nodes))

    def loss(
        self, tape: Tape, nodes: Value, order: Longs, offsets: Array, labels: Longs, weight: float
    ) -> float:
        """The cross-entropy of each labelled sentence, and the mean of that of its nodes."""
        sizes = np.diff(offsets)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        nodes = tape.dropout(tape.pick(nodes, order), self.dropout, owners)
        weights = (weight * (labels != UNLABELLED)).astype(np.float32)
        targets = np.maximum(labels, 0)
        whole = self.logits(tape, nodes, np.arange(len(order)), offsets)
        each = self.parameters.linear(tape, "C", nodes)
        shares = (weights / sizes).astype(np.float32)
        return cross_entropy(whole, targets, weights) + cross_entropy(
            each, targets[owners], shares[owners]
        )
