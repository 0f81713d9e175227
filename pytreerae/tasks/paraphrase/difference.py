"""How far one wording is from another."""

from __future__ import annotations

from collections.abc import Sequence

_ENOUGH_SHARE = 0.2
_ENOUGH_REPLACED = 2


def edit_distance(a: Sequence[str], b: Sequence[str]) -> int:
    from rapidfuzz.distance import Levenshtein  # loading a model need not wait for this

    return Levenshtein.distance(a, b)


def difference(size: int, distance: float, growth: int) -> float:
    """From 0 to 1, which is a fifth of the words edited. Padding and cuts alone earn nothing."""
    replaced = (distance - abs(growth)) / _ENOUGH_REPLACED
    return max(0.0, min(1.0, replaced, distance / (_ENOUGH_SHARE * max(1, size))))
