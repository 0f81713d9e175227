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
from pytreerae.training.precision import in_bfloat16, rounded_weights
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
    is_accurate_in_bfloat16: bool = False


def fit(objective: Objective, plan: Plan, run: Run) -> list[Figures]:
    """Trains in place, and returns each epoch's mean loss with what `assess` measured after it."""
    rounded = rounded_weights(objective.parameters, run, plan.is_accurate_in_bfloat16)
    with held_signals(run.checkpoint is not None) as signals, in_bfloat16(rounded):
        history = _Training(objective, plan, run, signals).go()
    if signals:
        if run.group.leads:
            say(f"Stopped and saved after the last epoch; {run.way_on}.")
        raise stop_for(signals[0])
    return history


def describe_figures(figures: Figures) -> str:
    """For a line of progress."""
    return ", ".join(
        f"{name.replace('_', ' ')} {value:{'.1%' if name.endswith('accuracy') else '.4f'}}"
        for name, value in figures.items()
    )


def check_patience(patience: int, has_dev: bool) -> None:
    """Refuses early stopping that has nothing to go by."""
    if patience and not has_dev:
        raise UsageError("stopping early needs a dev set to stop by; pass one, or drop patience")


def _merit(figures: Figures) -> list[float]:
    """Accuracies should rise, and all else but the training loss should fall."""
    return [v if name.endswith("accuracy") else -v for name, v in figures.items() if name != "loss"]


class _Training:
    def __init__(self, objective: Objective, plan: Plan, run: Run, signals: list[int]) -> None:
        self._plan = plan
        self._run = run
        self._signals = signals
        self._config = plan.config
        self._group = run.group
        self._shard = Shard(run.group, objective.lengths, objective.numbers)
        self._is_seated = objective.numbers is not None
        self._learner = self._new_learner(objective)
        self._examples = int(np.count_nonzero(self._shard.lengths))
        batch_size = self._config.batch_size
        steps = self._config.epochs * math.ceil(self._examples / batch_size)
        self._factor = batch_factor(run, plan.scaling, batch_size, steps)
        self._identity = dataclasses.asdict(plan.config) | dict(plan.data)
        self._patience = getattr(plan.config, "patience", 0)
        self._position = Position()
        self._best_values: dict[str, Floats] = {}
        self._saved_at = time.monotonic()

    def go(self) -> list[Figures]:
        self._resume()
        run = self._run
        if self._factor > 1:
            size = self._factor * self._config.batch_size
            run.say(f"{run.title}batches of {size:,}, by {argument('batch_factor', self._factor)}")
        while self._position.epoch <= self._config.epochs and not self._is_out_of_patience():
            self._train_epoch()
        if self._best_values:
            run.say(f"keeping epoch {self._position.best_epoch}, the best on the dev set")
            self._restore_best()
        return self._position.history

    def _new_learner(self, objective: Objective) -> Learner:
        seed = self._config.seed
        if self._group.size == 1:
            return Learner(objective, seed, self._shard.numbers)
        return ShardedLearner(objective, seed, self._shard, self._run.is_halved, self._requests)

    def _is_out_of_patience(self) -> bool:
        return 0 < self._patience < self._position.epoch - self._position.best_epoch

    def _restore_best(self) -> None:
        specs = self._learner.parameters.specs
        snapshot = {}
        for name, values in self._best_values.items():
            sums = np.zeros_like(values if specs[name].rate else values[:0])  # frozen: none
            snapshot[name] = (values, sums)
        self._learner.restore(snapshot)

    @property
    def _epoch_steps(self) -> int:
        return -(-self._examples // int(self._factor * self._config.batch_size))

    def _requests(self) -> Requests:
        is_due = time.monotonic() - self._saved_at >= self._run.checkpoint_seconds
        return Requests(self._signals[0] if self._signals else 0, is_due)

    def _rate_scale(self, step: int) -> float:
        plan = self._plan
        steps = self._config.epochs * self._epoch_steps
        rising = (step + 1) / max(_WARMUP_STEPS if self._factor > 1 else 1, plan.warmup * steps)
        falling = (steps - step) / max(1.0, plan.cooldown * steps)
        scale: float = plan.rate_scale * self._factor**plan.scaling.rate_power
        return scale * min(1.0, rising, falling)

    def _train_epoch(self) -> None:
        position = self._position
        run = self._run
        title = f"{run.title}epoch {position.epoch}/{self._config.epochs}"
        speed = self._learn_from_batches(title)
        self._learner.store()
        figures = {"loss": position.loss / self._examples, **self._plan.assess()}
        run.say(f"{title}: {describe_figures(figures)}, {speed}")
        if self._patience:
            self._keep_if_best(figures)

        position.history.append(figures)
        position.epoch += 1
        position.batches = 0
        position.loss = 0.0
        self._save()
        signal_number = max(self._group.gather(self._requests().signal))
        if signal_number:
            self._stop(signal_number)

    def _learn_from_batches(self, title: str) -> str:
        """Takes the steps that are left of this epoch, and says how fast they went."""
        position = self._position
        batches = epoch_batches(
            self._shard.lengths,
            batch_size=self._config.batch_size,
            seed=self._config.seed,
            epoch=position.epoch,
            strata=self._plan.strata,
            factor=self._factor,
            is_seated=self._is_seated,
        )[position.batches :]
        word_counts = [int(self._shard.lengths[batch].sum()) for batch in batches]
        first_step = (position.epoch - 1) * self._epoch_steps
        start_time = time.perf_counter()
        sent_before = self._group.usage().bytes_sent

        losses = self._learner.steps(
            map(self._shard.local_rows, batches),
            steps=itertools.count(first_step + position.batches),
            schedule=self._rate_scale,
        )
        with progress_bar(title, "words", sum(word_counts), self._run.progress) as bar:
            for loss, word_count in zip(losses, word_counts, strict=True):
                position.batches += 1
                position.loss += loss
                if not math.isfinite(position.loss):
                    step = first_step + position.batches
                    raise Error(f"the loss is not finite at step {step}; lower the learning rate")
                bar.update(word_count)
                requests = self._learner.agreed or self._requests()
                if requests.signal:
                    bar.close()
                    self._stop(requests.signal)
                if requests.save and position.batches < self._epoch_steps:
                    self._save()

        speed = f"{sum(word_counts) / (time.perf_counter() - start_time):,.0f} words/s"
        sent = self._group.usage().bytes_sent - sent_before
        if sent:
            speed += f", {sent / max(1, len(batches)) / 1e6:.2f} MB sent a batch by each rank"
        return speed

    def _keep_if_best(self, figures: Figures) -> None:
        position = self._position
        if position.best_epoch:
            best_figures = position.history[position.best_epoch - 1]
            if not _merit(figures) > _merit(best_figures):
                return
        self._learner.snapshot()  # which refuses weights that are not finite
        position.best_epoch = position.epoch
        values = self._learner.parameters.values
        self._best_values = {name: array.copy() for name, array in values.items()}

    def _stop(self, number: int) -> None:
        self._save(must=True)
        if self._group.leads:
            at = f"{self._run.title}epoch {self._position.epoch}, batch {self._position.batches}"
            say(f"Stopped and saved at {at}; {self._run.way_on}.")
        self._group.gather(None)
        raise stop_for(number)

    def _save(self, must: bool = False) -> None:
        """A checkpoint that cannot be written is no reason to lose the run in memory."""
        path = self._run.checkpoint
        if path:
            identity = self._identity | {"batch_factor": self._factor}
            checkpoint = Checkpoint(
                identity, self._position, self._learner.snapshot(), self._best_values
            )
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
                factor = self._run.batch_factor
                given = {"batch_factor": factor} if factor else {}
                return read_checkpoint(path, self._identity | given, self._learner.parameters.specs)
            if path.exists():
                remedy = f"to go on from it, stop now and pass {argument('resume', True)}"
                warn(f"{path} is from an unfinished run, and will be replaced; {remedy}")
            elif self._run.resume and not self._run.title:
                self._run.say(f"there is no {path} yet, so training starts from the beginning")
            return None

        found = self._group.from_leader(read) if path else None
        if found:
            self._position = found.position
            self._best_values = found.best
            self._factor = found.identity["batch_factor"]
            self._learner.restore(found.snapshot)
            place = f"epoch {found.position.epoch}, batch {found.position.batches}"
            self._run.say(f"going on from {self._run.title}{place}")
