"""Decoding vectors that have been scaled since they were encoded, as cosine stores keep them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pytreerae.arrays import Array, Floats
from pytreerae.models.tree_rae.reading import NEARLY_EXACT, Reading

# Reads the rows that are not zeros; if the flag is set, at any scale.
Reader = Callable[[Floats, bool], list[Reading | None]]

_STARTING_LENGTH = 2.5  # that of a usual sentence; refinement finds its way from twice or half that
# An encoding holds its root's word, of unit length, and comes out of tanh.
_TOO_SHORT, _TOO_LARGE = 0.5, 1.5
# Wrong words leave a residual at about right angles to their encoding. A wrong scale does not.
_SHARE_ALONG = 0.25
_CONVINCING = 0.01  # a distance that leaves room for vectors rounded to 8 bits


def at_any_scale(vectors: Array, read: Reader) -> list[Reading | None]:
    """A vector is read as it stands, unless its length or that reading shows it to be scaled."""
    peaks = np.abs(vectors, dtype=float).max(axis=1, keepdims=True)
    units = vectors / np.where(peaks > 0, peaks, 1)  # whose squares cannot overflow or vanish
    norms = np.linalg.norm(units, axis=1, keepdims=True).clip(1)
    lengths = peaks.clip(max=_TOO_LARGE) * norms
    scaled = (abs(lengths - 1) < NEARLY_EXACT) | (lengths < _TOO_SHORT) | (peaks > _TOO_LARGE)

    readings = read(np.float32(~scaled) * vectors.clip(-1, 1).astype(np.float32), False)
    doubted = scaled | np.array(list(map(_seems_scaled, readings)), bool)[:, None]
    if not doubted.any():
        return readings
    starts = (doubted * units * (_STARTING_LENGTH / norms)).astype(np.float32)
    for row, second in enumerate(read(starts, True)):
        first = readings[row]
        if second and (not first or _mends(first, second, lengths[row, 0] / _STARTING_LENGTH)):
            readings[row] = second
    return readings


def _seems_scaled(reading: Reading | None) -> bool:
    if reading is None or reading.distance < NEARLY_EXACT:
        return False
    return abs(reading.scale - 1) > _SHARE_ALONG * reading.distance * abs(reading.scale)


def _mends(first: Reading, second: Reading, stretch: float) -> bool:
    """`stretch` is the length of the first one's vector, over that of the second one's."""
    is_scaled = abs(second.scale * stretch - 1) > NEARLY_EXACT
    return is_scaled and second.distance < min(first.distance / 2, _CONVINCING)
