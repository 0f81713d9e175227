"""Bytes as numbers from -1 to 1, by pulse-amplitude modulation. Stored vectors fix these rules.

A message takes as few bits of each number as it can, its *depth*, so a short one survives coarse
rounding. It follows its checksum, which also seeds a scrambling: any two messages are nearly
orthogonal.
"""

from __future__ import annotations

import hashlib
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Floats, Longs, unit_rows

MOST_BITS = 10  # in a number, which leaves room for rounding to float16 twice
_CHECKSUM_BYTES = 4
_LEAST_COSINE = 0.95


class Received(NamedTuple):
    """The rows that hold a message, and those messages."""

    rows: Longs
    messages: Array
    noise: Floats  # the distance from each row to what was sent, both at unit length


def capacity(size: int) -> int:
    """The most bytes in `size` numbers, which is a multiple of eight."""
    return size * MOST_BITS // 8 - _CHECKSUM_BYTES


def depths_of(lengths: Array, size: int) -> Array:
    """The bits in each of `size` numbers that messages of so many bytes need."""
    return np.asarray(-(-8 * (lengths + _CHECKSUM_BYTES) // size))  # rounded up


def modulate(messages: Array, lengths: Array, size: int, key: bytes) -> Floats:
    """Each message is a row of `capacity(size)` bytes, with zeros past its length."""
    numbers = np.zeros((len(messages), size), np.float32)
    depths = depths_of(lengths, size)
    for depth in np.unique(depths).tolist():
        rows = np.flatnonzero(depths == depth)
        plain = messages[rows, : size * depth // 8 - _CHECKSUM_BYTES]
        checksums = _checksums(plain, key)
        sent = np.hstack([checksums, _scrambled(plain, checksums)])
        bits = np.unpackbits(sent).reshape(-1, depth, size)
        levels = sum(bits[:, place].astype(np.int32) << place for place in range(depth))
        numbers[rows] = amplitudes_of(levels, depth)
    return numbers


def demodulate(numbers: Array, key: bytes) -> Received:
    """Tries each depth on each row, until one passes the checksum for this key."""
    size = numbers.shape[1]
    messages = np.zeros((len(numbers), capacity(size)), np.uint8)
    noise = np.full(len(numbers), np.nan, np.float32)
    unread = np.arange(len(numbers))
    for depth in range(1, MOST_BITS + 1):
        if not len(unread) or size * depth <= 8 * _CHECKSUM_BYTES:
            continue
        levels = nearest_levels(numbers[unread], depth)
        bits = levels[:, None] >> np.arange(depth, dtype=np.uint16)[:, None] & 1
        sent = np.packbits(bits).reshape(len(unread), -1)
        checksums, scrambled = np.hsplit(sent, [_CHECKSUM_BYTES])
        plain = _scrambled(scrambled, checksums)
        passed = np.flatnonzero((_checksums(plain, key) == checksums).all(axis=1))

        # A blend of two messages can round to one of them.
        expected = unit_rows(amplitudes_of(levels[passed], depth))
        distances = np.linalg.norm(expected - unit_rows(numbers[unread[passed]]), axis=1)
        is_near = 1 - distances**2 / 2 > _LEAST_COSINE
        sound = passed[is_near]
        messages[unread[sound], : plain.shape[1]] = plain[sound]
        noise[unread[sound]] = distances[is_near]
        unread = np.delete(unread, sound)
    rows = np.flatnonzero(~np.isnan(noise))
    return Received(rows, messages[rows], noise[rows])


def nearest_levels(numbers: Array, depth: int) -> Array:
    """For each number, which of the 2 ** depth levels it is nearest."""
    shares = (numbers.clip(-1, 1) + 1) / 2
    return np.asarray(np.minimum(shares * 2**depth, 2**depth - 1).astype(np.uint16))


def amplitudes_of(levels: Array | int, depth: int) -> Array:
    """The number that stands for each level."""
    return np.asarray((2 * levels + 1) / 2**depth - 1)


def _checksums(rows: Array, key: bytes) -> Array:
    digests = [hashlib.shake_128(key + row.tobytes()).digest(_CHECKSUM_BYTES) for row in rows]
    return _matrix(digests)


def _scrambled(rows: Array, seeds: Array) -> Array:
    """Its own inverse."""
    masks = [hashlib.shake_128(seed.tobytes()).digest(rows.shape[1]) for seed in seeds]
    return np.asarray(rows ^ _matrix(masks))


def _matrix(rows: list[bytes]) -> Array:
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
