"""How near a written sentence is to the vector that it was written for, by encoding it again."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from pytreerae.arrays import Array, Floats, Longs, Mask, unit_rows
from pytreerae.models.distilled.config import DistilledConfig

Encode = Callable[[list[str]], Floats]  # texts to vectors of unit length

# One encoder in two precisions leaves less than this of a cosine.
_REACHED_GAP = 0.002
_REACHED_CENTRED_GAP = 0.006
_FLOAT_GAP = 1e-5
_SAME_PART = 0.995  # the cosine of a part to itself, after rounding in storage
# What the parts count for, when a sentence is sought. The dense one is nearly blind to order.
_STRUCTURE_WEIGHT = 0.1
_LEXICAL_WEIGHT = 0.3
_POLARITY_WEIGHT = 2.0


class Measured(NamedTuple):
    """For each of some sentences."""

    gaps: Array  # one less its nearness to its goal
    is_reached: Mask  # whether its vector is the goal, as far as rounding shows
    vectors: Floats  # what a dense reader would be given of it


class Gauge(Protocol):
    """Holds some goals."""

    def measure(self, rows: Longs, texts: list[str]) -> Measured:
        """Each text, against the goal in its row."""


class MeaningGauge:
    """For meanings with all their parts. One whose dense part is the teacher's is never reached."""

    def __init__(self, meanings: Floats, encode: Encode, config: DistilledConfig) -> None:
        self._meanings = meanings
        self._encode = encode
        self._config = config

    def measure(self, rows: Longs, texts: list[str]) -> Measured:
        """Each text, against the goal in its row."""
        config = self._config
        encoded = self._encode(texts)
        goals = self._meanings[rows]

        def cosines(part: slice) -> Array:
            return dots(unit_rows(encoded[:, part]), unit_rows(goals[:, part]))

        dense = cosines(slice(config.dense_size))
        lexical = cosines(slice(config.dense_size, config.bag_size))
        structure = cosines(slice(config.bag_size, -1))
        gaps = 1 - dense + _LEXICAL_WEIGHT * (1 - lexical) + _STRUCTURE_WEIGHT * (1 - structure)
        gaps += _POLARITY_WEIGHT * np.square(encoded[:, -1] - goals[:, -1])
        # With the right pieces, what the lexical part lacks is the rounding that all parts share.
        is_reached = np.minimum(lexical, structure) >= _SAME_PART
        is_reached &= 1 - dense <= _FLOAT_GAP + 2 * np.maximum(1 - lexical, 0)
        return Measured(gaps, is_reached, unit_rows(encoded[:, : config.dense_size]))


class VectorGauge:
    """For the vectors of an encoder that is a black box.

    Args:
        goals: Of unit length.
        encode: The encoder.
        centre: The mean of its vectors, if cosines are to be taken from there. Some encoders put
            all texts close together.
    """

    def __init__(self, goals: Floats, encode: Encode, centre: Floats | None = None) -> None:
        self._centre = 0 if centre is None else centre
        self._reached_gap = _REACHED_GAP if centre is None else _REACHED_CENTRED_GAP
        self._goals = unit_rows(goals - self._centre)
        self._encode = encode

    def measure(self, rows: Longs, texts: list[str]) -> Measured:
        """Each text, against the goal in its row."""
        encoded = self._encode(texts)
        gaps = 1 - dots(unit_rows(encoded - self._centre), self._goals[rows])
        return Measured(gaps, gaps <= self._reached_gap, encoded)


class EitherGauge:
    """For vectors that one of two encoders made, such as a teacher and its student.

    Each goal keeps the encoder that came nearer when it was first measured.
    """

    def __init__(self, first: Gauge, second: Gauge, count: int) -> None:
        self._gauges = (first, second)
        self._choices = np.full(count, -1)

    def measure(self, rows: Longs, texts: list[str]) -> Measured:
        """Each text, against the goal in its row."""
        self._choose(rows, texts)
        places = [np.flatnonzero(self._choices[rows] == choice) for choice in range(2)]
        parts = [
            gauge.measure(rows[chosen], [texts[place] for place in chosen.tolist()])
            for gauge, chosen in zip(self._gauges, places, strict=True)
            if len(chosen)
        ]
        order = np.argsort(np.concatenate(places))
        gaps, is_reached, vectors = (np.concatenate(column) for column in zip(*parts, strict=True))
        return Measured(gaps[order], is_reached[order], vectors[order])

    def _choose(self, rows: Longs, texts: list[str]) -> None:
        """By the first text of each goal that is new."""
        _, firsts = np.unique(rows, return_index=True)
        firsts = firsts[self._choices[rows[firsts]] < 0]
        if len(firsts):
            first_texts = [texts[place] for place in firsts.tolist()]
            gaps = [gauge.measure(rows[firsts], first_texts).gaps for gauge in self._gauges]
            self._choices[rows[firsts]] = np.argmin(gaps, axis=0)


def dots(first: Floats, second: Floats) -> Array:
    """The product of each row with its partner."""
    return np.asarray(np.einsum("ij,ij->i", first, second))
