"""From states to words: a softmax over classes, and one within the class.

Each frequent word is a class of its own. The rest fill classes of equal size, in order of
frequency. With no such classes, this is the full softmax.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints
from pytreerae.nn.losses import cross_entropy
from pytreerae.nn.parameters import Parameters, Spec
from pytreerae.nn.tape import Tape, Value

_SIZE_STEP = 16  # a class fills whole vectors


def softmax(logits: Array) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True), np.float32)


@dataclass(frozen=True)
class Classes:
    """The output matrix has a row for each shared class, then for each word, then some unused."""

    words: int
    frequent: int

    @property
    def size(self) -> int:
        return _SIZE_STEP * (1 + math.isqrt(self.words - self.frequent) // _SIZE_STEP)

    @property
    def shared(self) -> int:
        return math.ceil((self.words - self.frequent) / self.size)

    @property
    def first_level(self) -> int:
        return self.shared + self.frequent

    @property
    def rows(self) -> int:
        return self.first_level + self.shared * self.size

    def first_choices(self, words: Ints) -> Ints:
        rare = (words - self.frequent) // self.size
        return np.where(words < self.frequent, words + self.shared, rare).astype(np.int32)

    def sizes(self, classes: Array) -> Ints:
        """The last class may not be full."""
        left = self.words - self.frequent - classes * self.size
        return np.asarray(np.minimum(self.size, left), np.int32)


class ClassSoftmax:
    """Its parameters are the two levels' parts of one matrix and one bias, and learn by `spec`."""

    def __init__(self, classes: Classes, matrix: Floats, bias: Floats, spec: Spec) -> None:
        self.classes, top = classes, classes.first_level
        parts = {"O.0": matrix[None, :top], "O_bias.0": bias[:, :top]}
        if classes.shared:
            parts["O.1"] = matrix[top:].reshape(classes.shared, classes.size, -1)
            parts["O_bias.1"] = bias[0, top:].reshape(classes.shared, classes.size)
        specs = {name: spec._replace(shape=part.shape) for name, part in parts.items()}
        self.parameters = Parameters(specs, parts)

    def loss(self, tape: Tape, states: Value, words: Ints) -> float:
        """The negative log-likelihood of a word for each state."""
        classes, choices = self.classes, self.classes.first_choices(words)
        loss = cross_entropy(self._first_logits(tape, states), choices)
        if len(rare := self._rare_by_class(choices)):
            logits = self._class_logits(tape, states, rare, choices[rare])
            members = (words[rare] - classes.frequent) % classes.size
            loss += cross_entropy(logits, members, widths=classes.sizes(choices[rare]))
        return loss

    def log_probabilities(self, tape: Tape, states: Value, rows: Array, words: Ints) -> Floats:
        """Of words[i] after states[rows[i]]."""
        choices = self.classes.first_choices(words)
        result: Floats = self.first_level(tape, states)[rows, choices]
        if len(rare := self._rare_by_class(choices)):
            members = (words[rare] - self.classes.frequent) % self.classes.size
            within = self.second_level(tape, states, rows[rare], choices[rare])
            result[rare] += within[np.arange(len(rare)), members]
        return result

    def first_level(self, tape: Tape, states: Value) -> Floats:
        """The log-probabilities of the shared classes, then of the frequent words."""
        logits = self._first_logits(tape, states)
        width = self.classes.first_level
        _core.log_softmax(logits.rows, np.full(len(logits.rows), width, np.int32))
        return logits.rows[:, :width]

    def second_level(self, tape: Tape, states: Value, rows: Array, classes: Ints) -> Floats:
        """The log-probabilities within classes[i] after states[rows[i]]; -inf past its end."""
        logits = self._class_logits(tape, states, rows, classes).rows
        sizes = self.classes.sizes(classes)
        _core.log_softmax(logits, sizes)
        return np.where(
            np.arange(self.classes.size) < sizes[:, None], logits[:, : self.classes.size], -np.inf
        )

    def _rare_by_class(self, choices: Ints) -> Array:
        rare = np.flatnonzero(choices < self.classes.shared)
        return rare[np.argsort(choices[rare], kind="stable")]

    def _first_logits(self, tape: Tape, states: Value) -> Value:
        weights, bias = self.parameters.weights["O.0"], self.parameters.tables["O_bias.0"]
        return tape.linear(weights, states, bias=bias)

    def _class_logits(self, tape: Tape, states: Value, rows: Array, classes: Ints) -> Value:
        x, y = tape.pick(states, rows), tape.new(len(rows), self.classes.size)
        shared = (
            self.parameters.weights["O.1"],
            self.parameters.tables["O_bias.1"],
            classes,
            x.rows,
        )
        _core.class_logits(*shared, y.rows)
        tape.on_backward(
            lambda gradients: _core.class_logits_backward(
                *shared, tape.gradient_of(y), tape.gradient_of(x), gradients
            )
        )
        return y
