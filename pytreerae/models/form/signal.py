"""Bytes as numbers from -1 to 1, by pulse-amplitude modulation. Stored vectors fix these rules.

A message takes as few bits of each number as it can, so a short one survives coarse rounding. It
follows its checksum, which also seeds a scrambling: any two messages are nearly orthogonal.
"""

from __future__ import annotations

import hashlib

import numpy as np

from pytreerae.arrays import Array, Floats, Longs, unit_rows

MOST_BITS = 10  # in a number, which leaves room for rounding to float16 twice
_CHECKSUM = 4
_LEAST_COSINE = 0.95


def capacity(size: int) -> int:
    """The most bytes in `size` numbers, which is a multiple of eight."""
    return size * MOST_BITS // 8 - _CHECKSUM


def modulate(messages: Array, lengths: Array, size: int, key: bytes) -> Floats:
    """Each message is a row of `capacity(size)` bytes, with zeros past its length."""
    numbers = np.zeros((len(messages), size), np.float32)
    depths = -(-8 * (lengths + _CHECKSUM) // size)
    for depth in np.unique(depths).tolist():
        rows = np.flatnonzero(depths == depth)
        plain = messages[rows, : size * depth // 8 - _CHECKSUM]
        sums = _checksums(plain, key)
        bits = np.unpackbits(np.hstack([sums, _scrambled(plain, sums)])).reshape(-1, depth, size)
        levels = sum(bits[:, place].astype(np.int32) << place for place in range(depth))
        numbers[rows] = (2 * levels + 1) / 2**depth - 1
    return numbers


def demodulate(numbers: Array, key: bytes) -> tuple[Longs, Array]:
    """The rows that hold a message with this key, and those messages."""
    size = numbers.shape[1]
    messages = np.zeros((len(numbers), capacity(size)), np.uint8)
    rows, shares = np.arange(len(numbers)), (numbers.clip(-1, 1) + 1) / 2
    for depth in range(1, MOST_BITS + 1):
        if len(rows) and size * depth > 8 * _CHECKSUM:
            levels = np.minimum(shares[rows] * 2**depth, 2**depth - 1).astype(np.uint16)
            bits = levels[:, None] >> np.arange(depth, dtype=np.uint16)[:, None] & 1
            sums, rest = np.hsplit(np.packbits(bits).reshape(len(rows), -1), [_CHECKSUM])
            plain = _scrambled(rest, sums)
            is_sound = (_checksums(plain, key) == sums).all(axis=1)
            # A blend of two messages can round to one of them.
            sent, given = unit_rows(levels - (2**depth - 1) / 2), unit_rows(numbers[rows])
            is_sound &= (sent * given).sum(axis=1) > _LEAST_COSINE
            messages[rows[is_sound], : plain.shape[1]] = plain[is_sound]
            rows = rows[~is_sound]
    found = np.setdiff1d(np.arange(len(numbers)), rows)
    return found, messages[found]


def _checksums(rows: Array, key: bytes) -> Array:
    return _matrix([hashlib.shake_128(key + row.tobytes()).digest(_CHECKSUM) for row in rows])


def _scrambled(rows: Array, seeds: Array) -> Array:
    """Its own inverse."""
    masks = [hashlib.shake_128(seed.tobytes()).digest(rows.shape[1]) for seed in seeds]
    return np.asarray(rows ^ _matrix(masks))


def _matrix(rows: list[bytes]) -> Array:
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
