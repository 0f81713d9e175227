"""Choosing one word at each place of a sentence, under the fluency model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Array, Ints, Longs, Mask, offsets_of, ranges
from pytreerae.nn.beam import Hypotheses, beam_search
from pytreerae.nn.fluency import ORDER, Fluency
from pytreerae.text.sequences import END, Sequences


@dataclass
class Lattices:
    """Sentence s has `lengths[s]` places, and place p has `widths[p]` choices, laid end to end."""

    lengths: Longs
    widths: Longs
    words: Ints  # in the vocabulary
    classes: Ints  # from `Fluency.classes`
    scores: Array  # added to the fluency model's


def best_choices(fluency: Fluency, lattices: Lattices, beam: int = 4) -> tuple[Longs, Array]:
    """The choice at each place, as an index into `words`, and each sentence's score.

    No sentence may be empty.
    """
    decoder = _LatticeDecoder(fluency, lattices)
    chosen, totals = np.zeros(decoder.places[-1], np.int64), np.zeros(len(lattices.lengths))
    for finished in beam_search(decoder, beam):
        sentences, best = np.unique(finished.problems, return_index=True)
        places = ranges(decoder.places[sentences], lattices.lengths[sentences])
        chosen[places], totals[sentences] = finished.symbols[best].ravel(), finished.scores[best]
    return chosen, totals


class _LatticeDecoder:
    """A symbol is an index into the lattices' words."""

    def __init__(self, fluency: Fluency, lattices: Lattices) -> None:
        self._fluency, self._lattices = fluency, lattices
        self.places, self._firsts = offsets_of(lattices.lengths), offsets_of(lattices.widths)
        self._tokens = fluency.tokens(lattices.words, lattices.classes)
        self._gains = lattices.scores + fluency.within_class(lattices.words, self._tokens)

    def start(self) -> Array:
        return np.zeros(len(self._lattices.lengths))

    def step(self, beam: Hypotheses) -> tuple[Longs, Array, Array, Mask]:
        places = self.places[beam.problems] + beam.symbols.shape[1]
        widths = self._lattices.widths[places]
        rows, choices = (
            np.repeat(np.arange(len(places)), widths),
            ranges(self._firsts[places], widths),
        )
        recent = self._tokens[np.column_stack([beam.symbols[rows, 1 - ORDER :], choices])]
        scores = beam.scores[rows] + self._gains[choices] + self._of_last(recent)
        ends = (places + 1 == self.places[beam.problems + 1])[rows]
        ended = np.column_stack([recent[ends], np.full(ends.sum(), END, np.int32)])
        scores[ends] += self._of_last(ended[:, -ORDER:])
        return rows, choices, scores, ends

    def reorder(self, rows: Longs) -> None:
        """The symbols are all the state."""

    def _of_last(self, rows: Ints) -> Array:
        """Rows shorter than the model's order are the beginnings of sentences."""
        width = rows.shape[1]
        sequences = Sequences(rows.ravel(), np.arange(len(rows) + 1) * width)
        return self._fluency.log_probabilities(sequences)[width - 1 :: width]
