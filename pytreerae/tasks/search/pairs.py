"""The pairs of rows whose cosine reaches a threshold.

Comparing every two takes time by the square of the rows. So many rows are first dealt into cells:
each goes to the few centres that are nearest to it, and meets only the rows that share one. With
n rows, m cells for each and c centres, that takes n c + (n m)^2 / 2c products, not n^2 / 2.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints, Longs, directions
from pytreerae.errors import argument, warn
from pytreerae.tasks.search.nearest import NearestByCosine, native_rows

_MOST_ROWS_WITHOUT_CELLS = 100_000
_LEAST_THRESHOLD_FOR_CELLS = 0.6  # rows that are farther apart seldom share one
_TILE_ROWS = 2048
_PAIRS_AT_ONCE = 4096
_ROUNDING = 1e-5  # so that equal vectors reach a threshold of one
_SAMPLED_ROWS_A_CENTRE = 16
_CENTRE_ROUNDS = 2


class Pairs(NamedTuple):
    """Each pair's lower row, its higher row, and their cosine."""

    firsts: Longs
    seconds: Longs
    cosines: Floats

    def take(self, places: Array | slice) -> Pairs:
        """Some of them."""
        return Pairs(self.firsts[places], self.seconds[places], self.cosines[places])


def pairs_among(
    matrix: Array, rows: Longs, threshold: float, all_pairs: bool, release: Callable[[], None]
) -> Iterator[Pairs]:
    """Each near pair once, a few at a time. A warning tells if some may be missing.

    Args:
        matrix: Finite vectors, which may be mapped.
        rows: Those to compare, in order.
        threshold: The least cosine.
        all_pairs: Whether to do without cells, however many rows there are.
        release: Called when the pages that were read are not soon needed again.
    """
    if all_pairs or len(rows) <= _MOST_ROWS_WITHOUT_CELLS or threshold < _LEAST_THRESHOLD_FOR_CELLS:
        yield from _every_pair(matrix, rows, threshold, release)
        return

    warn(
        f"of {len(rows):,} rows, each is compared only with those of its own regions, so a few "
        f"pairs near the threshold may be missed; {argument('all_pairs', True)} compares them all"
    )
    yield from pairs_in_cells(matrix, rows, threshold)
    release()


def pairs_in_cells(matrix: Array, rows: Longs, threshold: float) -> Iterator[Pairs]:
    """The near pairs that share a cell. Each comes from the first cell that it shares."""
    # Enough for random directions, which are the hardest case, to share a cell 98 times in 100 if
    # they just reach the threshold.
    cells_a_row = 2 + math.ceil(40 * (1 - threshold) - _ROUNDING)
    centres = _centres(matrix, rows, math.ceil(cells_a_row * math.sqrt(len(rows)) / 2))
    cells = np.full((len(matrix), cells_a_row), -1, np.int32)
    cells[rows] = _nearest_centres(matrix, rows, centres, cells_a_row)
    for cell, members in _members(cells):
        # A cell's rows lie all over the file, so its pages are worth keeping for the next.
        for pairs in _every_pair(matrix, members, threshold, release=lambda: None):
            first_cells = cells[pairs.firsts][:, :, None]
            is_shared = first_cells == cells[pairs.seconds][:, None, :]
            has_met = (is_shared & (first_cells >= 0) & (first_cells < cell)).any(axis=(1, 2))
            if not has_met.all():
                yield pairs.take(~has_met)


def _every_pair(
    matrix: Array, rows: Longs, threshold: float, release: Callable[[], None]
) -> Iterator[Pairs]:
    """Of the rows, a tile against a tile at a time."""
    tiles = _tiles(rows)
    for place, firsts in enumerate(tiles):
        first_vectors = _vectors(matrix, firsts)
        for seconds in tiles[place:]:
            second_vectors = None if seconds is firsts else _vectors(matrix, seconds)
            found = _core.near_pairs(first_vectors, second_vectors, threshold - _ROUNDING)
            release()
            first_places, second_places, cosines = found
            for start in range(0, len(cosines), _PAIRS_AT_ONCE):
                part = slice(start, start + _PAIRS_AT_ONCE)
                yield Pairs(
                    firsts=firsts[first_places[part]],
                    seconds=seconds[second_places[part]],
                    cosines=cosines[part].clip(-1, 1),
                )


def _tiles(rows: Longs) -> list[Longs]:
    """The rows in runs of about one size, none empty."""
    return np.array_split(rows, math.ceil(len(rows) / _TILE_ROWS)) if len(rows) else []


def _vectors(matrix: Array, rows: Longs) -> Array:
    """Some rows, which are in order, for the core. Neighbours are not copied."""
    are_neighbours = rows[-1] - rows[0] == len(rows) - 1
    return native_rows(matrix[rows[0] : rows[-1] + 1] if are_neighbours else matrix[rows])


def _centres(matrix: Array, rows: Longs, count: int) -> Floats:
    """Up to `count`, by a few rounds of k-means on a sample. The same rows give the same ones."""
    drawn = np.random.default_rng(0).permutation(rows)[: count * _SAMPLED_ROWS_A_CENTRE]
    centres = directions(matrix[drawn[:count]])
    sample = np.sort(drawn)
    for _ in range(_CENTRE_ROUNDS):
        nearest = _nearest_centres(matrix, sample, centres, 1)
        for centre, places in _members(nearest):
            tiles = _tiles(sample[places])
            centres[centre] = sum(directions(matrix[tile]).sum(axis=0) for tile in tiles)
    return centres


def _nearest_centres(matrix: Array, rows: Longs, centres: Floats, count: int) -> Ints:
    """`count` for each of the rows, filled up with -1."""
    parts = []
    for tile in _tiles(rows):
        nearest = NearestByCosine(_vectors(matrix, tile), count)
        nearest.add(0, centres)
        parts.append(nearest.ranked()[0].astype(np.int32))
    return np.concatenate(parts)


def _members(cells: Ints) -> Iterator[tuple[int, Longs]]:
    """Each cell that some rows of `cells` name, and those rows, in order."""
    order = np.argsort(cells, axis=None, kind="stable")
    sorted_cells = cells.ravel()[order]
    starts = np.flatnonzero(sorted_cells[1:] != sorted_cells[:-1]) + 1
    for places in np.split(order, starts):
        cell = int(cells.flat[places[0]])
        if cell >= 0:
            yield cell, places // cells.shape[1]
