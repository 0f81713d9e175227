"""A small network's named parameters, and training it in the shared loop."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats, Longs
from pytreerae.formats.model_file import ModelFile
from pytreerae.nn.tape import Tape, Value, seed_of_step
from pytreerae.nn.workspace import Workspace
from pytreerae.tasks.classify.config import SmallModelConfig
from pytreerae.training.loop import Figures, Plan, fit
from pytreerae.training.native import native_parameters
from pytreerae.training.run import Run
from pytreerae.training.steps import Parameter

Shapes = Mapping[str, tuple[int, ...]]
_INITIAL_SQUARES = 1e-2


class Parameters:
    """A table named `L…` holds vectors of words, and learns at their rate. A bias is named for its
    matrix, with `_bias` after."""

    def __init__(self, values: dict[str, Floats], config: SmallModelConfig | None = None) -> None:
        """They are frozen, unless `config` gives their rates."""
        self.values = values
        rate, word_rate = (config.learning_rate, config.embedding_rate) if config else (0.0, 0.0)
        self.weights, self.tables = native_parameters(
            values,
            lambda name: {
                "rate": word_rate if name[0] == "L" else rate,
                "epsilon": _INITIAL_SQUARES,
            },
        )

    def linear(self, tape: Tape, name: str, x: Value, into: Value | None = None) -> Value:
        return tape.linear(self.weights[name], x, bias=self.tables.get(f"{name}_bias"), into=into)

    def all(self) -> dict[str, Parameter]:
        return {**self.weights, **self.tables}

    def store(self) -> None:
        for weights in self.weights.values():
            weights.store()

    @staticmethod
    def get(file: ModelFile, shapes: Shapes) -> Parameters:
        return Parameters(
            {name: file.tensor(name, np.float32, shape) for name, shape in shapes.items()}
        )


def random_values(shapes: Shapes, seed: int) -> dict[str, Floats]:
    """Matrices keep the length of what they multiply, about; tables start at zero."""
    random = np.random.default_rng([seed, 1])
    return {
        name: random.standard_normal(shape, np.float32) / np.float32(math.sqrt(shape[-1]))
        if len(shape) == 3
        else np.zeros(shape, np.float32)
        for name, shape in shapes.items()
    }


class TapeLearner:
    """`loss` runs the forward pass over some examples."""

    def __init__(
        self,
        parameters: Parameters,
        lengths: Longs,
        seed: int,
        loss: Callable[[Tape, Longs], float],
    ) -> None:
        self.lengths = lengths
        self.parameters = parameters.all()
        self._seed = seed
        self._loss = loss
        self.gradients, self._work, self._store = _core.Gradients(), Workspace(), parameters.store

    def prepare(self, examples: Longs, step: int) -> tuple[Longs, int]:
        return examples, seed_of_step(self._seed, step)

    def backpropagate(self, prepared: tuple[Longs, int]) -> float:
        examples, seed = prepared
        tape = Tape(self._work, self.gradients, seed)
        loss = self._loss(tape, examples)
        tape.backward()
        return loss

    def train(self, config: SmallModelConfig, run: Run) -> list[Figures]:
        history = fit(self, Plan(config, cooldown=0.5), run)
        self._store()
        return history
