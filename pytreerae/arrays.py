"""Array types and index arithmetic that every layer shares."""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Mask = NDArray[np.bool_]
_Item = TypeVar("_Item")

NONE = -1  # in an array of indices, where there is nothing to point at


def offsets_of(lengths: Array) -> Longs:
    """Where each run starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Array, lengths: Array) -> Longs:
    """The indices of the runs, one after another."""
    offsets = offsets_of(lengths)
    indices: Longs = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)
    return indices


def count_values(values: Array, size: int) -> Longs:
    """`np.bincount`, without its 8-byte copy of the whole input."""
    counts = np.zeros(size, np.int64)
    step = 1 << 22
    for start in range(0, len(values), step):
        counts += np.bincount(values[start : start + step], minlength=size)
    return counts


def runs_within(lengths: Array, budget: int) -> list[slice]:
    """Cuts a list into runs whose lengths sum to at most `budget`, or that hold one item."""
    if 0 < len(lengths) <= budget and lengths.sum() <= budget:
        return [slice(0, len(lengths))]
    offsets = offsets_of(lengths)
    runs, start = [], 0
    while start < len(lengths):
        end = max(start + 1, int(np.searchsorted(offsets, offsets[start] + budget, "right")) - 1)
        runs.append(slice(start, end))
        start = end
    return runs


def sorted_set(values: Array) -> Array:
    """`np.unique`, whose hashing is many times slower than a sort for millions of integers."""
    ordered = np.sort(values, axis=None)
    return np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])


def numbered(keys: Longs) -> tuple[Longs, Longs, Longs]:
    """`np.unique` with the inverse and the counts, for keys that are not negative.

    Where a key and its place fit one integer, a plain sort does, which is several times faster.
    """
    place_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + place_bits > 63:
        return np.unique(keys, return_inverse=True, return_counts=True)
    ordered = keys << place_bits
    ordered |= np.arange(len(keys))
    ordered.sort()
    place_mask = (1 << place_bits) - 1
    places = ordered & place_mask
    ordered >>= place_bits
    is_first = np.ones(len(keys), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    distinct = ordered[is_first]
    counts = np.diff(np.flatnonzero(is_first), append=len(keys))
    inverse = ordered  # whose memory is free now
    inverse[places] = np.repeat(np.arange(len(counts), dtype=np.uint32), counts)
    return distinct, inverse, counts


def find_sorted(keys: Array, wanted: Array) -> tuple[Longs, Mask]:
    """Where each wanted value is among sorted keys, and whether it is there at all."""
    rows = np.searchsorted(keys, wanted)
    found = rows < len(keys)
    found[found] = keys[rows[found]] == wanted[found]
    return rows, found


def places_in_runs(keys: Array) -> Longs:
    """For sorted keys: how many equal ones come before each."""
    places: Longs = np.arange(len(keys)) - np.searchsorted(keys, keys)
    return places


def climb(parents: Longs) -> Longs:
    """The top above each item, which is its own parent. Below a cycle, some item of that."""
    for _ in range(len(parents).bit_length()):
        if np.array_equal(higher := parents[parents], parents):
            break
        parents = higher
    return parents


def components(edges: Longs, size: int) -> Longs:
    """For each node, the lowest one that it is connected to."""
    labels, (a, b) = np.arange(size), edges.T
    while (labels[a] != labels[b]).any():
        np.minimum.at(labels, np.maximum(labels[a], labels[b]), np.minimum(labels[a], labels[b]))
        labels = climb(labels)
    return labels


def unit_rows(rows: Array) -> Floats:
    """Rows of zeros stay as they are."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.maximum(lengths, 1e-30), np.float32)


def row_dots(first: Floats, second: Floats) -> Array:
    """The dot product of each row with the same row of the other matrix."""
    return np.asarray(np.einsum("ij,ij->i", first, second))


def leading_directions(rows: Array, width: int) -> Floats:
    """The `directions` of the first `width` numbers. Shorter rows are filled up with zeros."""
    leading = directions(rows[:, :width])
    missing = width - leading.shape[1]
    return np.pad(leading, [(0, 0), (0, missing)]) if missing else leading


def directions(rows: Array) -> Floats:
    """`unit_rows` for numbers of any type, however large or small."""
    rows = rows.astype(np.result_type(rows, np.float32), copy=False)
    largest = np.abs(rows).max(axis=-1, keepdims=True, initial=0)
    return unit_rows(rows / np.where(largest > 0, largest, 1))


def nonzero_rows(rows: Array) -> Mask:
    """Whether each has a number that is not zero."""
    return np.asarray(rows.any(axis=1))


def hashes_of(values: Array) -> Array:
    """64 bits for each integer."""
    mixed = (values.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray((mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9))


def hash_of(text: str) -> int:
    """The same in every process, unlike `hash`."""
    return zlib.crc32(text.encode(errors="replace"))


def in_lists(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    stream = iter(items)
    while part := list(itertools.islice(stream, size)):
        yield part
