"""The processes that train one model together. As it stands, this is one process alone."""

from __future__ import annotations

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from pytreerae.arrays import Array, Longs
from pytreerae.threads import available_cores

_Value = TypeVar("_Value")
_Made = TypeVar("_Made")
_Counts = Counter[_Value] | Iterator[Counter[_Value]]
_MERGED_ROWS = 4096  # of each rank at a time
Arrival = Callable[[], list[Array]]  # waits for each rank's message to this one


class Usage(NamedTuple):
    seconds: float
    computing: float  # by the CPU clock of all its threads
    waiting: float  # for other ranks and their messages, by the wall clock
    bytes_sent: int  # by `post`


class ProcessGroup:
    """Every rank must make the same calls in the same order. Rank 0 leads."""

    rank = 0
    size = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def cores(self) -> int:
        """This rank's part of its host."""
        return available_cores()

    def gather(self, value: _Value) -> list[_Value]:
        """Each rank's value, on every rank."""
        return [value]

    def collect(self, value: _Value) -> list[_Value]:
        """Each rank's value on the leader, and nothing elsewhere."""
        return [value]

    def from_leader(self, make: Callable[[], _Value]) -> _Value:
        """What `make` gives on the leader, on every rank."""
        return make()

    def exchange(self, values: list[_Value]) -> list[_Value]:
        """Gives each rank its own one of the values, and returns what each has for this one."""
        return values

    def deal(self, make: Callable[[], Sequence[_Value]]) -> _Value:
        """This rank's one of the values that `make` gives on the leader."""
        hand = make() if self.leads else []
        return self.exchange([hand[rank : rank + 1] for rank in range(self.size)])[0][0]

    def dealt(self, hands: Iterator[Sequence[_Value]]) -> Iterator[_Value]:
        """This rank's one of each hand of values. The leader alone runs through them."""
        while (mine := self.deal(lambda: next(hands, [None] * self.size))) is not None:
            yield mine

    def turn_of(self, count: int, after: int = 0) -> Longs:
        """This rank's among `count` items that the ranks take in turn, `after` some others."""
        return np.arange((self.rank - after) % self.size, count, self.size)

    def total(self, counts: _Counts[_Value]) -> Counter[_Value]:
        """Of all ranks, each of which may count its shard in parts."""
        return self.from_total(counts, lambda total: total)

    def from_total(
        self, counts: _Counts[_Value], make: Callable[[Counter[_Value]], _Made]
    ) -> _Made:
        """What the leader alone makes of the `total`, on every rank."""
        parts = self.collect(counts if isinstance(counts, Counter) else _sum(counts))
        return self.from_leader(lambda: make(_sum(parts)))

    def interleave(self, rows: list[_Value]) -> list[_Value]:
        """Each rank's first row, then each one's second, and so on, on every rank."""
        return _in_turn(self.gather(rows))

    def merged(self, parts: Iterable[Iterable[_Value]]) -> Iterator[Iterable[_Value]]:
        """The same for streams of rows, on the leader alone. Every rank must run through it."""
        if self.size == 1:
            yield from parts
            return
        rows = itertools.chain.from_iterable(parts)
        while True:
            local_rows = list(itertools.islice(rows, _MERGED_ROWS))
            if not any(self.gather(len(local_rows))):
                return
            merged_rows = _in_turn(self.collect(local_rows))
            if merged_rows:
                yield merged_rows

    def share(self, tasks: Sequence[Callable[[], _Value]]) -> list[_Value]:
        """The ranks take the tasks in turn, and all get every result."""
        return self.interleave([task() for task in tasks[self.rank :: self.size]])

    def post(self, name: str, messages: list[Array]) -> Arrival:
        """Starts to send each rank its message, of bytes, which must stay as it is until the
        arrival. What arrives is valid until the name is next used."""
        return lambda: messages

    def usage(self) -> Usage:
        """This rank's, so far."""
        return Usage(0.0, 0.0, 0.0, 0)

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """An error on one rank within this block is raised on all."""
        yield


def _in_turn(parts: list[list[_Value]]) -> list[_Value]:
    longest = max(map(len, parts), default=0)
    return [part[n] for n in range(longest) for part in parts if n < len(part)]


def _sum(parts: Iterable[Counter[_Value]]) -> Counter[_Value]:
    total = Counter[_Value]()
    for part in parts:
        total.update(part)
    return total
