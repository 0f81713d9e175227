"""From vectors to the words of the vocabulary, by scoring every one."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Floats, Ints, Mask
from pytreerae.models.tree_rae.decoder import Decoder
from pytreerae.models.tree_rae.network import TreeNetwork
from reference.kernels import weigh_shortlist

SHORTLIST = 8


class WordSearch:
    """The common words are searched whole. The rest are searched on demand, into a short list."""

    def __init__(self, network: TreeNetwork) -> None:
        decoder = Decoder(network)
        self._table, self._priors = network.values["L"].astype(np.float32), decoder.priors
        self.surprisals, self._common = -2 * self._priors, decoder.common_words
        self.has_rare_words = self._common < len(self._table)
        self._rare_mass = float(np.logaddexp.reduce(self._priors[self._common :]))

    def common_candidates(self, queries: Floats) -> Ints:
        return self._best(queries, slice(self._common))

    def rare_candidates(self, queries: Floats) -> Ints:
        return self._best(queries, slice(self._common, None))

    def _best(self, queries: Floats, words: slice) -> Ints:
        scores = queries @ self._table[words].T + self._priors[words]
        return np.argsort(-scores, axis=1, kind="stable")[:, :SHORTLIST].astype(np.int32)

    def weigh(
        self, queries: Floats, common: Ints, rare: Ints, unsearched: Mask
    ) -> tuple[Floats, Ints, Mask]:
        """The expected word vector, the likeliest word, and whether a rare one may be missing.

        `rare` counts from the first rare word, and means nothing where it is `unsearched`.
        """
        shared, verdicts = (self._table, self._priors), []
        for query, ids, others, is_open in zip(queries, common, rare, unsearched, strict=True):
            ids = ids if is_open else np.append(ids, others + self._common)
            is_open = is_open and self.has_rare_words
            verdicts.append(weigh_shortlist(query, *shared, ids, self._rare_mass, is_open))
        means, words, doubts = map(np.array, zip(*verdicts, strict=True))
        return means.astype(np.float32), words.astype(np.int32), doubts
