"""The one training loop."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np
from tqdm import tqdm

from pytreerae.arrays import Longs
from pytreerae.errors import Error


class Learner(Protocol):
    @property
    def lengths(self) -> Longs:
        """The number of words in each example. Empty ones are left out."""

    def step(self, examples: Longs, number: int) -> float:
        """Learns from one batch and returns its summed loss. `number` counts steps from zero."""


def epoch_batches(lengths: Longs, batch_size: int, seed: int, epoch: int) -> Iterator[Longs]:
    order = np.random.default_rng([seed, epoch]).permutation(np.flatnonzero(lengths))
    return (order[start : start + batch_size] for start in range(0, len(order), batch_size))


def fit(
    learner: Learner,
    *,
    epochs: int,
    batch_size: int,
    seed: int,
    assess: Callable[[], dict[str, float]],
    progress: bool,
) -> list[dict[str, float]]:
    """Trains, and returns each epoch's mean loss with what `assess` measured after it."""
    lengths = learner.lengths
    words, examples = int(lengths.sum()), np.count_nonzero(lengths)
    history, number = [], 0
    for epoch in range(1, epochs + 1):
        title, total, start = f"epoch {epoch}/{epochs}", 0.0, time.perf_counter()
        with _progress_bar(title, words, progress) as bar:
            for batch in epoch_batches(lengths, batch_size, seed, epoch):
                total += learner.step(batch, number)
                number += 1
                if not math.isfinite(total):
                    raise Error(f"the loss is not finite at step {number}; lower the learning rate")
                bar.update(int(lengths[batch].sum()))
        speed = words / (time.perf_counter() - start)
        history.append({"loss": total / examples, **assess()})
        if progress:
            figures = describe_figures(history[-1])
            print(f"{title}: {figures}, {speed:,.0f} words/s", file=sys.stderr)
    return history


def _progress_bar(title: str, words: int, shown: bool) -> tqdm[Any]:
    # A log file gets a line now and then, not ten a second.
    interval = 0.1 if shown and sys.stderr.isatty() else 30
    return tqdm(
        desc=title,
        total=words,
        unit=" words",
        unit_scale=True,
        leave=False,
        mininterval=interval,
        maxinterval=max(10, interval),
        disable=not shown,
    )


def describe_figures(figures: dict[str, float]) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {value:{'.1%' if name.endswith('accuracy') else '.4f'}}"
        for name, value in figures.items()
    )
