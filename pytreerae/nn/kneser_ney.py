"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), as sorted arrays.

An n-gram's key is the index of its first n - 1 words among the (n - 1)-grams, times the radix,
plus its last word. So a whole batch is scored with one binary search for each order.
"""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Array, Longs, find_sorted, numbered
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
        ids, positions = _with_starts(targets, words)
        values: dict[str, Array] = {}
        grams, counts, opens, suffixes = np.zeros(len(ids), np.int64), [], [], []
        for n in range(1, order + 1):
            ends = np.flatnonzero(positions >= n - 1)
            keys = grams[ends - 1] * (words + 1) + ids[ends]
            values[f"keys.{n}"], numbers, count = numbered(keys)
            # Any place of an n-gram will do, and finding the first would take a far slower sort.
            places = np.empty(len(count), np.int64)
            places[numbers] = ends
            counts.append(count * (positions[places] > 0))  # the start is never predicted
            opens.append(positions[places] == n - 1)
            suffixes.append(grams[places])
            grams[ends] = numbers
        kept = [np.ones(1, bool), *((c >= least) | (n == 0) for n, c in enumerate(counts))]
        for n in range(1, order + 1):
            count = counts[n - 1]
            if n < order:
                # Below the top order, count distinct words before, where there can be any.
                count = np.where(
                    opens[n - 1], count, np.bincount(suffixes[n], minlength=len(count))
                )
            contexts, size = values[f"keys.{n}"] // (words + 1), len(counts[n - 2]) if n > 1 else 1
            discounts = np.where(kept[n], _discounts(count)[np.minimum(count, 3)], count)
            totals = np.bincount(contexts, count, size)
            freed = np.bincount(contexts, discounts, size)
            shares = (count - discounts) / totals[contexts]
            backoffs = np.where(totals > 0, freed / np.maximum(totals, 1), 1)
            keys = (np.cumsum(kept[n - 1]) - 1)[contexts] * (words + 1) + values[f"keys.{n}"] % (
                words + 1
            )
            values[f"keys.{n}"] = keys[kept[n]]
            values[f"shares.{n}"] = shares[kept[n]].astype(np.float32)
            values[f"backoffs.{n}"] = backoffs[kept[n - 1]].astype(np.float32)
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


def _with_starts(targets: Sequences, words: int) -> tuple[Longs, Longs]:
    """The ids with a start symbol, numbered `words`, before each sentence; and their positions."""
    padded = targets.padded(1, 0)
    return np.where(padded.positions > 0, padded.ids, words).astype(np.int64), padded.positions


def _discounts(counts: Longs) -> Array:
    """For counts of 0, 1, 2, and 3 or more."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if n.all():
        k = np.arange(1, 4)
        discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
        if np.all(discounts > 0):
            return np.array([0, *discounts])
    return np.array([0, *_FALLBACK_DISCOUNTS])
