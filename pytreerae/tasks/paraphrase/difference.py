"""How far one wording is from another."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

_ENOUGH_SHARE = 0.2
_ENOUGH_REPLACED = 2


class Distances:
    """Levenshtein distances to one sequence, by the bit-vector method of Myers (1999)."""

    def __init__(self, items: Sequence[Hashable]) -> None:
        self.size = len(items)
        self._places: dict[Hashable, int] = {}
        for place, item in enumerate(items):
            self._places[item] = self._places.get(item, 0) | 1 << place

    def to(self, items: Sequence[Hashable]) -> int:
        mask = (1 << self.size) - 1
        rises, falls = mask, 0
        for item in items:
            equal = self._places.get(item, 0) | falls
            level = ((equal & rises) + rises ^ rises) | equal
            up, down = (falls | ~(level | rises)) << 1 | 1, (rises & level) << 1
            rises, falls = (down | ~(level | up)) & mask, up & level & mask
        return len(items) + rises.bit_count() - falls.bit_count()


def difference(size: int, distance: float, growth: int) -> float:
    """From 0 to 1, which is a fifth of the words edited. Padding and cuts alone earn nothing."""
    replaced = (distance - abs(growth)) / _ENOUGH_REPLACED
    return max(0.0, min(1.0, replaced, distance / (_ENOUGH_SHARE * max(1, size))))
