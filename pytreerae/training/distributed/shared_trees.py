"""A corpus that the ranks hold between them, each its shard, on its own disk or in memory."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from pytreerae.arrays import Array, Longs, find_sorted, runs_within
from pytreerae.text.corpus import Columns
from pytreerae.text.spilled_trees import PART_WORDS, SpilledTrees, Trees, parts_of
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.distributed.shard import Shard, sentence_hashes

_Key = TypeVar("_Key")


class SharedTrees:
    """Sentences are numbered as in `Shard`. Memory holds a few numbers for each.

    Every rank must make the same calls, but for `parts` and `take_local`.

    Args:
        local: This rank's shard.
        group: The ranks. By default, this process holds the whole.
    """

    def __init__(self, local: Trees, group: ProcessGroup | None = None) -> None:
        self.local = local
        self.group = group or ProcessGroup()
        self.shard = Shard(self.group, local.lengths)

    @property
    def lengths(self) -> Longs:
        """The words in each sentence of the whole."""
        return self.shard.lengths

    def parts(self) -> Iterator[Columns]:
        """This rank's sentences, in parts that have only their own strings."""
        return (part.compacted() for part in parts_of(self.local))

    def take_local(self, numbers: Longs) -> Columns:
        """Some sentences that this rank holds."""
        return self.local.take(self.shard.local_rows(numbers))

    def take(self, numbers: Longs) -> Columns:
        """Some distinct sentences, on every rank."""
        trees = self.shard.gather(self.local, numbers)
        return trees.compacted() if self.group.size == 1 else trees  # ranks send theirs compacted

    def sample(self, most_words: float = math.inf) -> Columns:
        """Every sentence, or as many evenly spaced ones as have about that many words."""
        stride = max(1, math.ceil(self.lengths.sum() / most_words))
        return self.take(np.arange(0, len(self.lengths), stride))

    def total(self, count: Callable[[Columns], Counter[_Key]]) -> Counter[_Key]:
        """The sum of what a function counts in each part."""
        return self.group.total(map(count, parts_of(self.local)))

    def of_each(self, measure: Callable[[Columns], Array]) -> Array:
        """What a function gives for each sentence of the whole."""
        nothing = self.local.take(np.arange(0)).compacted()
        measures = [measure(part) for part in itertools.chain([nothing], self.parts())]
        return self.shard.joined(np.concatenate(measures))

    def hashes(self) -> Array:
        """Of each sentence of the whole."""
        return self.shard.joined(sentence_hashes(self.local))

    def first_of_each_kind(self) -> tuple[Longs, Longs]:
        """The first of each distinct sentence, by its hash; and which of those each sentence is."""
        _, firsts, kinds = np.unique(self.hashes(), return_index=True, return_inverse=True)
        return firsts, kinds

    def mapped(self, change: Callable[[Columns], Columns]) -> SharedTrees:
        """With each part changed by a function that keeps its sentences in their places."""
        return self._of_parts(map(change, self.parts()))

    def followed_by(self, trees: Columns) -> SharedTrees:
        """With more sentences at its end, all of which every rank has."""
        if not len(trees.lengths):
            return self
        mine = self.group.turn_of(len(trees.lengths), after=len(self.lengths))
        in_turn = self.selected(np.arange(len(self.lengths)))
        parts = itertools.chain(in_turn.parts(), [trees.take(mine).compacted()])
        return self._of_parts(parts)

    def selected(self, numbers: Longs) -> SharedTrees:
        """A corpus of those sentences, in that order, which the ranks hold in turn."""
        if self.shard.is_in_turn and np.array_equal(numbers, np.arange(len(self.lengths))):
            return self
        runs = runs_within(self.lengths[numbers] + 1, PART_WORDS * self.group.size)
        return self._of_parts(self._dealt(numbers, run) for run in runs)

    def _of_parts(self, parts: Iterator[Columns]) -> SharedTrees:
        """What is made from a shard in memory stays there, where batches load faster."""
        if isinstance(self.local, Columns):
            return SharedTrees(Columns.concatenate(list(parts)), self.group)
        return SharedTrees(SpilledTrees(parts), self.group)

    def _dealt(self, numbers: Longs, run: slice) -> Columns:
        """This rank's turn of a run of the numbers, from the ranks that hold those sentences."""
        rows, is_held = find_sorted(self.shard.numbers, numbers[run])
        places = np.arange(run.start, run.stop)[is_held]
        held = self.local.take(rows[is_held]).compacted()
        if self.group.size == 1:
            return held
        turns = (np.flatnonzero(places % self.group.size == n) for n in range(self.group.size))
        arrived = self.group.exchange([(places[t], held.take(t).compacted()) for t in turns])
        arrived_places, arrived_trees = zip(*arrived, strict=True)
        return Columns.concatenate(arrived_trees).take(np.argsort(np.concatenate(arrived_places)))
