"""Beam search, for many problems at once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from pytreerae.arrays import Array, Longs, Mask, places_in_runs


class Hypotheses(NamedTuple):
    """A row for each. All have one length, and those of one problem are adjacent, best first."""

    problems: Longs
    symbols: Longs  # a column for each step so far
    scores: Array


class Decoder(Protocol):
    def start(self) -> Array:
        """The score of each problem's empty hypothesis."""

    def step(self, beam: Hypotheses) -> tuple[Longs, Array, Array, Mask]:
        """Continuations: the row that each goes on from, its symbol, its total score, and whether
        it is finished."""

    def reorder(self, rows: Longs) -> None:
        """The next beam goes on from these rows of the last."""


def beam_search(decoder: Decoder, width: int) -> Iterator[Hypotheses]:
    """The hypotheses that finish at each step. Each takes a place in its beam for good."""
    scores = decoder.start()
    beam = Hypotheses(np.arange(len(scores)), np.zeros((len(scores), 0), np.int64), scores)
    room = np.full(len(scores), width)
    while len(beam.scores):
        rows, symbols, scores, ends = decoder.step(beam)
        problems = beam.problems[rows]
        order = np.lexsort((-scores, problems))
        kept = order[places_in_runs(problems[order]) < room[problems[order]]]
        paths, ends = np.column_stack([beam.symbols[rows[kept]], symbols[kept]]), ends[kept]
        finished, beam = (
            Hypotheses(problems[kept[part]], paths[part], scores[kept[part]])
            for part in (ends, ~ends)
        )
        room -= np.bincount(finished.problems, minlength=len(room))
        decoder.reorder(rows[kept[~ends]])
        yield finished
