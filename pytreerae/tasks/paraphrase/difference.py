"""How far one wording is from another."""

from __future__ import annotations

import math
from collections.abc import Sequence


def edit_distance(a: Sequence[str], b: Sequence[str]) -> int:
    from rapidfuzz.distance import Levenshtein  # loading a model need not wait for this

    return Levenshtein.distance(a, b)


def difference(size: int, distance: float, growth: int) -> float:
    """From 0 to 1, by the share of words edited. Each earns less than the last, and one that only
    pads or cuts earns half."""
    return 1 - math.exp(-3 * (distance - abs(growth) / 2) / max(1, size))
