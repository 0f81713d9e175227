"""Clusters of vectors, by spherical k-means."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Longs, nonzero_rows, offsets_of, unit_rows
from pytreerae.errors import UsageError
from pytreerae.nn.tape import Mixture, Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.text.decoded import Decoded

_MOST_TOPICS = 10_000
_MOST_ROUNDS = 50
_TRIED_SEEDS = 8
_BLOCK_ROWS = 4096


class Topic(NamedTuple):
    """A cluster: its name, and its members' rows and cosines to its centre, nearest first.

    The name is a sentence written for the centre, or failing that, the nearest member.
    """

    sentence: Decoded
    rows: list[int]
    cosines: list[float]


class Cluster(NamedTuple):
    """A centre of unit length, and its members' rows and cosines, nearest first."""

    centre: Floats
    rows: Longs
    cosines: Array


def check_topic_count(k: int) -> None:
    """Raises UsageError unless there can be so many."""
    if not 1 <= k <= _MOST_TOPICS:
        raise UsageError(f"k must be from 1 to {_MOST_TOPICS:,}, not {k}")


def meaning_size_of(widths: Mapping[str, int]) -> int:
    """How many of a vector's first numbers are clustered, in a space with these `widths`."""
    return widths.get("meaning", widths["all"])


def clusters_of(vectors: Floats, k: int, seed: int) -> list[Cluster]:
    """Up to `k`, largest first, of the vectors that are not zeros. Those have unit length."""
    check_topic_count(k)
    rows = np.flatnonzero(nonzero_rows(vectors))
    if not len(rows):
        return []
    points = np.ascontiguousarray(vectors) if len(rows) == len(vectors) else vectors[rows]
    centres, assignments = _settled(points, _seeds(points, k, np.random.default_rng(seed)))

    blocks = (slice(first, first + _BLOCK_ROWS) for first in range(0, len(rows), _BLOCK_ROWS))
    products = [np.einsum("ij,ij->i", points[part], centres[assignments[part]]) for part in blocks]
    cosines = np.concatenate(products).clip(-1, 1)
    order = np.lexsort((-cosines, assignments))
    ends = np.cumsum(np.bincount(assignments, minlength=len(centres)))
    clusters = [
        Cluster(centre, rows[members], cosines[members])
        for centre, members in zip(centres, np.split(order, ends[:-1]), strict=True)
        if len(members)
    ]
    return sorted(clusters, key=lambda cluster: -len(cluster.rows))


def _settled(points: Floats, centres: Floats) -> tuple[Floats, Array]:
    """Lloyd's rounds: the centres that they end at, and each point's."""
    work = Workspace()
    padded_points = Tape(work.part("points")).input(points)
    assignments = np.zeros(0, np.int32)
    for _ in range(_MOST_ROUNDS):
        previous = assignments
        assignments = _core.top_k(points, centres, None, 1)[0].ravel()
        offsets = offsets_of(np.bincount(assignments, minlength=len(centres)))
        means = Mixture.averaging(offsets, np.argsort(assignments, kind="stable"))
        centres = unit_rows(Tape(work).mix(means, padded_points).unpadded)
        if np.array_equal(previous, assignments):
            break
    return centres, assignments


def _seeds(points: Floats, k: int, random: np.random.Generator) -> Floats:
    """Greedy k-means++: each is the most helpful of a few points drawn by their distance."""
    chosen: list[int] = []
    gaps = np.full(len(points), 2.0)  # from each point to its nearest seed
    while len(chosen) < k and gaps.max() > 1e-5:
        tried = random.choice(len(points), _TRIED_SEEDS, p=gaps / gaps.sum())
        gaps_to_tried = (1 - np.einsum("ij,kj->ki", points, points[tried])).clip(0)
        gaps_after = np.minimum(gaps, gaps_to_tried)
        best = gaps_after.sum(axis=1).argmin()
        chosen.append(tried[best])
        gaps = gaps_after[best]
    return points[chosen]
