"""Training pairs on disk: first as text, and then as token ids."""

from __future__ import annotations

import itertools
import marshal
from collections.abc import Iterable, Iterator

import numpy as np

from pytreerae.arrays import Array, Longs, in_lists
from pytreerae.models.translation.examples import Examples
from pytreerae.models.translation.model import Row
from pytreerae.text.sequences import Sequences
from pytreerae.text.spill import Spill
from pytreerae.training.batching import seats_of
from pytreerae.training.distributed.group import ProcessGroup

_PART_ROWS = 1 << 15


class SpilledRows:
    """Can be read any number of times."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._parts = Spill(np.uint8)
        for part in in_lists(rows, _PART_ROWS):
            data = marshal.dumps([tuple(map(str, row)) for row in part])
            self._parts.append(np.frombuffer(data, np.uint8), np.array([len(data)]))

    def __iter__(self) -> Iterator[Row]:
        return itertools.chain.from_iterable(self.parts())

    def parts(self) -> Iterator[list[Row]]:
        for number in range(len(self._parts)):
            data = self._parts.take(np.array([number]))[0].tobytes()
            yield list(itertools.starmap(Row, marshal.loads(data)))


class SpilledExamples:
    """Each has its own copy of its source, since in training it has its own dropout."""

    def __init__(self, parts: Iterable[Examples]) -> None:
        self.sources, self.targets, labels = Spill(np.int32), Spill(np.int32), []
        for part in parts:
            sources = part.sources.take(part.source_of)
            self.sources.append(sources.ids, sources.lengths)
            self.targets.append(part.targets.ids, part.targets.lengths)
            labels.append(part.labels[part.source_of])
        self._labels = np.concatenate([np.zeros(0, np.int32), *labels])

    def take(self, chosen: Array) -> Examples:
        sources, targets = (Sequences(*side.take(chosen)) for side in (self.sources, self.targets))
        return Examples(sources, self._labels[chosen], np.arange(len(chosen)), targets)

    def seated(self, numbers: Longs, group: ProcessGroup) -> tuple[SpilledExamples, Longs]:
        """Sends each example to the rank of its number's seat, and gives those that arrive here."""
        if group.size == 1:
            return self, numbers
        arrived_numbers = []

        def arriving() -> Iterator[Examples]:
            for start in range(0, max(group.gather(len(numbers))), _PART_ROWS):
                owners = seats_of(numbers[start : start + _PART_ROWS]) % group.size
                hands = (start + np.flatnonzero(owners == rank) for rank in range(group.size))
                for some, part in group.exchange([(numbers[h], self.take(h)) for h in hands]):
                    arrived_numbers.append(some)
                    yield part

        return SpilledExamples(arriving()), np.concatenate(arrived_numbers)

    def whole(self) -> Examples:
        return self.take(np.arange(len(self._labels)))
