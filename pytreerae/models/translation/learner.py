"""A neural kind as the training loop sees it."""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Longs, Mask
from pytreerae.models.translation.examples import Examples
from pytreerae.models.translation.network import TranslationBatch, TranslationNetwork
from pytreerae.nn.tape import Tape, seed_of_step
from pytreerae.nn.workspace import Workspace
from pytreerae.training.steps import Parameter


class Learner:
    def __init__(
        self,
        network: TranslationNetwork,
        examples: Examples,
        usable: Mask | None = None,
        numbers: Longs | None = None,
    ) -> None:
        """There is an example for each row that is `usable`. `numbers` places rows in the whole."""
        usable = np.ones(len(examples.targets), bool) if usable is None else usable
        self.network, self.examples, self._example_of = network, examples, np.cumsum(usable) - 1
        self.lengths = np.zeros(len(usable), np.int64)
        self.lengths[usable] = examples.targets.lengths
        self._numbers = np.arange(len(usable)) if numbers is None else numbers
        self.gradients, self._work = _core.Gradients(), Workspace()
        self.parameters: dict[str, Parameter] = {**network.weights, **network.tables}
        if not network.is_tied:
            self.parameters |= {f"O.{n}": part for n, part in enumerate(network.output.weights)}
            self.parameters |= {f"O_bias.{n}": part for n, part in enumerate(network.output.biases)}

    def prepare(self, examples: Longs, step: int) -> tuple[TranslationBatch, int, Longs]:
        batch = self.network.batch_of(self.examples.take(self._example_of[examples]), self._work)
        return batch, seed_of_step(self.network.config.seed, step), self._numbers[examples]

    def backpropagate(self, prepared: tuple[TranslationBatch, int, Longs]) -> float:
        batch, seed, numbers = prepared
        return self.network.loss(Tape(self._work, self.gradients, seed, numbers), batch)
