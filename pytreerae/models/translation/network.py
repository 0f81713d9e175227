"""A neural kind at work: its loss for training, and its scores."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pytreerae import _core
from pytreerae.arrays import NONE, Floats, Ints, Longs, runs_within
from pytreerae.models.translation.architectures import Windowed, architecture_of
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.examples import Contexts, Examples, Steps, contexts_of, steps_of
from pytreerae.models.translation.parameters import EMBEDDINGS, Sizes
from pytreerae.nn.softmax import Classes, Output
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.training.native import native_parameters

_SCORED_TOKENS = 4096


@dataclass
class TranslationBatch:
    examples: Examples
    contexts: Contexts
    steps: Steps
    step_of_token: Longs
    forest: _core.Forest


class TranslationNetwork:
    """Holds no state but its weights, so any number of threads may score with it at once."""

    def __init__(
        self,
        config: TranslationConfig,
        sizes: Sizes,
        values: dict[str, Floats],
        trainable: bool = False,
    ) -> None:
        self.config, self.values, self._trainable = config, values, trainable
        self.classes = Classes.of(sizes.target_words, config)
        self.is_tied = architecture_of(config) is Windowed
        self.history = config.context if self.is_tied else 1
        self.weights, self.tables = native_parameters(
            {n: array for n, array in values.items() if self.is_tied or n not in ("O", "O_bias")},
            lambda name: {"rate": self._rate(name), "epsilon": config.initial_squares},
        )
        self.output = self._new_output()
        self.architecture = architecture_of(config)(config, self.weights, self.tables)
        if isinstance(self.architecture, Windowed):
            self.architecture.first_word_row = self.classes.shared

    def _rate(self, name: str) -> float:
        rate = self.config.embedding_rate if name in EMBEDDINGS else self.config.learning_rate
        return rate * self._trainable

    def _new_output(self) -> Output:
        matrix, bias = self.values["O"], self.values["O_bias"]
        return Output(self.classes, matrix, bias, self._rate("O"), self.config.initial_squares)

    def store(self) -> None:
        """Brings `values`, and a tied output, up to date with training."""
        if self.is_tied:
            self.output = self._new_output()
        for weights in (*self.weights.values(), *self.output.weights):
            weights.store()

    def batch_of(self, examples: Examples, work: Workspace) -> TranslationBatch:
        contexts, numbers = contexts_of(examples, self.config.is_told_length)
        steps, step_of_token = steps_of(examples.targets, numbers, self.history)
        forest, zeros = work.forest("steps"), np.zeros_like(steps.parents)
        forest.assign(steps.parents, zeros, zeros + np.int32(NONE), zeros)
        return TranslationBatch(examples, contexts, steps, step_of_token, forest)

    def loss(self, tape: Tape, batch: TranslationBatch) -> float:
        """Of examples that share no source. Leaves the gradients with the tape."""
        states, words = self._states(tape, batch), batch.examples.targets.ids
        states = tape.dropout(states, self.config.dropout, batch.steps.contexts)
        loss = (
            self._tied_loss(tape, states, words)
            if self.is_tied
            else self.output.loss(tape, states, words)
        )
        tape.backward()
        return loss

    def log_probabilities(self, examples: Examples) -> Floats:
        """Of each target token."""
        parts, work = [np.zeros(0, np.float32)], Workspace()
        for run in runs_within(examples.targets.lengths, _SCORED_TOKENS):
            batch = self.batch_of(examples.take(np.arange(run.start, run.stop)), work)
            tape = Tape(work)
            states, words = self._states(tape, batch), batch.examples.targets.ids
            parts.append(self.output.log_probabilities(tape, states, batch.step_of_token, words))
        return np.concatenate(parts)

    def _states(self, tape: Tape, batch: TranslationBatch) -> Value:
        def recur(name: str, x: Value) -> Value:
            return tape.recur(self.weights[name], batch.forest, x)

        memory = self.architecture.encode(tape, batch.contexts)
        return self.architecture.states(tape, batch.contexts, memory, batch.steps, recur)

    def _tied_loss(self, tape: Tape, states: Value, words: Ints) -> float:
        """The word table learns in place, so it is packed anew, and its gradient handed back."""
        assert tape.gradients
        output, own = self._new_output(), _core.Gradients()
        inner = Tape(Workspace(), own)
        loss = output.loss(inner, states, words)
        inner.backward()
        for name, parts in (("O", output.weights), ("O_bias", output.biases)):
            shape = self.values[name].shape
            gradient = np.concatenate([own.read(part).ravel() for part in parts]).reshape(shape)
            touched = np.flatnonzero(gradient.any(axis=1)).astype(np.int32)
            rows = tape.new(len(touched), shape[1]).rows
            rows[:, : shape[1]] = gradient[touched]
            tape.gradients.add_rows(self.tables[name], touched, rows)
        return loss
