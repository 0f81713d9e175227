"""What the loop asks of a model, and taking steps in one process."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Longs

Prepared = TypeVar("Prepared")
Parameter = _core.Weights | _core.LookupTable
Schedule = Callable[[int], float]  # scales the learning rates of each step


class Learner(Protocol[Prepared]):
    @property
    def lengths(self) -> Longs:
        """The number of words in each example. Empty ones are left out."""

    @property
    def gradients(self) -> _core.Gradients: ...

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        """All that a checkpoint must hold."""

    def prepare(self, examples: Longs, step: int) -> Prepared:
        """Makes a batch, whose random choices depend on the step and the examples alone. The last
        step's update is running, so no weights may be read, and the last batch must stay as it is.
        """

    def backpropagate(self, batch: Prepared, /) -> float:
        """Returns the batch's summed loss, and leaves its gradients in `gradients`."""


class Requests(NamedTuple):
    signal: int  # the number of one that asks to stop, or 0
    save: bool


class SyncInterval(NamedTuple):
    """The way from one point at which all ranks hold the same state to the next."""

    batches: int
    loss: float
    requests: Requests  # as all ranks have agreed


class Stepper:
    """Takes steps alone. Subclasses take them with other ranks."""

    def __init__(self, learner: Learner[Any], requests: Callable[[], Requests]) -> None:
        self._learner, self._requests = learner, requests

    def intervals(
        self, batches: list[Longs], first: int, rate_scale: Schedule
    ) -> Iterator[SyncInterval]:
        """`first` is the number of the first batch's step."""
        for loss in run_steps(self._learner, batches, itertools.count(first), rate_scale):
            yield SyncInterval(1, loss, self._requests())


def run_steps(
    learner: Learner[Any],
    batches: Iterable[Longs],
    steps: Iterable[int] | None = None,
    rate_scale: Schedule = lambda step: 1.0,
    update: Callable[[float, Callable[[], object], float], float] | None = None,
) -> Iterator[float]:
    """Learns from each batch and yields its loss. Each is prepared during the update before it.

    `update` takes the loss, the work to do meanwhile and the pace, and gives the loss to yield.
    """
    numbered = zip(batches, itertools.count() if steps is None else steps, strict=False)
    prepared = ((step, learner.prepare(ex, step) if len(ex) else None) for ex, step in numbered)
    ready = list(itertools.islice(prepared, 1))

    def prepare_next() -> None:
        ready.extend(itertools.islice(prepared, 1))

    while ready:
        step, batch = ready.pop()
        loss = 0.0 if batch is None else learner.backpropagate(batch)
        if update:
            loss = update(loss, prepare_next, rate_scale(step))
        else:
            learner.gradients.update(prepare_next, rate_scale(step))
        yield loss


def epoch_batches(lengths: Longs, batch_size: int, seed: int, epoch: int) -> list[Longs]:
    order = np.random.default_rng([seed, epoch]).permutation(np.flatnonzero(lengths))
    return [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
