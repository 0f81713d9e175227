"""The processes that train one model together. As it stands, this is one process alone."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

from pytreerae.arrays import Array
from pytreerae.threads import available_cores

_Value = TypeVar("_Value")


class ProcessGroup:
    """Every rank must make the same calls in the same order. Rank 0 leads."""

    rank, size = 0, 1
    bytes_sent = 0  # of arrays, as a ring would send them from this rank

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

    def total(self, counts: Counter[_Value]) -> Counter[_Value]:
        total = Counter[_Value]()
        for part in self.gather(counts):
            total.update(part)
        return total

    def interleave(self, rows: list[_Value]) -> list[_Value]:
        """Each rank's first row, then each one's second, and so on, on every rank."""
        parts = self.gather(rows)
        return [part[n] for n in range(max(map(len, parts))) for part in parts if n < len(part)]

    def start_sum(self, array: Array) -> Callable[[], None]:
        """Starts to sum the array over the ranks, in place. Call the result to wait for it."""
        return lambda: None

    def exchange(self, array: Array, sizes: list[int]) -> list[Array]:
        """Each rank's flat array, of the given sizes. They are valid until the next call."""
        return [array]

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """An error on one rank within this block is raised on all."""
        yield
