"""A character n-gram model, as the automaton that csrc/coding/text_code.h codes with."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pytreerae.arrays import Array, Ints, offsets_of
from pytreerae.nn.kneser_ney import KneserNey
from pytreerae.text.sequences import Sequences

TABLES = ("starts", "symbols", "ends", "targets", "backoffs")
_TOTAL = 1 << 16  # of the frequencies of a state's edges
_RARE = 0x110000  # stands for any character that is then spelled out
_ORDER = 5
_LEAST_COUNT = 3
_LEAST_FREQUENCY = 5e-5  # of a character that is not spelled out as a rare one


def code_points(lines: Sequence[str]) -> Sequences:
    """Of each line. A lone surrogate is one too."""
    points = np.frombuffer("".join(lines).encode("utf-32-le", "surrogatepass"), "<i4")
    return Sequences(points, offsets_of(np.fromiter(map(len, lines), np.int64, len(lines))))


def text_of(points: Ints) -> str:
    """The inverse of `code_points`."""
    return points.astype("<i4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def learn_automaton(lines: Sequence[str]) -> tuple[dict[str, Ints], int]:
    """The tables, and the first state. A state is an n-gram, and they go by rising order."""
    symbols, alphabet = _symbols_of(lines)
    model = KneserNey.train(symbols, _ORDER, len(alphabet), _LEAST_COUNT).values
    radix = len(alphabet) + 1  # the last symbol stands for a line's start
    orders = range(1, _ORDER + 1)
    # An n-gram's key is its context's place among the shorter ones, times the radix, and its end.
    keys = [np.zeros(1, np.int64), *(model[f"keys.{order}"] for order in orders)]
    first_states = offsets_of(np.array([len(ngrams) for ngrams in keys]))

    backoffs = [np.zeros(1, np.int64)]
    suffixes = np.zeros(radix, np.int64)  # each n-gram without its first symbol
    edges = []
    for order in orders:
        contexts, ends = np.divmod(keys[order], radix)
        if order > 1:
            suffixes = np.searchsorted(keys[order - 1], suffixes[contexts] * radix + ends)
        shorter_states = first_states[order - 1] + suffixes
        if order < _ORDER:
            backoffs.append(shorter_states)
            targets = first_states[order] + np.arange(len(ends))
        else:  # the longest n-grams are no states
            targets = shorter_states
        columns = first_states[order - 1] + contexts, ends, targets, model[f"shares.{order}"]
        edges.append([column[ends < len(alphabet)] for column in columns])

    states, ends, targets, shares = map(np.concatenate, zip(*edges, strict=True))
    starts = offsets_of(np.bincount(states, minlength=first_states[_ORDER]))
    tables = {
        "starts": starts,
        "symbols": alphabet[ends],
        "ends": _cumulative_frequencies(shares, states, starts),
        "targets": targets,
        "backoffs": np.concatenate(backoffs),
    }
    return {name: table.astype(np.int32) for name, table in tables.items()}, radix


def _symbols_of(lines: Sequence[str]) -> tuple[Sequences, Array]:
    """The lines, and some foreign ones, as places in an alphabet; and that alphabet."""
    text = code_points(lines)
    foreign = _foreign_lines()
    characters, counts = np.unique(text.ids, return_counts=True)
    alphabet = np.union1d(characters[counts >= _LEAST_FREQUENCY * len(text.ids)], foreign.ids)
    points = np.concatenate([np.where(np.isin(text.ids, alphabet), text.ids, _RARE), foreign.ids])
    offsets = offsets_of(np.concatenate([text.lengths, foreign.lengths]))
    return Sequences(np.searchsorted(alphabet, points).astype(np.int32), offsets), alphabet


def _cumulative_frequencies(shares: Array, states: Array, starts: Array) -> Array:
    """Each edge gets at least one, and so does the escape."""
    spare = _TOTAL - 2 - np.diff(starts)[states]
    totals = offsets_of(1 + (shares.astype(float) * spare).astype(np.int64))
    return np.asarray(totals[1:] - totals[starts[states]])


def _foreign_lines() -> Sequences:
    """Words of rare characters. They teach that one is followed by more, as in another script."""
    words = [[_RARE] * size + [ord(" ")] for size in (1, 2, 3, 4, 5, 6, 7, 9, 12, 20)]
    return Sequences.of(
        [point for word in words[turn:] + words[:turn] for point in word]
        for turn in [*range(len(words))] * 10
    )
