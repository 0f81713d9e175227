"""Near examples, for a model that trains on them."""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Longs
from pytreerae.training.distributed.group import ProcessGroup

_SEARCHED_ROWS = 16_384


def neighbours_of(vectors: Array, count: int, group: ProcessGroup) -> Longs:
    """For each unit vector, the rows of the nearest others within a random part of them all."""
    order = np.random.default_rng(0).permutation(len(vectors))
    found = np.zeros((len(order), count), np.int64)
    for rows in np.array_split(order, -(-len(order) // _SEARCHED_ROWS)):
        part = vectors[rows].astype(np.float32)
        own = np.array_split(part, group.size)[group.rank]
        nearest, _ = _core.top_k(own, part, None, min(count + 1, len(rows)))
        nearest = np.concatenate(group.gather(nearest))
        found[rows] = rows[nearest.take(range(1, count + 1), axis=1, mode="wrap")]
    return found
