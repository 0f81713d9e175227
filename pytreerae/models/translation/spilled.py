"""Training pairs on disk: first as text, and then as token ids."""

from __future__ import annotations

import itertools
import marshal
from collections.abc import Iterable, Iterator

import numpy as np

from pytreerae.arrays import Array, in_lists
from pytreerae.models.translation.examples import Examples
from pytreerae.models.translation.model import Row
from pytreerae.text.sequences import Sequences
from pytreerae.text.spill import Spill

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

    def whole(self) -> Examples:
        return self.take(np.arange(len(self._labels)))
