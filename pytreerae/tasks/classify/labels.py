"""Labels, and the layer that predicts one from the nodes of a tree."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from pytreerae.arrays import Array, Floats, Longs
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.nn.losses import cross_entropy
from pytreerae.nn.parameters import Parameters, Specs
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.nn.word_tables import Vectors
from pytreerae.tasks.classify.config import ClassifierConfig
from pytreerae.training.loop import Figures
from pytreerae.training.run import Run
from pytreerae.training.small_models import SmallModelConfig

UNLABELLED = -1
_POINT_ZERO = re.compile(r"^(-?\d+)\.0$")  # as a table saved from floats has them
Label = str | int | None
_MOST_LABELS = 1000
_SHARPNESS = 8.0  # nodes have about unit length, and their mean far less


def label_texts(labels: Iterable[Label], count: int) -> list[str]:
    """Blank where a row has none. There must be `count`."""
    texts = []
    for label in labels:
        if isinstance(label, numbers.Real) and not isinstance(label, (bool, np.bool_)):
            # A column with gaps comes out of pandas as floats, with NaN.
            texts.append("" if label != label else f"{float(label):.15g}")
        else:
            texts.append("" if label is None else _POINT_ZERO.sub(r"\1", str(label).strip()))
    if len(texts) != count:
        raise UsageError(f"there are {count:,} rows but {len(texts):,} labels")
    return texts


def number_labels(texts: list[str], usable: Array) -> tuple[list[str], Longs]:
    """The distinct labels of the usable rows, and each row's index among them."""
    names = sorted({text for text, used in zip(texts, usable, strict=True) if text and used})
    if not 2 <= len(names) <= _MOST_LABELS:
        raise UsageError(
            f"training needs from 2 to {_MOST_LABELS:,} distinct labels, not {len(names):,}"
        )
    index = {name: number for number, name in enumerate(names)}
    return names, np.where(usable, [index.get(text, UNLABELLED) for text in texts], UNLABELLED)


class LabelModel:
    """What the three classifiers share."""

    kind: ClassVar[str]
    config_type: ClassVar[type[SmallModelConfig]]

    def __init__(self, file: ModelFile) -> None:
        self.config: Any = self.config_type(**file.settings["config"])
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
