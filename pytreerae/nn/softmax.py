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
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.nn.tape import Tape, Value

_SIZE_STEP = 16  # a class fills whole vectors


@dataclass(frozen=True)
class Classes:
    """The output matrix has a row for each shared class, then for each word, then some unused."""

    words: int
    frequent: int
    size: int

    @staticmethod
    def of(words: int, config: TranslationConfig) -> Classes:
        frequent = words if config.softmax == "full" else min(words, config.frequent_words)
        return Classes(
            words, frequent, _SIZE_STEP * (1 + math.isqrt(words - frequent) // _SIZE_STEP)
        )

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


class Output:
    def __init__(
        self, classes: Classes, matrix: Floats, bias: Floats, rate: float, epsilon: float
    ) -> None:
        self.classes = classes
        top = classes.first_level
        self.weights = [_core.Weights(matrix[None, :top], rate=rate, epsilon=epsilon)]
        self.biases = [_core.LookupTable(bias[:, :top], rate=rate, epsilon=epsilon)]
        if classes.shared:
            shape = (classes.shared, classes.size)
            stack = matrix[top:].reshape(*shape, -1)
            self.weights.append(_core.Weights(stack, rate=rate, epsilon=epsilon))
            self.biases.append(
                _core.LookupTable(bias[0, top:].reshape(shape), rate=rate, epsilon=epsilon)
            )

    def loss(self, tape: Tape, states: Value, words: Ints) -> float:
        """The negative log-likelihood of a word for each state, ready for `tape.backward`."""
        classes, choices = self.classes, self.classes.first_choices(words)
        logits = tape.linear(self.weights[0], states, bias=self.biases[0])
        widths = np.full(len(words), classes.first_level, np.int32)
        loss = -_core.softmax_loss(logits.rows, widths, choices).sum(dtype=float)
        logits.gradient = logits.rows
        if len(rare := self._rare_by_class(choices)):
            logits = self._class_logits(tape, states, rare, choices[rare])
            members = (words[rare] - classes.frequent) % classes.size
            loss -= _core.softmax_loss(logits.rows, classes.sizes(choices[rare]), members).sum(
                dtype=float
            )
            logits.gradient = logits.rows
        return float(loss)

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
        logits = tape.linear(self.weights[0], states, bias=self.biases[0])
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

    def _class_logits(self, tape: Tape, states: Value, rows: Array, classes: Ints) -> Value:
        x, y = tape.pick(states, rows), tape.new(len(rows), self.classes.size)
        shared = (self.weights[1], self.biases[1], classes, x.rows)
        _core.class_logits(*shared, y.rows)
        tape.on_backward(
            lambda gradients: _core.class_logits_backward(
                *shared, tape.gradient_of(y), tape.gradient_of(x), gradients
            )
        )
        return y
