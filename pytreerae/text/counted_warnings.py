"""Warnings that count what was amiss in an input, and are given once for all of its parts."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from pytreerae.errors import warn

_EXAMPLES = 5


@dataclass
class _Tally:
    count: int = 0
    total: int = 0
    examples: list[object] = field(default_factory=list)
    warned: bool = False


_tallies: ContextVar[dict[CountedWarning, _Tally] | None] = ContextVar("tallies", default=None)


@dataclass(frozen=True)
class CountedWarning:
    """`message` may hold {count}, {total} and {examples}."""

    message: str
    tolerated: float = 0.0  # the share of the total that earns no warning
    at_once: bool = False  # for a whole input: it warns before the work, and not again

    def note(self, count: int, total: int, examples: Iterable[object] = ()) -> None:
        """A part with nothing amiss must be noted too, for its share of the total."""
        if (tallies := _tallies.get()) is None:
            with counting_warnings():
                return self.note(count, total, examples)
        tally = tallies.setdefault(self, _Tally())
        tally.count, tally.total = tally.count + count, tally.total + total
        for example in examples if count else ():
            if len(tally.examples) == _EXAMPLES:
                break
            if example not in tally.examples:
                tally.examples.append(example)
        if self.at_once:
            self._settle(tally)

    def _settle(self, tally: _Tally) -> None:
        if not tally.warned and tally.count > self.tolerated * tally.total:
            tally.warned, examples = True, ", ".join(map(repr, tally.examples))
            counts = {"count": f"{tally.count:,}", "total": f"{tally.total:,}"}
            warn(self.message.format(**counts, examples=examples))


STRANGE_RELATIONS = CountedWarning(
    "{count} of {total} relations are not the model's, such as {examples}; "
    "results are best on trees from the parser that its training text had",
    tolerated=0.25,
)


@contextlib.contextmanager
def counting_warnings() -> Iterator[None]:
    """Gives each warning when the outermost such block ends, even if it is cut short."""
    if _tallies.get() is not None:
        yield
        return
    token = _tallies.set(tallies := dict[CountedWarning, _Tally]())
    try:
        yield
    finally:
        _tallies.reset(token)
        for warning, tally in tallies.items():
            warning._settle(tally)


@contextlib.contextmanager
def ignoring_warnings() -> Iterator[None]:
    """Drops what is noted within the block, which works on something other than the input."""
    token = _tallies.set({})
    try:
        yield
    finally:
        _tallies.reset(token)


def pool_warnings(collect: Callable[[Any], list[Any]]) -> None:
    """Moves the tallies of all ranks to the one for which `collect` gives them."""
    if (tallies := _tallies.get()) is None:
        return
    local = dict(tallies)
    tallies.clear()
    for warning, tally in (item for part in collect(local) for item in part.items()):
        tallies.setdefault(warning, _Tally()).warned |= tally.warned
        warning.note(tally.count, tally.total, tally.examples)
