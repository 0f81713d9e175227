"""How near a written sentence is to the vector that it was written for, by encoding it again."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from pytreerae.arrays import Array, Floats, Longs, Mask, row_dots, unit_rows
from pytreerae.models.distilled.config import DistilledConfig

Encode = Callable[[list[str]], Floats]  # texts to vectors of unit length

# One encoder in two precisions leaves less than this of a cosine.
_REACHED_GAP = 0.002
_REACHED_CENTRED_GAP = 0.006
_FLOAT_GAP = 1e-5
_ROUNDED_GAP = 0.005  # of a part to itself, after rounding in storage
# What the parts count for, when a sentence is sought. The dense one is nearly blind to order.
_STRUCTURE_WEIGHT = 0.1
_LEXICAL_WEIGHT = 0.3
_POLARITY_WEIGHT = 2.0
# The mean gap between two shuffles, once it is whitened.
_DENSE_SPREAD = 0.1
_STRUCTURE_SPREAD = 0.04
_NOISE_FLOOR = 0.3  # of the mean variance of a number
# A student is smoother than its teacher, so it often puts a wrong sentence a little nearer.
_CLEARLY_NEARER = 0.6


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
        self._dense = slice(config.dense_size)
        self._lexical = slice(config.dense_size, config.bag_size)
        self._structure = slice(config.bag_size, -1)
        # By row, for the dense part and the structure.
        self._whitenings: dict[int, list[Floats]] = {}

    def measure(self, rows: Longs, texts: list[str]) -> Measured:
        """Each text, against the goal in its row."""
        return self._measured(rows, self._encode(texts))

    def focus(self, row: int, shuffles: list[str]) -> Array:
        """Makes the gaps of one goal tell orders of words apart, from now on.

        Moving words changes a vector mostly along a few directions, whichever words move. Which
        ones did shows in the other directions, so differences are whitened.

        Args:
            row: The goal's.
            shuffles: Some hundreds of orders of its words.

        Returns:
            How far each leans from their mean towards the goal.
        """
        encoded = self._encode(shuffles)
        leanings = np.zeros(len(shuffles))
        whitenings = []
        for part, spread in ((self._dense, _DENSE_SPREAD), (self._structure, _STRUCTURE_SPREAD)):
            samples = unit_rows(encoded[:, part])
            mean = samples.mean(axis=0)
            whitening = _whitening(samples - mean, spread)
            towards_goal = (unit_rows(self._meanings[row, part]) - mean) @ whitening
            leanings += (samples - mean) @ (whitening @ towards_goal)
            whitenings.append(whitening)
        self._whitenings[row] = whitenings
        return leanings

    def _measured(self, rows: Longs, encoded: Floats) -> Measured:
        goals = self._meanings[rows]

        def differences(part: slice) -> Floats:
            return unit_rows(encoded[:, part]) - unit_rows(goals[:, part])

        dense = differences(self._dense)
        structure = differences(self._structure)
        dense_gaps = _half_squares(dense)
        structure_gaps = _half_squares(structure)
        lexical_gaps = _half_squares(differences(self._lexical))
        # With the right pieces, what the lexical part lacks is the rounding that all parts share.
        is_reached = np.maximum(lexical_gaps, structure_gaps) <= _ROUNDED_GAP
        is_reached &= dense_gaps <= _FLOAT_GAP + 2 * lexical_gaps

        gaps = dense_gaps + _STRUCTURE_WEIGHT * structure_gaps
        for row in self._whitenings.keys() & rows.tolist():
            places = rows == row
            for_dense, for_structure = self._whitenings[row]
            gaps[places] = _half_squares(dense[places] @ for_dense)
            gaps[places] += _half_squares(structure[places] @ for_structure)
        gaps += _LEXICAL_WEIGHT * lexical_gaps
        gaps += _POLARITY_WEIGHT * np.square(encoded[:, -1] - goals[:, -1])
        return Measured(gaps, is_reached, unit_rows(encoded[:, self._dense]))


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
        gaps = 1 - row_dots(unit_rows(encoded - self._centre), self._goals[rows])
        return Measured(gaps, gaps <= self._reached_gap, encoded)


class EitherGauge:
    """For vectors that one of two encoders made, such as a teacher and its student.

    Each goal keeps the first encoder, unless the second was far nearer when it was first measured.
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
        """By the nearest text of each goal that is new."""
        places = np.flatnonzero(self._choices[rows] < 0)
        if not len(places):
            return
        new_rows = rows[places]
        new_texts = [texts[place] for place in places.tolist()]
        least_gaps = np.full((2, len(self._choices)), np.inf)
        for gauge, least in zip(self._gauges, least_gaps, strict=True):
            np.minimum.at(least, new_rows, gauge.measure(new_rows, new_texts).gaps)
        first, second = least_gaps[:, new_rows]
        self._choices[new_rows] = second < _CLEARLY_NEARER * first


def _half_squares(differences: Floats) -> Array:
    """For the differences of unit vectors, this is one less their cosine."""
    return row_dots(differences, differences) / 2


def _whitening(centred: Floats, spread: float) -> Floats:
    """A matrix after which some rows vary alike in each direction, and by `spread` in all."""
    covariance = (centred.T @ centred / len(centred)).astype(np.float64)
    floor = max(_NOISE_FLOOR * np.trace(covariance) / len(covariance), 1e-9)
    covariance += floor * np.eye(len(covariance))
    matrix = np.linalg.inv(np.linalg.cholesky(covariance)).T.astype(np.float32)
    variance = max(float(np.square(centred @ matrix).sum(axis=1).mean()), 1.0)
    return matrix * np.float32((spread / variance) ** 0.5)
