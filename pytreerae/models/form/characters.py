"""A character n-gram model, as the automaton that csrc/coding/text_code.h codes with."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pytreerae.arrays import Array, Ints, offsets_of
from pytreerae.nn.kneser_ney import KneserNey
from pytreerae.text.sequences import Sequences

TABLES = ("starts", "symbols", "ends", "targets", "backoffs")
_TOTAL, _RARE = 1 << 16, 0x110000
_ORDER, _LEAST_COUNT = 5, 3
_LEAST_FREQUENCY = 5e-5  # of a character that is not spelled out as a rare one


def code_points(lines: Sequence[str]) -> Sequences:
    points = np.frombuffer("".join(lines).encode("utf-32-le", "surrogatepass"), "<i4")
    return Sequences(points, offsets_of(np.fromiter(map(len, lines), np.int64, len(lines))))


def text_of(points: Ints) -> str:
    return points.astype("<i4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def learn_automaton(lines: Sequence[str]) -> tuple[dict[str, Ints], int]:
    """The tables, and the first state. A state is an n-gram, and they go by rising order."""
    text, foreign = code_points(lines), _foreign_lines()
    points, counts = np.unique(text.ids, return_counts=True)
    alphabet = np.union1d(points[counts >= _LEAST_FREQUENCY * len(text.ids)], foreign.ids)
    points = np.concatenate([np.where(np.isin(text.ids, alphabet), text.ids, _RARE), foreign.ids])
    offsets = offsets_of(np.concatenate([text.lengths, foreign.lengths]))
    symbols = Sequences(np.searchsorted(alphabet, points).astype(np.int32), offsets)
    model = KneserNey.train(symbols, _ORDER, len(alphabet), _LEAST_COUNT).values

    radix, orders = len(alphabet) + 1, range(1, _ORDER + 1)
    keys = [np.zeros(1, np.int64), *(model[f"keys.{n}"] for n in orders)]
    firsts = offsets_of(np.array(list(map(len, keys))))
    backoffs, suffixes, edges = [np.zeros(1, np.int64)], np.zeros(radix, np.int64), []
    for n in orders:
        contexts, last = np.divmod(keys[n], radix)
        if n > 1:  # each n-gram without its first symbol
            suffixes = np.searchsorted(keys[n - 1], suffixes[contexts] * radix + last)
        backoffs.append(firsts[n - 1] + suffixes)
        targets = firsts[n] + np.arange(len(last)) if n < _ORDER else backoffs.pop()
        columns = firsts[n - 1] + contexts, last, targets, model[f"shares.{n}"]
        edges.append([column[last < len(alphabet)] for column in columns])  # no line's start
    states, last, targets, shares = map(np.concatenate, zip(*edges, strict=True))
    starts = offsets_of(np.bincount(states, minlength=firsts[_ORDER]))
    ends = _cumulative_frequencies(shares, states, starts)
    tables = starts, alphabet[last], ends, targets, np.concatenate(backoffs)
    return {n: table.astype(np.int32) for n, table in zip(TABLES, tables, strict=True)}, radix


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
