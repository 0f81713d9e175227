"""From vectors to the words of the vocabulary."""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats, Ints, Mask
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.text.vocabulary import UNKNOWN_ID

SHORTLIST = 8
_COMMON_WORDS = 2048
_UNSEEN_COUNT = 0.2


class WordSearch:
    """The common words are searched whole. The rest are searched on demand, into a short list."""

    def __init__(self, network: TreeNetwork) -> None:
        self._table, self._config = network.values["L"], network.config
        counts = network.schema.vocabulary._counts
        # New text has about as many unknown words as the corpus has words that occur once.
        smoothed = counts + _UNSEEN_COUNT
        smoothed[UNKNOWN_ID] += np.count_nonzero(counts == 1)
        self.surprisals: Floats = -np.log(smoothed / smoothed.sum()).astype(np.float32)
        # The sampled softmax learns the odds against its noise, the root of the frequency.
        self._priors = -0.5 * self.surprisals
        self._common = _COMMON_WORDS if len(counts) >= _COMMON_WORDS + SHORTLIST else len(counts)
        self.has_rare_words = self._common < len(counts)
        self._rare_mass = float(np.logaddexp.reduce(self._priors[self._common :]))
        self._nearest_biases = self._priors / np.float32(self._config.sharpness or 1)
        if not self._config.negatives:
            self._nearest_biases = -0.5 * np.einsum("ij,ij->i", self._table, self._table)

    def nearest(self, outputs: Floats) -> Ints:
        """The likeliest word for each of the decoder's outputs, or the nearest by distance."""
        queries = np.ascontiguousarray(outputs[:, : self._config.word_size])
        return _core.top_k(queries, self._table, self._nearest_biases, 1)[0][:, 0]

    def common_candidates(self, queries: Floats) -> Ints:
        table, priors = self._table[: self._common], self._priors[: self._common]
        return _core.top_k(queries, table, priors, min(SHORTLIST, self._common))[0]

    def rare_candidates(self, queries: Floats) -> Ints:
        table, priors = self._table[self._common :], self._priors[self._common :]
        return _core.top_k(queries, table, priors, SHORTLIST)[0]

    def weigh(
        self, queries: Floats, common: Ints, rare: Ints, unsearched: Mask
    ) -> tuple[Floats, Ints, Mask]:
        """The expected word vector, the likeliest word, and whether a rare one may be missing.

        `rare` counts from the first rare word, so zeros will do where none was searched for.
        """
        has_rare = self.has_rare_words
        ids = np.hstack([common, rare + np.int32(self._common)]) if has_rare else common
        return _core.weigh_shortlists(
            queries, self._table, self._priors, ids, self._rare_mass, unsearched & has_rare
        )
