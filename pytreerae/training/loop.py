"""The one training loop."""

from __future__ import annotations

import dataclasses
import itertools
import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pytreerae.arrays import Floats, Longs
from pytreerae.errors import Error, UsageError, argument, warn
from pytreerae.progress import progress_bar, say
from pytreerae.training.checkpoint import (
    Checkpoint,
    Position,
    read_checkpoint,
    write_checkpoint,
)
from pytreerae.training.distributed.exact import ExactMode
from pytreerae.training.distributed.periodic import PeriodicMode
from pytreerae.training.distributed.shard import Shard
from pytreerae.training.learner import (
    Learner,
    Objective,
    Requests,
    Schedule,
    SyncInterval,
    epoch_batches,
)
from pytreerae.training.run import Run
from pytreerae.training.signals import held_signals, stop_for

Figures = dict[str, float]
# Takes steps on batches, the first of which has the given number.
_Intervals = Callable[[list[Longs], int, Schedule], Iterator[SyncInterval]]
# A trained model has lost AdaGrad's sums, whose first steps would otherwise undo its training.
FINE_TUNING_SCALE = 0.25


@dataclass(frozen=True)
class Plan:
    """`config` is a dataclass with `epochs`, `batch_size` and `seed`, and perhaps `patience`."""

    config: Any
    assess: Callable[[], Figures] = dict  # after each epoch, on the leader
    data: Mapping[str, str] = field(default_factory=dict)  # digests, by names of two words or more
    cooldown: float = 0.0  # the last share of the steps, over which the rates fall evenly to zero
    rate_scale: float = 1.0
    warmup: float = 0.0  # the first share of the steps, over which they rise evenly
    strata: Longs | None = None  # of all ranks' examples, as for `epoch_batches`


def fit(objective: Objective, plan: Plan, run: Run) -> list[Figures]:
    """Trains in place, and returns each epoch's mean loss with what `assess` measured after it."""
    with held_signals(run.checkpoint is not None) as signals:
        history = _Training(objective, plan, run, signals).go()
    if signals:
        if run.group.leads:
            say(f"Stopped and saved after the last epoch; go on with {argument('resume', True)}.")
        raise stop_for(signals[0])
    return history


def describe_figures(figures: Figures) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {value:{'.1%' if name.endswith('accuracy') else '.4f'}}"
        for name, value in figures.items()
    )


def check_patience(patience: int, has_dev: bool) -> None:
    if patience and not has_dev:
        raise UsageError("stopping early needs a dev set to stop by; pass one, or drop patience")


def _merit(figures: Figures) -> list[float]:
    """Accuracies should rise, and all else but the training loss should fall."""
    return [v if name.endswith("accuracy") else -v for name, v in figures.items() if name != "loss"]


class _Training:
    def __init__(self, objective: Objective, plan: Plan, run: Run, signals: list[int]) -> None:
        self._plan, self._run, self._signals = plan, run, signals
        self._config, self._group = plan.config, run.group
        self._shard = Shard(run.group, objective.lengths)
        self._learner = Learner(objective, plan.config.seed, self._shard.numbers)
        self._examples = int(np.count_nonzero(self._shard.lengths))
        self._epoch_steps = math.ceil(self._examples / self._config.batch_size)
        self._identity = dataclasses.asdict(plan.config) | dict(plan.data)
        self._patience = getattr(plan.config, "patience", 0)
        self._at, self._best = Position(), dict[str, Floats]()
        self._saved_at = time.monotonic()

    def go(self) -> list[Figures]:
        self._resume()
        at, intervals = self._at, self._mode()
        while at.epoch <= self._config.epochs and not 0 < self._patience < at.epoch - at.best_epoch:
            self._train_epoch(intervals)
        if self._best:
            self._run.say(f"keeping epoch {at.best_epoch}, the best on the dev set")
            last = self._learner.snapshot()
            self._learner.restore({name: (self._best[name], last[name][1]) for name in last})
        return at.history

    def _mode(self) -> _Intervals:
        shared, period = (self._learner, self._requests, self._shard), self._run.sync_every or 1
        if self._group.size == 1:
            return self._alone
        return (ExactMode(*shared) if period == 1 else PeriodicMode(*shared, period)).intervals

    def _alone(
        self, batches: list[Longs], first: int, schedule: Schedule
    ) -> Iterator[SyncInterval]:
        for loss in self._learner.steps(batches, itertools.count(first), schedule):
            yield SyncInterval(1, loss, self._requests())

    def _requests(self) -> Requests:
        is_due = time.monotonic() - self._saved_at >= self._run.checkpoint_seconds
        return Requests(self._signals[0] if self._signals else 0, is_due)

    def _rate_scale(self, step: int) -> float:
        steps = self._config.epochs * self._epoch_steps
        rising = (step + 1) / max(1.0, self._plan.warmup * steps)
        falling = (steps - step) / max(1.0, self._plan.cooldown * steps)
        return self._plan.rate_scale * min(1.0, rising, falling)

    def _train_epoch(self, intervals: _Intervals) -> None:
        at, config, run, lengths = self._at, self._config, self._run, self._shard.lengths
        order = config.batch_size, config.seed, at.epoch, self._plan.strata
        batches = epoch_batches(lengths, *order)[at.batches :]
        sizes = [int(lengths[batch].sum()) for batch in batches]
        title, done = f"{run.title}epoch {at.epoch}/{config.epochs}", 0
        start = time.perf_counter()
        sent = self._group.bytes_sent
        first = (at.epoch - 1) * self._epoch_steps
        with progress_bar(title, "words", sum(sizes), run.progress) as bar:
            for count, loss, requests in intervals(batches, first + at.batches, self._rate_scale):
                at.batches, at.loss = at.batches + count, at.loss + loss
                if not math.isfinite(at.loss):
                    step = first + at.batches
                    raise Error(f"the loss is not finite at step {step}; lower the learning rate")
                bar.update(sum(sizes[done : (done := done + count)]))
                if requests.signal:
                    bar.close()
                    self._stop(requests.signal)
                if requests.save and done < len(batches):
                    self._save()
        speed = f"{sum(sizes) / (time.perf_counter() - start):,.0f} words/s"
        if sent := self._group.bytes_sent - sent:
            speed += f", {sent / len(batches) / 1e6:.2f} MB sent a batch by each rank"
        self._learner.optimiser.store()
        figures = {"loss": at.loss / self._examples, **self._group.from_leader(self._plan.assess)}
        run.say(f"{title}: {describe_figures(figures)}, {speed}")
        if self._patience and (
            not at.best_epoch or _merit(figures) > _merit(at.history[at.best_epoch - 1])
        ):
            snapshot = self._learner.snapshot()
            at.best_epoch = at.epoch
            self._best = {name: state[0] for name, state in snapshot.items()}
        at.history.append(figures)
        at.epoch, at.batches, at.loss = at.epoch + 1, 0, 0.0
        self._save()
        if number := max(self._group.gather(self._requests().signal)):
            self._stop(number)

    def _stop(self, number: int) -> None:
        self._save(must=True)
        if self._group.leads:
            at = f"{self._run.title}epoch {self._at.epoch}, batch {self._at.batches}"
            say(f"Stopped and saved at {at}; go on with {argument('resume', True)}.")
        self._group.gather(None)
        raise stop_for(number)

    def _save(self, must: bool = False) -> None:
        """A checkpoint that cannot be written is no reason to lose the run in memory."""
        path = self._run.checkpoint
        if path and self._group.leads:
            snapshot = self._learner.snapshot()
            try:
                write_checkpoint(Checkpoint(self._identity, self._at, snapshot, self._best), path)
            except Error as error:
                if must:
                    raise
                warn(f"{error}; training goes on, and any earlier checkpoint stays")
        self._saved_at = time.monotonic()

    def _resume(self) -> None:
        path = self._run.checkpoint

        def read() -> Checkpoint | None:
            assert path
            if path.exists() and self._run.resume:
                return read_checkpoint(path, self._identity, self._learner.snapshot())
            if path.exists():
                remedy = f"to go on from it, stop now and pass {argument('resume', True)}"
                warn(f"{path} is from an unfinished run, and will be replaced; {remedy}")
            elif self._run.resume and not self._run.title:
                self._run.say(f"there is no {path} yet, so training starts from the beginning")
            return None

        if path and (found := self._group.from_leader(read)):
            self._at, self._best = found.position, found.best
            self._learner.restore(found.snapshot)
            self._run.say(
                f"going on from {self._run.title}epoch {self._at.epoch}, batch {self._at.batches}"
            )
