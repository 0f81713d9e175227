"""A map of topics, on which each is a round island with a dot for each member and its name below.

A projection of all the vectors at once gives one cloud. Here the topics' centres are placed by
multidimensional scaling, and each island takes the free spot nearest to its place, so nothing
overlaps. Within an island, the members are spread along their own two principal axes. Lengths are
in pixels, before any zoom.
"""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from wcwidth import wcwidth

from pytreerae.arrays import Array, Floats, unit_rows
from pytreerae.formats.topics_page import LABEL_LINE_HEIGHT, Island, TopicMap

_ASPECT = 1.5
_FILLED_SHARE = 0.7  # of the map, that islands and names are meant to take
_DOTS_AREA = 130_000  # for all the dots
_LARGEST_DOT_AREA = 420
_GAP = 16  # between one topic and the next
_LABEL_WIDTH = 176
_LABEL_LINES = 3
_CHARACTER_WIDTH = 7.6
_GRID_STEPS = 160  # across the map
# Of a pixel beyond the map's side, and its top or bottom. One from the island's place costs 1.
_OUTSIDE_COSTS = np.array([[5], [12]])
_SCALING_ROUNDS = 60
_POWER_ROUNDS = 4
_AXES_SAMPLE = 1000
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class _Shape(NamedTuple):
    radius: float
    label_width: float
    label_lines: int

    def boxes(self) -> Array:
        """Of the island and its name, with half the gap: left, top, right and bottom."""
        half_width = self.label_width / 2
        bottom = self.radius + self.label_lines * LABEL_LINE_HEIGHT
        island = [-self.radius, -self.radius, self.radius, self.radius]
        label = [-half_width, self.radius, half_width, bottom]
        return np.asarray(np.array([island, label]) + np.array([-1, -1, 1, 1]) * _GAP / 2)

    def area(self) -> float:
        boxes = self.boxes()
        return float((boxes[:, 2:] - boxes[:, :2]).prod(axis=1).sum())


def map_of(meanings: Floats, members: Sequence[Sequence[int]], names: Sequence[str]) -> TopicMap:
    """Lays out topics.

    Args:
        meanings: The vectors that were clustered.
        members: For each topic, largest first, the rows to draw. It has at least one.
        names: Each topic's name.
    """
    if not members:
        return TopicMap(width=1, height=1, spacing=1, islands=[])
    spacing = math.sqrt(min(_DOTS_AREA / sum(map(len, members)), _LARGEST_DOT_AREA))
    shapes = []
    centres = []
    dots = []
    for rows, name in zip(members, names, strict=True):
        points = meanings[list(rows)]
        shapes.append(_shape_of(spacing * (math.sqrt(len(rows) / math.pi) + 0.45), name))
        centres.append(points.mean(axis=0))
        dots.append(spacing * _spread_evenly(_in_principal_plane(points)))

    places = _free_places(shapes, _scaled(unit_rows(np.stack(centres))))
    boxes = np.concatenate(
        [shape.boxes() + np.tile(place, 2) for shape, place in zip(shapes, places, strict=True)]
    )
    corner = boxes[:, :2].min(axis=0) - _GAP
    width, height = boxes[:, 2:].max(axis=0) + _GAP - corner
    islands = [
        Island(x, y, shape.radius, shape.label_width, shape.label_lines, island_dots)
        for (x, y), shape, island_dots in zip((places - corner).tolist(), shapes, dots, strict=True)
    ]
    return TopicMap(float(width), float(height), spacing, islands)


def _shape_of(radius: float, name: str) -> _Shape:
    """The room for a name is a guess. The page cuts short one that needs more."""
    width = max(2 * radius, _LABEL_WIDTH)
    columns = int(width / _CHARACTER_WIDTH)
    start = name[: columns * _LABEL_LINES]
    lines = textwrap.wrap("".join(letter * max(1, wcwidth(letter)) for letter in start), columns)
    return _Shape(radius, width, min(max(len(lines), 1), _LABEL_LINES))


def _in_principal_plane(points: Array) -> Array:
    """The points' places along the two axes on which they differ most, by power iteration."""
    sample = points[:: 1 + len(points) // _AXES_SAMPLE]
    sample = sample - sample.mean(axis=0)
    axes = np.random.default_rng(0).standard_normal((points.shape[1], 2)).astype(points.dtype)
    for _ in range(_POWER_ROUNDS):
        axes = np.linalg.qr(sample.T @ (sample @ axes))[0]
    return np.asarray(points @ axes.take([0, 1], axis=1, mode="clip"))


def _spread_evenly(places: Array) -> Array:
    """Moves each place to its own seed of a sunflower, where a seed has an area of 1."""
    seeds = np.arange(len(places))
    radii = np.sqrt((seeds + 0.5) / math.pi) if len(places) > 1 else np.zeros(1)
    angles = seeds * _GOLDEN_ANGLE
    sunflower = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
    spread = np.empty_like(sunflower)
    spread[_order_by_halving(places)] = sunflower[_order_by_halving(sunflower)]
    return spread


def _order_by_halving(places: Array) -> Array:
    """Their order in a k-d tree: halved by x, each half by y, and so on."""
    count = len(places)
    order = np.arange(count)
    for level in range(count.bit_length()):
        parts = (np.arange(count) << level) // count
        order = order[np.lexsort((places[order, level % 2], parts))]
    return order


def _ranks(values: Array) -> Array:
    return values.argsort(axis=0, kind="stable").argsort(axis=0)


def _scaled(centres: Floats) -> Array:
    """Places from -1/2 to 1/2 whose distances follow the centres', by SMACOF, spread by rank."""
    wanted = (1 - centres @ centres.T).clip(0).astype(float)
    places = _in_principal_plane(centres).astype(float)
    for _ in range(_SCALING_ROUNDS):
        offsets = places[:, None] - places
        distances = np.maximum(np.linalg.norm(offsets, axis=2), 1e-9)
        places = (offsets * (wanted / distances)[..., None]).mean(axis=1)
    return np.asarray((_ranks(_in_principal_plane(places)) + 0.5) / len(places) - 0.5)


def _free_places(shapes: list[_Shape], wanted_places: Array) -> Array:
    """For each shape in turn, the point of a grid nearest to its place, at which it meets none."""
    width = math.sqrt(sum(shape.area() for shape in shapes) / _FILLED_SHARE * _ASPECT)
    half_size = np.array([width, width / _ASPECT]) / 2
    # The grid reaches so far past the map that some point is always free.
    steps = np.arange(-_GRID_STEPS, _GRID_STEPS + 1) * width / _GRID_STEPS
    taken: list[Array] = []
    places = []
    for shape, wanted in zip(shapes, wanted_places * 2 * half_size, strict=True):
        boxes = shape.boxes()
        before = (-half_size - boxes[:, :2].min(axis=0))[:, None] - steps
        beyond = steps - (half_size - boxes[:, 2:].max(axis=0))[:, None]
        outside = np.maximum(before, beyond).clip(0)
        x_costs, y_costs = (steps - wanted[:, None]) ** 2 + (_OUTSIDE_COSTS * outside) ** 2
        costs = x_costs[:, None] + y_costs
        for box in boxes if taken else []:
            blocked = np.searchsorted(steps, np.array(taken) - box[[2, 3, 0, 1]])
            for left, top, right, bottom in blocked.tolist():
                costs[left:right, top:bottom] = np.inf
        place = steps[list(np.unravel_index(costs.argmin(), costs.shape))]
        places.append(place)
        taken += list(boxes + np.tile(place, 2))
    return np.array(places)
