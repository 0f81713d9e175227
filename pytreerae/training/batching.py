"""Which examples go into each batch, and how large a batch may grow."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import NONE, Longs, places_in_runs
from pytreerae.training.run import Run

_LEAST_DRAWS = 16  # from each lane in a batch, or its lengths would vary too little
_LONGEST = 255  # longer examples count as of one length
_SEATS_IN_A_ROW = 100  # one less than a prime, so that the skips reach every rank


class Scaling(NamedTuple):
    """How far a model's batch can grow with no loss of accuracy. The rates grow with it."""

    most_batch: int = 4096
    least_steps: int = 2000  # of a whole run
    rate_power: float = 0.25  # of the factor
    batches_a_rank: int = 1  # more, where one is too little work to pay for its exchange


def batch_factor(run: Run, scaling: Scaling, batch_size: int, steps: int) -> int:
    """How many batches make one step, for a run that would take `steps` with one."""
    ranks = run.group.size
    period = run.sync_every or 0
    if run.batch_factor or ranks == 1 or period == 1:
        return run.batch_factor or 1
    limit = min(scaling.most_batch // batch_size, steps // scaling.least_steps)
    factor = min(period, 2 * limit) if period else min(scaling.batches_a_rank * ranks, limit)
    # The ranks' shares are equal if their number divides the lanes.
    return factor - factor % ranks if factor >= ranks else 1 << max(0, factor.bit_length() - 1)


def seats_of(numbers: Longs) -> Longs:
    """Numbers that skip one now and then. Ranks that take examples by these get equal work even
    from a corpus with a rhythm, such as a long line and then a short one."""
    return numbers + numbers // _SEATS_IN_A_ROW


def epoch_batches(
    lengths: Longs,
    batch_size: int,
    seed: int,
    epoch: int,
    strata: Longs | None = None,
    factor: int = 1,
    is_seated: bool = False,
) -> list[Longs]:
    """With `strata`, a batch keeps to one stratum, and examples that have NONE go into any.

    Ranks hold the examples in turn by their numbers, or if `is_seated`, by `seats_of` those.
    """
    random = np.random.default_rng([seed, epoch])
    order = random.permutation(np.flatnonzero(lengths))
    factor = min(factor, max(1, len(order)))
    if factor > 1:
        most = 1 << max(0, (batch_size // _LEAST_DRAWS).bit_length() - 1)
        lanes = factor * math.gcd(batch_size, most)
        lane_of = (seats_of(order) if is_seated else order) % lanes
        order = order[_balanced(lane_of, lengths[order], lanes, random)]
    size = factor * batch_size
    starts = np.arange(0, len(order), size)
    hosts = np.zeros(0, np.int64) if strata is None else strata[strata != NONE]
    if strata is not None and len(hosts):
        keys = np.where(strata[order] == NONE, random.choice(hosts, len(order)), strata[order])
        order = order[np.argsort(keys, kind="stable")]
        starts = random.permutation(starts)
    return [order[start : start + size] for start in starts.tolist()]


def _balanced(lane_of: Longs, lengths: Longs, lanes: int, random: np.random.Generator) -> Longs:
    """An order of the examples in which each turn takes one of about the same length from every
    lane. A lane belongs to one rank, so each rank gets an equal part of any batch."""
    keys = lane_of * (_LONGEST + 1) + lengths.clip(max=_LONGEST)
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    turns = places_in_runs(lane_of[order])
    grid = np.full((turns.max(initial=0) + 1, lanes), NONE, np.int64)
    grid[random.permutation(len(grid))[turns], lane_of[order]] = order
    return np.asarray(grid[grid != NONE])


def fitting_batch_size(lengths: Longs, most: int) -> int:
    """Small enough that an epoch of few examples still takes about a hundred steps."""
    return min(most, max(32, int(np.count_nonzero(lengths)) // 100))
