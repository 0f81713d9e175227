"""The one training loop."""

from __future__ import annotations

import dataclasses
import itertools
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pytreerae.arrays import Floats, Longs
from pytreerae.errors import Error, UsageError, argument, warn
from pytreerae.progress import progress_bar, say
from pytreerae.training.batching import Scaling, batch_factor, epoch_batches
from pytreerae.training.checkpoint import Checkpoint, Position, read_checkpoint, save_checkpoint
from pytreerae.training.distributed.shard import Shard
from pytreerae.training.distributed.sharded import ShardedLearner
from pytreerae.training.learner import Learner, Objective, Requests
from pytreerae.training.run import Run
from pytreerae.training.signals import held_signals, stop_for

Figures = dict[str, float]
_WARMUP_STEPS = 5  # at the least, where the batch has grown
# A trained model has lost AdaGrad's sums, whose first steps would otherwise undo its training.
FINE_TUNING_SCALE = 0.25


@dataclass(frozen=True)
class Plan:
    """`config` is a dataclass with `epochs`, `batch_size` and `seed`, and perhaps `patience`."""

    config: Any
    assess: Callable[[], Figures] = dict  # after each epoch; all ranks must give the same
    data: Mapping[str, str] = field(default_factory=dict)  # digests, by names of two words or more
    cooldown: float = 0.0  # the last share of the steps, over which the rates fall evenly to zero
    rate_scale: float = 1.0
    warmup: float = 0.0  # the first share of the steps, over which they rise evenly
    strata: Longs | None = None  # of all ranks' examples, as for `epoch_batches`
    scaling: Scaling = field(default_factory=Scaling)


def fit(objective: Objective, plan: Plan, run: Run) -> list[Figures]:
    """Trains in place, and returns each epoch's mean loss with what `assess` measured after it."""
    with held_signals(run.checkpoint is not None) as signals:
        history = _Training(objective, plan, run, signals).go()
    if signals:
        if run.group.leads:
            say(f"Stopped and saved after the last epoch; {run.way_on}.")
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
        self._shard = shard = Shard(run.group, objective.lengths)
        self._learner = (
            ShardedLearner(objective, plan.config.seed, shard, run.is_halved, self._requests)
            if run.group.size > 1
            else Learner(objective, plan.config.seed, shard.numbers)
        )
        self._examples = int(np.count_nonzero(shard.lengths))
        size = self._config.batch_size
        steps = self._config.epochs * math.ceil(self._examples / size)
        self._factor = batch_factor(run, plan.scaling, size, steps)
        self._identity = dataclasses.asdict(plan.config) | dict(plan.data)
        self._patience = getattr(plan.config, "patience", 0)
        self._at, self._best = Position(), dict[str, Floats]()
        self._saved_at = time.monotonic()

    def go(self) -> list[Figures]:
        self._resume()
        at, run = self._at, self._run
        if self._factor > 1:
            size = self._factor * self._config.batch_size
            run.say(f"{run.title}batches of {size:,}, by {argument('batch_factor', self._factor)}")
        while at.epoch <= self._config.epochs and not 0 < self._patience < at.epoch - at.best_epoch:
            self._train_epoch()
        if self._best:
            run.say(f"keeping epoch {at.best_epoch}, the best on the dev set")
            specs = self._learner.parameters.specs
            self._learner.restore(
                {
                    n: (v, np.zeros_like(v if specs[n].rate else v[:0]))
                    for n, v in self._best.items()
                }
            )
        return at.history

    @property
    def _epoch_steps(self) -> int:
        return -(-self._examples // int(self._factor * self._config.batch_size))

    def _requests(self) -> Requests:
        is_due = time.monotonic() - self._saved_at >= self._run.checkpoint_seconds
        return Requests(self._signals[0] if self._signals else 0, is_due)

    def _rate_scale(self, step: int) -> float:
        plan, steps = self._plan, self._config.epochs * self._epoch_steps
        rising = (step + 1) / max(_WARMUP_STEPS if self._factor > 1 else 1, plan.warmup * steps)
        falling = (steps - step) / max(1.0, plan.cooldown * steps)
        scale: float = plan.rate_scale * self._factor**plan.scaling.rate_power
        return scale * min(1.0, rising, falling)

    def _train_epoch(self) -> None:
        at, config, run, lengths = self._at, self._config, self._run, self._shard.lengths
        order = config.batch_size, config.seed, at.epoch, self._plan.strata, self._factor
        batches = epoch_batches(lengths, *order)[at.batches :]
        sizes = [int(lengths[batch].sum()) for batch in batches]
        title, learner = f"{run.title}epoch {at.epoch}/{config.epochs}", self._learner
        start, sent = time.perf_counter(), self._group.usage().bytes_sent
        first = (at.epoch - 1) * self._epoch_steps
        steps = itertools.count(first + at.batches)
        losses = learner.steps(map(self._shard.own, batches), steps, self._rate_scale)
        with progress_bar(title, "words", sum(sizes), run.progress) as bar:
            for loss, size in zip(losses, sizes, strict=True):
                at.batches, at.loss = at.batches + 1, at.loss + loss
                if not math.isfinite(at.loss):
                    step = first + at.batches
                    raise Error(f"the loss is not finite at step {step}; lower the learning rate")
                bar.update(size)
                requests = (
                    learner.agreed if isinstance(learner, ShardedLearner) else self._requests()
                )
                if requests.signal:
                    bar.close()
                    self._stop(requests.signal)
                if requests.save and at.batches < self._epoch_steps:
                    self._save()
        speed = f"{sum(sizes) / (time.perf_counter() - start):,.0f} words/s"
        if sent := self._group.usage().bytes_sent - sent:
            speed += f", {sent / max(1, len(batches)) / 1e6:.2f} MB sent a batch by each rank"
        learner.store()
        figures = {"loss": at.loss / self._examples, **self._plan.assess()}
        if run.time_left:
            speed += f"; {run.time_left.at(run.title.strip(), at.epoch / config.epochs)}"
        run.say(f"{title}: {describe_figures(figures)}, {speed}")
        if self._patience and (
            not at.best_epoch or _merit(figures) > _merit(at.history[at.best_epoch - 1])
        ):
            learner.snapshot()  # which refuses weights that are not finite
            at.best_epoch = at.epoch
            self._best = {name: values.copy() for name, values in learner.parameters.values.items()}
        at.history.append(figures)
        at.epoch, at.batches, at.loss = at.epoch + 1, 0, 0.0
        self._save()
        if number := max(self._group.gather(self._requests().signal)):
            self._stop(number)

    def _stop(self, number: int) -> None:
        self._save(must=True)
        if self._group.leads:
            at = f"{self._run.title}epoch {self._at.epoch}, batch {self._at.batches}"
            say(f"Stopped and saved at {at}; {self._run.way_on}.")
        self._group.gather(None)
        raise stop_for(number)

    def _save(self, must: bool = False) -> None:
        """A checkpoint that cannot be written is no reason to lose the run in memory."""
        if path := self._run.checkpoint:
            identity = self._identity | {"batch_factor": self._factor}
            checkpoint = Checkpoint(identity, self._at, self._learner.snapshot(), self._best)
            try:
                save_checkpoint(checkpoint, self._learner.parameters.specs, path, self._group)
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
                given = {"batch_factor": factor} if (factor := self._run.batch_factor) else {}
                return read_checkpoint(path, self._identity | given, self._learner.parameters.specs)
            if path.exists():
                remedy = f"to go on from it, stop now and pass {argument('resume', True)}"
                warn(f"{path} is from an unfinished run, and will be replaced; {remedy}")
            elif self._run.resume and not self._run.title:
                self._run.say(f"there is no {path} yet, so training starts from the beginning")
            return None

        if path and (found := self._group.from_leader(read)):
            self._at, self._best = found.position, found.best
            self._factor = found.identity["batch_factor"]
            self._learner.restore(found.snapshot)
            self._run.say(
                f"going on from {self._run.title}epoch {self._at.epoch}, batch {self._at.batches}"
            )
