"""IBM Model 1 and fast_align: P(t_j) = sum over i of a(i, j) P(t_j | s_i), with a null word.

The end of the sentence is a target word like any other, so every kind scores the same tokens.
P(t | s) is mixed with the target's unigram distribution, which gives unseen pairs their mass.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pytreerae.arrays import Array, Longs, count_values, find_sorted, ranges, runs_within
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.examples import Examples
from pytreerae.models.translation.specs import Sizes

_TENSION = 4.0
_NULL_SHARE = 0.08
_LEAST_KEPT = 1e-6
_PART_LINKS = 1 << 21


class WordAlignment:
    """`values` has the sorted `pairs`, source times the target's size plus target, and their
    `shares`; the `rest` that each source word leaves to the unigrams; and the `unigrams`."""

    def __init__(self, config: TranslationConfig, sizes: Sizes, values: dict[str, Array]) -> None:
        self._config, self._sizes, self.values = config, sizes, values
        shapes = [values[name].shape for name in ("shares", "rest", "unigrams")]
        if shapes != [values["pairs"].shape, (sizes.source_words,), (sizes.target_words,)]:
            raise ValueError("the alignment tables do not fit")

    @staticmethod
    def train(examples: Examples, config: TranslationConfig, sizes: Sizes) -> WordAlignment:
        """`config.epochs` rounds of expectation and maximisation."""
        parts: list[tuple[Array, ...]] = []
        for keys, priors, tokens in _links(examples, config, sizes):
            distinct, numbers = np.unique(keys, return_inverse=True)
            parts.append((distinct, numbers.astype(np.int32), priors, np.bincount(tokens)))
        pairs = np.sort(np.concatenate([part[0] for part in parts]))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        parts = [(np.searchsorted(pairs, distinct), *rest) for distinct, *rest in parts]

        sources = pairs // sizes.target_words
        shares = 1 / np.bincount(sources)[sources]
        for _ in range(config.epochs):
            counts = np.zeros(len(pairs))
            for rows, numbers, priors, widths in parts:
                joint = shares[rows][numbers] * priors
                joint /= np.repeat(np.add.reduceat(joint, np.cumsum(widths) - widths), widths)
                counts[rows] += np.bincount(numbers, joint)
            shares = counts / np.bincount(sources, counts)[sources]

        kept = shares > _LEAST_KEPT
        shares = (1 - config.smoothing) * shares[kept]
        unigrams = count_values(examples.targets.ids, sizes.target_words) + 1
        values = {
            "shares": shares,
            "rest": 1 - np.bincount(sources[kept], shares, sizes.source_words),
            "unigrams": unigrams / unigrams.sum(),
        }
        floats = {name: array.astype(np.float32) for name, array in values.items()}
        return WordAlignment(config, sizes, {"pairs": pairs[kept], **floats})

    def log_probabilities(self, examples: Examples) -> Array:
        parts, values = [np.zeros(0)], self.values
        for keys, priors, tokens in _links(examples, self._config, self._sizes):
            sources, targets = np.divmod(keys, self._sizes.target_words)
            rows, found = find_sorted(values["pairs"], keys)
            probabilities = values["rest"][sources] * values["unigrams"][targets]
            probabilities[found] += values["shares"][rows[found]]
            parts.append(np.log(np.bincount(tokens, priors * probabilities)))
        return np.concatenate(parts)


def _links(
    examples: Examples, config: TranslationConfig, sizes: Sizes
) -> Iterator[tuple[Longs, Array, Longs]]:
    """In parts: each link's pair of words, its a(i, j), and its target token within the part.

    END, put before each source, is the null word.
    """
    sources, targets = examples.sources.padded(1, 0), examples.targets
    owners, positions = targets.owners, targets.positions
    source_of = examples.source_of[owners]
    all_widths = sources.lengths[source_of]
    for run in runs_within(all_widths, _PART_LINKS):
        widths = all_widths[run]
        tokens = np.repeat(np.arange(len(widths)), widths)
        words = sources.ids[ranges(sources.offsets[source_of[run]], widths)].astype(np.int64)
        priors = 1 / widths[tokens]
        if config.kind == "fast-align":
            i, k = ranges(0 * widths, widths), np.maximum(widths - 1, 1)[tokens]
            along = ((positions[run] + 1) / targets.lengths[owners[run]])[tokens]
            priors = np.exp(-_TENSION * np.abs(i / k - along)) * (i > 0)
            totals = np.bincount(tokens, priors)
            priors *= ((1 - _NULL_SHARE) / np.where(totals > 0, totals, 1))[tokens]
            priors[i == 0] = np.where(totals > 0, _NULL_SHARE, 1)
        keys = words * sizes.target_words + targets.ids[run][tokens]
        yield keys, priors.astype(np.float32), tokens
