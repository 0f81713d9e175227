"""One rank's shard of the examples, and its place among all of them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from pytreerae.arrays import Array, Longs, find_sorted, hash_of, hashes_of, ranges, runs_within
from pytreerae.lazy import cached_property
from pytreerae.text.corpus import Columns
from pytreerae.text.spill import SpilledVectors
from pytreerae.text.spilled_trees import Trees, parts_of
from pytreerae.training.distributed.group import ProcessGroup

_Part = TypeVar("_Part")
_HASHED_WORDS = 1 << 18


class Shard:
    """The whole has each rank's first example, then each one's second, and so on.

    So ranks that take a file's lines in turn have it in its own order, however many they are.
    Or each rank gives the `numbers` of its examples, where any that none has stand for blanks.
    """

    def __init__(
        self, group: ProcessGroup, local_lengths: Longs, numbers: Longs | None = None
    ) -> None:
        self.group = group
        self._given_numbers = None if numbers is None else group.gather(numbers)
        self.size = len(local_lengths)
        self._sizes = group.gather(self.size)
        self.lengths: Longs = self.joined(local_lengths)  # of the whole

    @cached_property
    def numbers(self) -> Longs:
        """The place of each of this rank's examples in the whole."""
        return self._numbers_of(self.group.rank)

    @property
    def is_in_turn(self) -> bool:
        """Whether example n is on rank n modulo their number, as it is if they hold equal parts."""
        if self._given_numbers:
            return False
        sizes = self._sizes
        return sizes == sorted(sizes, reverse=True) and sizes[0] - sizes[-1] <= 1

    def local_rows(self, numbers: Longs) -> Longs:
        """Of some examples of the whole, this rank's, as indices into its shard."""
        if self.is_in_turn:
            rows, ranks = np.divmod(numbers, self.group.size)
            return np.asarray(rows[ranks == self.group.rank])
        places, found = find_sorted(self._sorted_numbers, numbers)
        return self._rows_by_number[places[found]]

    def joined(self, local_values: Array) -> Array:
        """A value for each example of the whole, from one for each of this rank's."""
        count = sum(self._sizes)
        if self._given_numbers:
            count = 1 + max(int(numbers.max(initial=-1)) for numbers in self._given_numbers)
        elif self.group.size == 1:
            return local_values
        values = np.zeros(count, local_values.dtype)
        for rank, part in enumerate(self.group.gather(local_values)):
            values[self._numbers_of(rank)] = part
        return values

    def gather(self, columns: Trees, numbers: Longs | None = None) -> Columns:
        """Some distinct sentences of the whole, or all, on every rank."""
        if self.group.size == 1 and numbers is None and isinstance(columns, Columns):
            return columns
        numbers = np.arange(len(self.lengths)) if numbers is None else numbers
        if self.group.size == 1:
            return columns.take(numbers)
        parts, order = self._gathered(numbers, lambda rows: columns.take(rows).compacted())
        return Columns.concatenate(parts).take(order)

    def gather_vectors(self, vectors: SpilledVectors, numbers: Longs) -> Array:
        """The same for the vectors of some distinct examples."""
        parts, order = self._gathered(numbers, vectors.__getitem__)
        return np.asarray(np.concatenate(parts)[order])

    def digest(self, hashes: Array) -> str:
        """Of the whole, in order, from a hash of each of this rank's examples."""
        with_places = hashes_of(hashes.astype(np.uint64) + hashes_of(self.numbers))
        local_sum = int(with_places.sum(dtype=np.uint64))
        return f"{sum(self.group.gather(local_sum)) % (1 << 64):016x}"

    def _gathered(
        self, numbers: Longs, take: Callable[[Longs], _Part]
    ) -> tuple[Sequence[_Part], Longs]:
        """What each rank takes of its rows among the numbers, and each number's place in all."""
        rows = self.local_rows(numbers)
        held, parts = zip(*self.group.gather((self.numbers[rows], take(rows))), strict=True)
        arrived = np.concatenate(held)
        order = np.argsort(arrived)
        return parts, order[np.searchsorted(arrived[order], numbers)]

    @cached_property
    def _rows_by_number(self) -> Longs:
        return np.argsort(self.numbers)

    @cached_property
    def _sorted_numbers(self) -> Longs:
        return self.numbers[self._rows_by_number]

    def _numbers_of(self, rank: int) -> Longs:
        if self._given_numbers:
            return self._given_numbers[rank]
        places = np.arange(self._sizes[rank])
        before = (
            np.minimum(size, places + (other < rank)) for other, size in enumerate(self._sizes)
        )
        return functools.reduce(np.add, before)


def whole(trees: Columns, group: ProcessGroup) -> Columns:
    """The sentences of all ranks, on each."""
    return Shard(group, trees.lengths).gather(trees)


def sentence_hashes(trees: Trees) -> Array:
    """Of all that training reads in each sentence."""
    parts = parts_of(trees)
    named = trees.take(np.arange(0))  # no sentence, but all the strings
    names = [
        np.array([hash_of(name) for name in column.names], np.uint64)
        for column in (named.forms, named.tags, named.relations)
    ]
    return np.concatenate([np.zeros(0, np.uint64), *(_hashes(part, names) for part in parts)])


def _hashes(columns: Columns, name_hashes: list[Array]) -> Array:
    ids = columns.forms.ids, columns.tags.ids, columns.relations.ids
    texts = list(zip(name_hashes, ids, strict=True))
    lengths = columns.lengths
    hashes = np.zeros(len(lengths), np.uint64)
    for run in runs_within(lengths, _HASHED_WORDS):
        words = slice(columns.offsets[run.start], columns.offsets[run.stop])
        keys = (
            ranges(0 * lengths[run], lengths[run]) << 17
            | columns.heads[words].astype(np.int64) << 1
        )
        mixed = hashes_of(keys | columns.space_after[words])
        for hashes_by_id, column in texts:
            mixed = hashes_of(mixed + hashes_by_id[column[words]])
        totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed, dtype=np.uint64)])
        hashes[run] = np.diff(totals[columns.offsets[run.start : run.stop + 1] - words.start])
    return hashes
