"""How a parameter is cut into the shards that ranks own, as in csrc/optimiser/sharded.h."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pytreerae.arrays import Floats
from pytreerae.nn.parameters import Shape


def shard_shape(shape: Shape, rank: int, ranks: int) -> tuple[int, int]:
    """Of what `shard_of` gives."""
    if len(shape) == 2:
        return len(range(rank, shape[0], ranks)), shape[1]
    return shape[0], -(-math.prod(shape[1:]) // ranks)


def shard_of(whole: Floats, rank: int, ranks: int) -> Floats:
    """A copy of every `ranks`-th row of a table, or of one slice of each matrix."""
    if whole.ndim == 2:
        return whole[rank::ranks].copy()
    count, width = shard_shape(whole.shape, rank, ranks)
    by_column = whole.transpose(0, 2, 1).reshape(count, -1)
    shard = by_column[:, rank * width : (rank + 1) * width]
    return np.ascontiguousarray(np.pad(shard, [(0, 0), (0, width - shard.shape[1])]))


def joined(shards: Sequence[Floats], shape: Shape) -> Floats:
    """The parameter that these are all the shards of."""
    whole = np.empty(shape, np.float32)
    if len(shape) == 2:
        for rank, shard in enumerate(shards):
            whole[rank :: len(shards)] = shard
    else:
        transposed = whole.transpose(0, 2, 1)
        transposed[:] = np.hstack(shards)[:, : whole[0].size].reshape(transposed.shape)
    return whole
