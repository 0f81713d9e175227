"""P(m | k): a Poisson distribution whose mean is linear in the source's length."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Array
from pytreerae.text.tree import MOST_WORDS

_LEAST_MEAN = 0.5


@dataclass(frozen=True)
class LengthModel:
    slope: float
    intercept: float

    def __post_init__(self) -> None:
        if not (
            abs(self.slope) <= MOST_WORDS and abs(self.intercept) <= MOST_WORDS**2 + MOST_WORDS
        ):
            raise ValueError("no sentences give its length model")

    @staticmethod
    def fit(source_lengths: Array, target_lengths: Array) -> LengthModel:
        k, m = source_lengths - source_lengths.mean(), target_lengths - target_lengths.mean()
        if k.any():
            slope = float((k * m).sum() / (k * k).sum())
        else:
            slope = float(target_lengths.mean() / max(1, source_lengths.mean()))
        return LengthModel(slope, float(target_lengths.mean() - slope * source_lengths.mean()))

    def means(self, source_lengths: Array) -> Array:
        means: Array = np.clip(
            self.slope * source_lengths + self.intercept, _LEAST_MEAN, MOST_WORDS
        )
        return means

    def log_probabilities(self, source_lengths: Array, target_lengths: Array) -> Array:
        means = self.means(source_lengths)
        log_factorials = np.array([math.lgamma(m + 1) for m in target_lengths.tolist()])
        result: Array = target_lengths * np.log(means) - means - log_factorials
        return result
