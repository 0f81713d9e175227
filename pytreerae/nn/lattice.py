"""Beam search for one word at each place, under the fluency model, for many sentences at once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Array, Ints, Longs, offsets_of, places_in_runs, ranges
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
    lengths, count = lattices.lengths, len(lattices.lengths)
    places, choices = offsets_of(lengths), offsets_of(lattices.widths)
    tokens = fluency.tokens(lattices.words, lattices.classes)
    gains = lattices.scores + fluency.within_class(lattices.words, tokens)
    owners, scores = np.arange(count), np.zeros(count)
    paths = np.zeros((count, 0), np.int64)
    chosen, totals = np.zeros(places[-1], np.int64), np.zeros(count)
    for step in range(int(lengths.max(initial=0))):
        place = places[owners] + step
        widths = lattices.widths[place]
        parents = np.repeat(np.arange(len(owners)), widths)
        paths = np.column_stack([paths[parents], ranges(choices[place], widths)])
        owners, recent = owners[parents], tokens[paths[:, -ORDER:]]
        scores = scores[parents] + gains[paths[:, -1]] + _of_last(fluency, recent)
        ends = lengths[owners] == step + 1
        ended = np.column_stack([recent[ends], np.full(ends.sum(), END, np.int32)])
        scores[ends] += _of_last(fluency, ended[:, -ORDER:])

        order = np.lexsort((-scores, owners))
        ranks = places_in_runs(owners[order])
        done = order[(ranks == 0) & ends[order]]
        chosen[ranges(places[owners[done]], lengths[owners[done]])] = paths[done].ravel()
        totals[owners[done]] = scores[done]
        kept = order[(ranks < beam) & ~ends[order]]
        owners, scores, paths = owners[kept], scores[kept], paths[kept]
    return chosen, totals


def _of_last(fluency: Fluency, rows: Ints) -> Array:
    """Rows shorter than the model's order are the beginnings of sentences."""
    width = rows.shape[1]
    sequences = Sequences(rows.ravel(), np.arange(len(rows) + 1) * width)
    return fluency.log_probabilities(sequences)[width - 1 :: width]
