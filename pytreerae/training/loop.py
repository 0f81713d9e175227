"""The one training loop."""

from __future__ import annotations

import itertools
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TypeVar

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Longs
from pytreerae.errors import Error
from pytreerae.progress import progress_bar

Prepared = TypeVar("Prepared")


class Learner(Protocol[Prepared]):
    @property
    def lengths(self) -> Longs:
        """The number of words in each example. Empty ones are left out."""

    @property
    def gradients(self) -> _core.Gradients: ...

    def prepare(self, examples: Longs, step: int) -> Prepared:
        """Makes a batch. The last step's update is running, so no weights may be read, and the
        last batch must stay as it is."""

    def backpropagate(self, batch: Prepared, /) -> float:
        """Returns the batch's summed loss, and leaves its gradients in `gradients`."""


def run_steps(
    learner: Learner[Any],
    batches: Iterable[Longs],
    first: int = 0,
    pace: Callable[[int], float] = lambda step: 1.0,
) -> Iterator[float]:
    """Learns from each batch and yields its loss. Each is prepared during the update before it.

    `pace` scales the learning rates of each step.
    """
    prepared = (learner.prepare(examples, step) for step, examples in enumerate(batches, first))
    ready, steps = list(itertools.islice(prepared, 1)), itertools.count(first)
    while ready:
        loss = learner.backpropagate(ready.pop())
        learner.gradients.update(
            lambda: ready.extend(itertools.islice(prepared, 1)), pace(next(steps))
        )
        yield loss


def epoch_batches(lengths: Longs, batch_size: int, seed: int, epoch: int) -> list[Longs]:
    order = np.random.default_rng([seed, epoch]).permutation(np.flatnonzero(lengths))
    return [order[start : start + batch_size] for start in range(0, len(order), batch_size)]


def fit(
    learner: Learner[Any],
    *,
    epochs: int,
    batch_size: int,
    seed: int,
    assess: Callable[[], dict[str, float]],
    progress: bool,
    cooldown: float = 0.0,
    title: str = "",
) -> list[dict[str, float]]:
    """Trains, and returns each epoch's mean loss with what `assess` measured after it.

    Over the last `cooldown` share of the steps, the learning rates fall evenly to zero.
    """
    lengths = learner.lengths
    words, examples = int(lengths.sum()), np.count_nonzero(lengths)
    steps = epochs * math.ceil(examples / batch_size)

    def pace(step: int) -> float:
        return min(1.0, (steps - step) / max(1.0, cooldown * steps))

    history, number = [], 0
    for epoch in range(1, epochs + 1):
        label, total, start = f"{title}epoch {epoch}/{epochs}", 0.0, time.perf_counter()
        batches = epoch_batches(lengths, batch_size, seed, epoch)
        with progress_bar(label, "words", words, progress) as bar:
            for batch, loss in zip(batches, run_steps(learner, batches, number, pace), strict=True):
                total += loss
                number += 1
                if not math.isfinite(total):
                    raise Error(f"the loss is not finite at step {number}; lower the learning rate")
                bar.update(int(lengths[batch].sum()))
        speed = words / (time.perf_counter() - start)
        history.append({"loss": total / examples, **assess()})
        if progress:
            figures = describe_figures(history[-1])
            print(f"{label}: {figures}, {speed:,.0f} words/s", file=sys.stderr)
    return history


def describe_figures(figures: dict[str, float]) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {value:{'.1%' if name.endswith('accuracy') else '.4f'}}"
        for name, value in figures.items()
    )
