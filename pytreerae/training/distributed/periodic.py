"""The periodic mode: each rank takes some steps alone, and then they merge.

With AdaGrad's sums S, a rank that moved by d has in effect met the gradient d sqrt(S). The merge
adds up those gradients and the growth of the sums, and takes the step that they call for, so that
all ranks hold one state again. Ranks that moved the same row have partly mended the same faults,
so that step is scaled down by their number, and they step boldly to make up for it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats, Ints, Longs, Mask
from pytreerae.training.distributed.shard import Shard
from pytreerae.training.learner import Learner, Requests, Schedule, SyncInterval

_CHUNK_FLOATS = 1 << 17  # small enough to stay in cache from one pass over it to the next
# These were set on a dev set, with 2 and 8 ranks.
_DAMPING, _BOLDNESS, _MOST_BOLD_RANKS = 0.75, 0.7, 8  # the first two are powers of the ranks
_RANKS_A_BATCH = 4  # the most that share one batch; beyond that, a step covers more batches
_STEPS_A_LENGTHENING = 4


class _Tracked:
    """A parameter, with its state at the last merge."""

    def __init__(self, learner: Learner, name: str) -> None:
        self.parameter, self.spec = learner.parameters[name], learner.parameters.specs[name]
        self.optimiser = learner.optimiser
        self.values, self.squares = self.optimiser.state(self.parameter)
        self.old_values, self.old_squares = self.values.copy(), self.squares.copy()

    def touched(self) -> Mask:
        changed: Mask = (self.squares != self.old_squares).any(axis=1)
        changed |= (self.values != self.old_values).any(axis=1)
        return changed

    def change(self, rows: Ints) -> Floats:
        squares = self.squares[rows]
        moved = (self.values[rows] - self.old_values[rows]) * np.sqrt(squares + self.spec.epsilon)
        return np.stack([moved, squares - self.old_squares[rows]])

    def apply(self, rows: Ints, total: Floats) -> None:
        squares = np.maximum(self.old_squares[rows] + total[1], 0)
        values = self.old_values[rows] + total[0] / np.sqrt(squares + self.spec.epsilon)
        if isinstance(self.parameter, _core.Weights):
            self.optimiser.mark_changed(self.parameter, rows)
        elif self.spec.unit_rows:
            values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-30)
        self.values[rows] = self.old_values[rows] = values
        self.squares[rows] = self.old_squares[rows] = squares

    def undo(self) -> None:
        self.values[:], self.squares[:] = self.old_values, self.old_squares
        if isinstance(self.parameter, _core.Weights):
            self.optimiser.mark_changed(self.parameter, np.arange(len(self.values), dtype=np.int32))


class PeriodicMode:
    """In each step, a rank takes its own examples from two or more batches."""

    def __init__(
        self, learner: Learner, requests: Callable[[], Requests], shard: Shard, period: int
    ) -> None:
        self._learner, self._requests = learner, requests
        self._shard, self._group, self._period = shard, shard.group, period
        self._tracked = [_Tracked(learner, name) for name in learner.trained]

    def intervals(
        self, batches: list[Longs], first: int, schedule: Schedule
    ) -> Iterator[SyncInterval]:
        group, start = self._group, 0
        width = max(2, group.size // _RANKS_A_BATCH)
        boldness = min(group.size, _MOST_BOLD_RANKS) ** _BOLDNESS
        while start < len(batches):
            # Early steps are long, so the period starts at one.
            period = min(self._period, 1 + (first + start) // (_STEPS_A_LENGTHENING * width))
            window = batches[start : start + period * width]
            rounds = range(0, len(window), width)
            own = (self._shard.own(np.concatenate(window[at : at + width])) for at in rounds)
            steps = (first + start + min(at + group.rank % width, len(window) - 1) for at in rounds)
            loss = 0.0
            for step_loss in self._learner.steps(
                own, steps, lambda step: schedule(step) * boldness
            ):
                loss += step_loss
                if self._requests().signal:
                    break
            losses, signals, saves = zip(*group.gather((loss, *self._requests())), strict=True)
            if any(signals):
                # Back to the last merge, so that a resumed run merges where this one would have.
                for tracked in self._tracked:
                    tracked.undo()
                yield SyncInterval(0, 0.0, Requests(max(signals), True))
                return
            self._merge()
            start += len(window)
            yield SyncInterval(len(window), sum(losses), Requests(0, saves[0]))

    def _merge(self) -> None:
        """Each chunk is sent while the next is worked out."""
        flags = np.concatenate([tracked.touched() for tracked in self._tracked]).astype(np.int16)
        self._group.start_sum(flags)()
        pending: list[tuple[Callable[[], None], _Tracked, Ints, Floats]] = []

        def finish(keep: int) -> None:
            while len(pending) > keep:
                wait, tracked, rows, total = pending.pop(0)
                wait()
                tracked.apply(rows, total)

        for tracked in self._tracked:
            count, width = tracked.values.shape
            users, flags = flags[:count], flags[count:]
            touched = np.flatnonzero(users).astype(np.int32)
            step = max(1, _CHUNK_FLOATS // width)
            for start in range(0, len(touched), step):
                rows = touched[start : start + step]
                change = tracked.change(rows)
                change[0] *= (users[rows] ** -_DAMPING)[:, None].astype(np.float32)
                if tracked.spec.decay < 1:  # these sums are running means, which ranks average
                    change[1] /= users[rows, None]
                pending.append((self._group.start_sum(change), tracked, rows, change))
                finish(keep=2)
        finish(keep=0)
