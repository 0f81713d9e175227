"""Reading the words out of a bag, by matching pursuit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats, Mask, offsets_of
from pytreerae.text.sequences import Sequences

MOST_WORDS = 48
LEAST_AMOUNT = 2e-3
_ROUNDS, _NEW_WORDS = 10, 8


class Dictionary(NamedTuple):
    """A row for each word. Row 0 is no word: zeros here, and a sentence's start and end."""

    vectors: Floats  # of unit length
    weights: Floats  # how much of its vector a word usually adds to a bag
    arc_ends: Floats  # what it adds to the structure as a dependent, then as a head


class Readout(NamedTuple):
    """For each bag, the words that it holds, and how much of each."""

    words: Sequences
    amounts: Floats

    def without(self, is_unwanted: Mask) -> Readout:
        """Less those words of the dictionary. A bag that has no others keeps its largest."""
        owners = self.words.owners
        is_kept = ~is_unwanted[self.words.ids]
        is_emptied = np.bincount(owners, is_kept, len(self.words)) == 0
        is_kept[self.words.offsets[:-1][is_emptied]] = True
        offsets = offsets_of(np.bincount(owners[is_kept], minlength=len(self.words)))
        return Readout(Sequences(self.words.ids[is_kept], offsets), self.amounts[is_kept])


def read_out(bags: Floats, vectors: Floats) -> Readout:
    """Every bag has at least one word."""
    search = _ROUNDS, min(_NEW_WORDS, len(vectors) - 1), MOST_WORDS, LEAST_AMOUNT
    words, amounts = _core.pursue(bags, vectors[1:], *search)
    amounts[:, 0] = np.maximum(amounts[:, 0], LEAST_AMOUNT)
    is_used = amounts > 0
    return Readout(Sequences(1 + words[is_used], offsets_of(is_used.sum(axis=1))), amounts[is_used])
