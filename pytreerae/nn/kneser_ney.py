"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), as sorted arrays.

An n-gram's key is the index of its first n - 1 words among the (n - 1)-grams, times the radix,
plus its last word. So a whole batch is scored with one binary search for each order.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Ints, Longs, Mask, find_sorted, numbered
from pytreerae.text.sequences import Sequences

# For counts of 1, 2 and more, where the text is too small to estimate them.
_FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


class KneserNey:
    """For each order n, `values` has `keys.n`, the discounted probability `shares.n` of each
    n-gram, and the weight `backoffs.n` that each (n - 1)-gram leaves to the order below."""

    def __init__(self, order: int, words: int, values: dict[str, Array]) -> None:
        self._order, self._words, self.values = order, words, values
        contexts = 1
        for n in range(1, order + 1):
            keys = values[f"keys.{n}"]
            if values[f"shares.{n}"].shape != keys.shape or values[f"backoffs.{n}"].shape != (
                contexts,
            ):
                raise ValueError(f"the tables of order {n} do not fit")
            contexts = len(keys)

    @staticmethod
    def train(targets: Sequences, order: int, words: int, least: int = 1) -> KneserNey:
        """Above the first order, an n-gram seen under `least` times leaves its share to backoff."""
        values: dict[str, Array] = {}
        is_context_kept = np.ones(1, bool)
        orders = itertools.chain(_counted(targets, order, words), [None])
        for n, (grams, longer) in enumerate(itertools.pairwise(orders), 1):
            assert grams
            is_kept = (grams.counts >= least) | (n == 1)
            counts = grams.counts
            if longer:  # below the top order, count distinct words before, where there can be any
                words_before = np.bincount(longer.suffixes, minlength=len(counts))
                counts = np.where(grams.opens, counts, words_before)
            contexts = grams.keys // (words + 1)
            discounts = np.where(is_kept, _discounts(counts)[np.minimum(counts, 3)], counts)
            totals = np.bincount(contexts, counts, len(is_context_kept))[is_context_kept]
            freed = np.bincount(contexts, discounts, len(is_context_kept))[is_context_kept]

            contexts = (np.cumsum(is_context_kept) - 1)[contexts[is_kept]]
            shares = (counts[is_kept] - discounts[is_kept]) / totals[contexts]
            backoffs = np.where(totals > 0, freed / np.maximum(totals, 1), 1)
            values[f"keys.{n}"] = contexts * (words + 1) + grams.keys[is_kept] % (words + 1)
            values[f"shares.{n}"] = shares.astype(np.float32)
            values[f"backoffs.{n}"] = backoffs.astype(np.float32)
            is_context_kept = is_kept
        return KneserNey(order, words, values)

    def of_sequences(self, targets: Sequences) -> Array:
        ids, positions = _with_starts(targets, self._words)
        probabilities = np.full(len(ids), 1 / self._words)
        ends, contexts = np.arange(len(ids)), np.zeros(len(ids), np.int64)
        for n in range(1, self._order + 1):
            grams, found = find_sorted(
                self.values[f"keys.{n}"], contexts * (self._words + 1) + ids[ends]
            )
            probabilities[ends] *= self.values[f"backoffs.{n}"][contexts]
            probabilities[ends[found]] += self.values[f"shares.{n}"][grams[found]]
            # An n-gram that was seen is the context of the next word, if its sentence goes on.
            found &= positions.take(ends + 1, mode="wrap") > 0
            ends, contexts = ends[found] + 1, grams[found]
        return np.asarray(np.log(probabilities[positions > 0]))


class _Grams(NamedTuple):
    """The distinct n-grams of one order."""

    keys: Longs
    counts: Array
    opens: Mask  # whether each begins with the start symbol
    suffixes: Array  # the index of its last n - 1 words, among the order below


def _counted(targets: Sequences, order: int, words: int) -> Iterator[_Grams]:
    """Each order in turn, so that memory need hold only two."""
    ids, positions = _with_starts(targets, words)
    radix = words + 1
    narrow: type[np.integer] = np.int32 if len(ids) < 1 << 31 else np.int64
    ending_here = np.zeros(len(ids), narrow)  # for each token, an index among the last order

    def next_order(n: int) -> _Grams:
        ends = np.flatnonzero(positions >= n - 1).astype(narrow)
        keys, numbers, counts = numbered(ending_here[ends - 1].astype(np.int64) * radix + ids[ends])
        # Any place of an n-gram will do, and finding the first would take a far slower sort.
        places = np.empty(len(keys), narrow)
        places[numbers] = ends
        counts *= positions[places] > 0  # the start is never predicted
        grams = _Grams(keys, counts.astype(narrow), positions[places] == n - 1, ending_here[places])
        ending_here[ends] = numbers
        return grams

    return map(next_order, range(1, order + 1))


def _with_starts(targets: Sequences, words: int) -> tuple[Ints, Ints]:
    """The ids with a start symbol, numbered `words`, before each sentence; and their positions."""
    padded = targets.padded(1, 0)
    padded.ids[padded.offsets[:-1]] = words
    return padded.ids, padded.positions.astype(np.int32)


def _discounts(counts: Longs) -> Array:
    """For counts of 0, 1, 2, and 3 or more."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if n.all():
        k = np.arange(1, 4)
        discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
        if np.all(discounts > 0):
            return np.array([0, *discounts])
    return np.array([0, *_FALLBACK_DISCOUNTS])
