"""What a model gives the loop, and the one learner, which takes steps on it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Longs
from pytreerae.errors import Error
from pytreerae.nn.parameters import Parameters
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.training.distributed.group import ProcessGroup

Schedule = Callable[[int], float]  # scales the learning rates of each step
Snapshot = dict[str, tuple[Floats, Floats]]  # each parameter's values and the optimiser's sums
Loaded = tuple[Longs, Any]  # the numbers of some examples, and their batch
Upcoming = list[tuple[int, Loaded | None]]  # the next step and its batch, once that is loaded


@dataclass(frozen=True)
class Objective:
    """`load` makes a batch of some examples. It runs beside the last step's update, so it may read
    no weights. `loss` runs the forward pass over that batch, and returns its summed loss.

    `reads` names the sparse tables. For a batch and its step, it gives all the rows that `loss` may
    read; under MPI, the others are stale.

    Ranks hold the examples in turn, unless they have taken them by `seats_of` their `numbers`.
    """

    parameters: Parameters
    lengths: Longs  # the words in each example; empty ones are left out
    loss: Callable[[Tape, Any], float]
    load: Callable[[Longs, Workspace], Any] = lambda examples, work: examples
    reads: Mapping[str, Callable[[Any, int], Array]] = field(default_factory=dict)
    numbers: Longs | None = None  # of each example, among those of all ranks

    def shard(self, group: ProcessGroup) -> Objective:
        """This rank's turn of the examples, where every rank holds them all."""
        turn = group.turn_of(len(self.lengths))
        return replace(
            self, lengths=self.lengths[turn], load=lambda rows, work: self.load(turn[rows], work)
        )


class Learner:
    """`numbers` places this rank's examples among those of all ranks."""

    agreed: Requests | None = None  # what all ranks are to do after the last step, if several

    def __init__(self, objective: Objective, seed: int = 0, numbers: Longs | None = None) -> None:
        self.objective = objective
        self.parameters = objective.parameters
        self._seed = seed
        self._numbers = np.arange(len(objective.lengths)) if numbers is None else numbers
        self.optimiser = _core.Optimiser()
        self.gradients = self.optimiser.gradients
        self._work = Workspace()
        self._add(list(self.parameters.specs))
        # The update still reads one batch while the next is loaded.
        self._batch_spaces = itertools.cycle([Workspace(), Workspace()])

    def load(self, examples: Longs) -> Loaded:
        """Makes the batch of some examples."""
        return self._numbers[examples], self.objective.load(examples, next(self._batch_spaces))

    def backpropagate(self, loaded: Loaded, step: int = 0) -> float:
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
    ) -> Iterator[float]:
        """Learns from each batch and yields its loss. Each loads during the update before it."""
        numbered = zip(batches, itertools.count() if steps is None else steps, strict=False)
        loaded = ((step, self.load(batch) if len(batch) else None) for batch, step in numbered)
        upcoming: Upcoming = []

        def load_next() -> None:
            upcoming.extend(itertools.islice(loaded, 1))

        load_next()
        self._begin(upcoming)
        while upcoming:
            step, batch = upcoming.pop()
            loss = 0.0 if batch is None else self.backpropagate(batch, step)
            yield self._update(loss, load_next, upcoming, schedule(step))

    def store(self) -> None:
        """Brings `parameters.values` up to date."""
        self.optimiser.store()

    def snapshot(self) -> Snapshot:
        """The state to go on from. Raises Error if any of it is not finite."""
        snapshot = {name: self._state(name) for name in self.parameters.specs}
        if not all(np.isfinite(array).all() for state in snapshot.values() for array in state):
            raise Error("the weights are not finite; lower the learning rate")
        return snapshot

    def restore(self, snapshot: Snapshot) -> None:
        """Takes up a state that `snapshot` gave."""
        for name, state in snapshot.items():
            self.optimiser.restore(self.parameters[name], *state)

    def _add(self, names: list[str]) -> None:
        for name in names:
            spec = self.parameters.specs[name]
            self.optimiser.add(
                self.parameters[name], rate=spec.rate, epsilon=spec.epsilon, decay=spec.decay
            )

    def _begin(self, upcoming: Upcoming) -> None:
        """Before the first step."""

    def _update(
        self, loss: float, load_next: Callable[[], object], upcoming: Upcoming, rate_scale: float
    ) -> float:
        self.optimiser.update(load_next, rate_scale)
        return loss

    def _state(self, name: str) -> tuple[Array, Array]:
        return self.optimiser.save(self.parameters[name])


class Requests(NamedTuple):
    """What the loop is asked to do between two steps."""

    signal: int  # the number of one that asks to stop, or 0
    save: bool
