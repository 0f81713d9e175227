"""What a model gives the loop, and the one learner, which takes steps on it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import NONE, Floats, Longs
from pytreerae.errors import Error
from pytreerae.nn.parameters import Parameters
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.training.distributed.group import ProcessGroup

Schedule = Callable[[int], float]  # scales the learning rates of each step
Snapshot = dict[str, tuple[Floats, Floats]]  # each parameter's values and the optimiser's sums


@dataclass(frozen=True)
class Objective:
    """`load` makes a batch of some examples. It runs beside the last step's update, so it may read
    no weights. `loss` runs the forward pass over that batch, and returns its summed loss."""

    parameters: Parameters
    lengths: Longs  # the words in each example; empty ones are left out
    loss: Callable[[Tape, Any], float]
    load: Callable[[Longs, Workspace], Any] = lambda examples, work: examples

    def of_examples(self, chosen: Longs, lengths: Longs) -> Objective:
        """With example i standing for chosen[i]."""
        return Objective(
            self.parameters, lengths, self.loss, lambda rows, work: self.load(chosen[rows], work)
        )

    def shard(self, group: ProcessGroup) -> Objective:
        """This rank's turn of the examples, where every rank holds them all."""
        own = np.arange(group.rank, len(self.lengths), group.size)
        return self.of_examples(own, self.lengths[own])


class Learner:
    """`numbers` places this rank's examples among those of all ranks."""

    def __init__(self, objective: Objective, seed: int = 0, numbers: Longs | None = None) -> None:
        self.objective, self.parameters, self._seed = objective, objective.parameters, seed
        self._numbers = np.arange(len(objective.lengths)) if numbers is None else numbers
        self.optimiser = _core.Optimiser()
        for name, spec in self.parameters.specs.items():
            self.optimiser.add(
                self.parameters[name], rate=spec.rate, epsilon=spec.epsilon, decay=spec.decay
            )
        self.trained = [name for name, spec in self.parameters.specs.items() if spec.rate]
        self.gradients, self._work = self.optimiser.gradients, Workspace()
        # The update still reads one batch while the next is loaded.
        self._batch_spaces = itertools.cycle([Workspace(), Workspace()])

    def load(self, examples: Longs) -> tuple[Longs, Any]:
        return self._numbers[examples], self.objective.load(examples, next(self._batch_spaces))

    def backpropagate(self, loaded: tuple[Longs, Any], step: int = 0) -> float:
        """Returns the batch's loss, and leaves its gradients in `gradients`."""
        numbers, batch = loaded
        tape = Tape(self._work, self.gradients, self._seed, step, numbers)
        loss = self.objective.loss(tape, batch)
        tape.backward()
        return loss

    def steps(
        self,
        batches: Iterable[Longs],
        steps: Iterable[int] | None = None,
        schedule: Schedule = lambda step: 1.0,
        update: Callable[[float, Callable[[], object], float], float] | None = None,
    ) -> Iterator[float]:
        """Learns from each batch and yields its loss. Each is loaded during the update before it.

        `update` takes the loss, the work to do meanwhile and the rates' scale, and gives the loss
        to yield.
        """
        numbered = zip(batches, itertools.count() if steps is None else steps, strict=False)
        loaded = ((step, self.load(batch) if len(batch) else None) for batch, step in numbered)
        ready = list(itertools.islice(loaded, 1))

        def load_next() -> None:
            ready.extend(itertools.islice(loaded, 1))

        while ready:
            step, batch = ready.pop()
            loss = 0.0 if batch is None else self.backpropagate(batch, step)
            if update:
                loss = update(loss, load_next, schedule(step))
            else:
                self.optimiser.update(load_next, schedule(step))
            yield loss

    def snapshot(self) -> Snapshot:
        parameters = self.parameters
        snapshot = {name: self.optimiser.save(parameters[name]) for name in parameters.specs}
        if not all(np.isfinite(array).all() for state in snapshot.values() for array in state):
            raise Error("the weights are not finite; lower the learning rate")
        return snapshot

    def restore(self, snapshot: Snapshot) -> None:
        for name, state in snapshot.items():
            self.optimiser.restore(self.parameters[name], *state)


class Requests(NamedTuple):
    signal: int  # the number of one that asks to stop, or 0
    save: bool


class SyncInterval(NamedTuple):
    """From one point at which all ranks hold the same state to the next."""

    batches: int
    loss: float
    requests: Requests  # as all ranks have agreed


def epoch_batches(
    lengths: Longs, batch_size: int, seed: int, epoch: int, strata: Longs | None = None
) -> list[Longs]:
    """With `strata`, a batch keeps to one stratum, and examples that have NONE go into any."""
    random = np.random.default_rng([seed, epoch])
    order = random.permutation(np.flatnonzero(lengths))
    starts = np.arange(0, len(order), batch_size)
    if strata is not None and len(hosts := strata[strata != NONE]):
        keys = np.where(strata[order] == NONE, random.choice(hosts, len(order)), strata[order])
        order, starts = order[np.argsort(keys, kind="stable")], random.permutation(starts)
    return [order[start : start + batch_size] for start in starts.tolist()]


def fitting_batch_size(lengths: Longs, most: int) -> int:
    """Small enough that an epoch of few examples still takes about a hundred steps."""
    return min(most, max(32, int(np.count_nonzero(lengths)) // 100))
