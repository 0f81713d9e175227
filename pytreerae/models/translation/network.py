"""A neural kind at work: its loss for training, and its scores."""

from __future__ import annotations

import copy
from dataclasses import dataclass, replace

import numpy as np

from pytreerae import _core
from pytreerae.arrays import NONE, Floats, Ints, Longs, runs_within
from pytreerae.lazy import cached_property
from pytreerae.models.translation.architectures import Windowed, architecture_of
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.examples import Contexts, Examples, Steps, contexts_of, steps_of
from pytreerae.models.translation.specs import Sizes, classes_of, specs_of
from pytreerae.models.translation.spilled import SpilledExamples
from pytreerae.nn.lstm import lstm
from pytreerae.nn.parameters import Parameters
from pytreerae.nn.softmax import ClassSoftmax
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.text.sequences import END
from pytreerae.training.learner import Objective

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

    def __init__(self, config: TranslationConfig, sizes: Sizes, values: dict[str, Floats]) -> None:
        self.config, self.sizes, self.values = config, sizes, values
        self.classes, self._specs = classes_of(config, sizes), specs_of(config, sizes)
        self.is_tied = architecture_of(config) is Windowed
        self.history = config.context if self.is_tied else 1
        self.output = self._new_output()
        if self.is_tied:
            self.parameters = Parameters(self._specs, values)
        else:
            rest = {name: spec for name, spec in self._specs.items() if name not in ("O", "O_bias")}
            self.parameters = Parameters(rest, values) | self.output.parameters
        self.weights, tables = self.parameters.weights, self.parameters.tables
        self.architecture = architecture_of(config)(
            config, self.weights, tables, self.classes.shared
        )

    @cached_property
    def states_in_int8(self) -> TranslationNetwork:
        """A copy for searching, whose states come from int8 products. Its output stays float32."""
        rounded = copy.copy(self)
        rounded.parameters = self.parameters.in_int8(but=self.output.parameters.weights)
        rounded.weights = rounded.parameters.weights
        rounded.architecture = replace(self.architecture, weights=rounded.weights)
        return rounded

    @cached_property
    def in_int8(self) -> TranslationNetwork:
        """Likewise with the output's first level. The second is read too seldom to gain."""
        rounded = copy.copy(self.states_in_int8)
        rounded.output = copy.copy(self.output)
        rounded.output.parameters = self.output.parameters.in_int8(but=["O.1"])
        rounded.weights = rounded.weights | rounded.output.parameters.weights
        return rounded

    def _new_output(self) -> ClassSoftmax:
        return ClassSoftmax(self.classes, self.values["O"], self.values["O_bias"], self._specs["O"])

    def objective(self, examples: Examples | SpilledExamples) -> Objective:
        """Of examples that share no source."""

        def load(chosen: Longs, work: Workspace) -> TranslationBatch:
            return self.batch_of(examples.take(chosen), work)

        reads = {
            "E": lambda batch, _: np.append(batch.examples.sources.ids, END),
            "I": lambda batch, _: batch.examples.targets.ids,
        }
        return Objective(self.parameters, examples.targets.lengths, self._loss, load, reads)

    def batch_of(self, examples: Examples, work: Workspace) -> TranslationBatch:
        contexts, numbers = contexts_of(examples, self.config.is_told_length)
        steps, step_of_token = steps_of(examples.targets, numbers, self.history)
        forest, zeros = work.forest("steps"), np.zeros_like(steps.parents)
        forest.assign(steps.parents, zeros, zeros + np.int32(NONE), zeros)
        return TranslationBatch(examples, contexts, steps, step_of_token, forest)

    def _loss(self, tape: Tape, batch: TranslationBatch) -> float:
        states, words = self._states(tape, batch), batch.examples.targets.ids
        states = tape.dropout(states, self.config.dropout, batch.steps.contexts)
        return (self._tied_loss if self.is_tied else self.output.loss)(tape, states, words)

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
            if self.config.recurrence == "plain":
                return tape.recur(self.weights[name], batch.forest, x)
            dropout = self.config.dropout, batch.steps.contexts
            gates = self.parameters.linear(tape, f"{name}_in", tape.dropout(x, *dropout))
            h = lstm(tape, self.weights[name], batch.forest, gates)
            return tape.sum(x, tape.dropout(h, *dropout))

        memory = self.architecture.encode(tape, batch.contexts)
        return self.architecture.states(tape, batch.contexts, memory, batch.steps, recur)

    def _tied_loss(self, tape: Tape, states: Value, words: Ints) -> float:
        """The word table learns in place, so it is packed anew, and its gradient handed back."""
        assert tape.gradients
        output, output_gradients = self._new_output(), _core.Gradients()
        parts = {name: output.parameters[name] for name in output.parameters.specs}
        for part in parts.values():
            output_gradients.track(part)
        inner = Tape(Workspace(), output_gradients)
        loss = output.loss(inner, states, words)
        inner.backward()
        for name in ("O", "O_bias"):
            levels = [
                output_gradients.read(part).ravel()
                for n, part in parts.items()
                if n.startswith(f"{name}.")
            ]
            shape = self.values[name].shape
            gradient = np.concatenate(levels).reshape(shape)
            touched = np.flatnonzero(gradient.any(axis=1)).astype(np.int32)
            rows = tape.new(len(touched), shape[1]).rows
            rows[:, : shape[1]] = gradient[touched]
            tape.gradients.add_rows(self.parameters.tables[name], touched, rows)
        return loss
