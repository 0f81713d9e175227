"""A vector of how a word is spelt."""

from __future__ import annotations

import functools

import numpy as np

from pytreerae.arrays import Floats, hash_of, unit_rows

SPELLING_SIZE = 1024
_NUMBER_WEIGHT = 1.6  # word vectors hardly tell one number from another, so spelling must
_GRAM_SIZES = (3, 4)
_MOST_LETTERS = 1000


@functools.lru_cache(1 << 14)
def spelling_of(word: str) -> Floats:
    """Its runs of letters, hashed. Punctuation has none."""
    vector, marked = np.zeros(SPELLING_SIZE, np.float32), f"<{word[:_MOST_LETTERS]}>"
    for size in _GRAM_SIZES if any(map(str.isalnum, word)) else ():
        for start in range(len(marked) - size + 1):
            number = hash_of(marked[start : start + size]) * 0x9E3779B1 >> 16
            vector[number % SPELLING_SIZE] += 1 if number & SPELLING_SIZE else -1
    return unit_rows(vector) * np.float32(_NUMBER_WEIGHT if word[:1].isdigit() else 1)
