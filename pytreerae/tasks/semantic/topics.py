"""Clusters of meanings, by spherical k-means."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Longs, offsets_of, unit_rows
from pytreerae.errors import UsageError
from pytreerae.nn.tape import Mixture, Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.text.decoded import Decoded

_MOST_TOPICS = 10_000
_MOST_ROUNDS = 50
_TRIED_SEEDS = 8


class Topic(NamedTuple):
    """A cluster: the sentence written for its centre, and its members' rows, nearest first."""

    sentence: Decoded
    rows: list[int]
    cosines: list[float]


class Cluster(NamedTuple):
    centre: Floats
    rows: Longs
    cosines: Array


def clusters_of(vectors: Floats, k: int, seed: int) -> list[Cluster]:
    """Up to `k`, largest first, of the vectors that are not zeros. Those have unit length."""
    if not 1 <= k <= _MOST_TOPICS:
        raise UsageError(f"k must be from 1 to {_MOST_TOPICS:,}, not {k}")
    if not len(rows := np.flatnonzero(vectors.any(axis=1))):
        return []
    points, work = vectors[rows], Workspace()
    centres, owners = _seeds(points, k, np.random.default_rng(seed)), np.zeros(0, np.int32)
    x = Tape(work.part("points")).input(points)
    for _ in range(_MOST_ROUNDS):
        last, owners = owners, _core.top_k(points, centres, None, 1)[0].ravel()
        offsets = offsets_of(np.bincount(owners, minlength=len(centres)))
        members = Mixture.averaging(offsets, np.argsort(owners, kind="stable"))
        centres = unit_rows(Tape(work).mix(members, x).unpadded)
        if np.array_equal(last, owners):
            break
    cosines = np.einsum("ij,ij->i", points, centres[owners]).clip(-1, 1)
    groups = np.split(np.lexsort((-cosines, owners)), offsets[1:-1])
    found = [
        Cluster(c, rows[own], cosines[own])
        for c, own in zip(centres, groups, strict=True)
        if len(own)
    ]
    return sorted(found, key=lambda cluster: -len(cluster.rows))


def _seeds(points: Floats, k: int, random: np.random.Generator) -> Floats:
    """Greedy k-means++: each is the most helpful of a few points drawn by their distance."""
    chosen, gaps = list[int](), np.full(len(points), 2.0)
    while len(chosen) < k and gaps.max() > 1e-5:
        tried = random.choice(len(points), _TRIED_SEEDS, p=gaps / gaps.sum())
        after = np.minimum(gaps, (1 - np.einsum("ij,kj->ki", points, points[tried])).clip(0))
        chosen.append(tried[best := after.sum(axis=1).argmin()])
        gaps = after[best]
    return points[chosen]
