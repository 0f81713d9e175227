"""Decoding by re-encoding: encode the guess, and correct it by what is missing.

This is approximate message passing. With r = z - encode(guess), each step

1. takes r back through the encoder, which tells every node what it lacks: g_n = J_n^T r;
2. treats x_n + g_n / gain_n as the true word vector plus noise, of a variance that is read off
   r, and makes x_n the mean of the words under that evidence and the decoder's prior;
3. does the same for the marks, and grows or prunes the tree to follow them.

A deep node is faint, so it keeps to its prior until the nodes above it have been taken away.
"""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Mask
from pytreerae.models.tree_rae.candidates import CAUTION, FAR, Candidates
from pytreerae.models.tree_rae.growth import regrow
from pytreerae.models.tree_rae.guess import Guess, Reading
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.word_search import WordSearch
from pytreerae.nn.workspace import Workspace

_MOST_PRECISION = 3000.0  # beyond it, float32 logits turn to noise
# The rare words are worth a search once the evidence could single one out, and again when it has
# grown by a factor, or now and then if it is strong and still fits no listed word.
_SEARCH_PRECISION = 30.0
_SEARCH_AGAIN_FACTOR = 1.7
_STRONG_PRECISION = 100.0
_RETRY_PERIOD = 4
# A word fits badly if it misses the evidence by this many times the noise.
_MOST_MISFIT = 1.7
# A step is idle unless it cuts the distance to this share. It makes the next step shorter.
_PROGRESS = 0.98
_SHORTER, _LONGER, _SHORTEST_STEP = 0.7, 1.3, 0.3
_IDLE_STEPS_BEFORE_CAUTION = 4
_MOST_IDLE_STEPS = 12
_NEARLY_EXACT = 1e-3


class Refinement:
    """The refinement of one batch of vectors. With `grow`, the guess's trees are open to change."""

    def __init__(
        self, network: TreeNetwork, search: WordSearch, vectors: Floats, grow: bool
    ) -> None:
        self._network, self._search, self._grow = network, search, grow
        self._config, self._marks = network.config, network.schema.marks
        self._work = Workspace()
        self._vectors = self._work.padded("vectors", vectors)
        self._lengths = np.linalg.norm(vectors.astype(np.float64), axis=1)
        self._candidates = Candidates(network, search, self._vectors, grow)
        self._residuals = np.zeros_like(self._vectors)
        self._feedback = np.zeros(len(vectors), np.float32)
        self._step_sizes = np.ones(len(vectors), np.float32)
        self._caution = np.ones(len(vectors), np.float32)

        self._word_gain = _column_gains(network.values["W_v"]).mean()
        if self._marks:
            self._mark_gains = _column_gains(network.values["W_m"]) / self._word_gain + 1e-12

    def run(self, guess: Guess) -> list[Reading]:
        closest = np.full(len(self._vectors), np.inf)
        idle_steps = np.zeros(len(self._vectors), np.int32)
        for step in range(self._config.refine_steps):
            distances = self._revise(guess, step)
            closer = distances < _PROGRESS * closest
            closest = np.minimum(closest, distances)
            idle_steps = np.where(closer, 0, idle_steps + 1)
            self._step_sizes *= np.where(closer, _LONGER, _SHORTER)
            self._step_sizes.clip(_SHORTEST_STEP, 1, out=self._step_sizes)
            self._caution[(idle_steps >= _IDLE_STEPS_BEFORE_CAUTION) & (closest > FAR)] = CAUTION

            done = (idle_steps > _MOST_IDLE_STEPS) | (step == self._config.refine_steps - 1)
            settled = guess.of_sentences(done | ~closer | (distances < _NEARLY_EXACT))
            if len(settled):
                done |= self._candidates.offer(settled)
            guess = guess.of_sentences(~done)
            if not len(guess):
                break
            if self._grow and self._marks:
                guess = regrow(guess, self._network.schema, self._marks)
        return self._candidates.best()

    def _revise(self, guess: Guess, step: int) -> Array:
        """One step. Returns each sentence's distance before it; infinity for those now done."""
        network, work, config = self._network, self._work, self._config
        roots = guess.roots
        active = guess.sentences[roots]
        forest = work.forest("guess")
        forest.assign(guess.heads, guess.slots, guess.siblings, guess.sibling_matrices)
        x = work.padded("x", guess.x)
        marks = work.padded("marks", guess.marks) if self._marks else None
        missing = self._vectors[active] - network.synthesize(forest, x, marks, work)[roots]
        distances = np.full(len(self._vectors), np.inf)
        distances[active] = np.linalg.norm(missing, axis=1) / self._lengths[active]
        if guess.is_new.any():
            self._meet_new_nodes(guess, forest, x)

        # The guess was fitted to the last residual's noise too. Onsager's term gives that back.
        self._residuals[active] = missing + self._feedback[active, None] * self._residuals[active]
        dx = work.zeros("dx", *guess.x.shape)
        dmarks = work.zeros("dmarks", *guess.marks.shape) if self._marks else None
        network.synthesize_backward(
            forest, (x, marks), self._residuals, active, work, None, dx=dx, dmarks=dmarks
        )
        noise = (self._caution * np.square(self._residuals).sum(axis=1))[guess.sentences]
        noise /= config.hidden
        precisions = guess.gains / np.maximum(noise, guess.gains / _MOST_PRECISION)
        variances = self._revise_words(guess, dx[:, : config.word_size], precisions, step)
        if dmarks is not None:
            variances += self._revise_marks(guess, dmarks[:, : guess.marks.shape[1]], precisions)
        fitted = np.bincount(guess.sentences, precisions * variances, len(self._vectors))
        self._feedback[:] = self._step_sizes * np.clip(fitted / config.hidden, 0, 1)
        return distances

    def _meet_new_nodes(self, guess: Guess, forest: _core.Forest, x: Floats) -> None:
        """Asks the decoder for their priors, and measures their gains with a fixed probe."""
        network, work, config, new = self._network, self._work, self._config, guess.is_new
        active = guess.sentences[guess.roots]
        y, logits = network.decompose(forest, self._vectors, active, work)
        guess.word_priors[new] = config.sharpness * y[new, : config.word_size]
        if logits is not None:
            guess.mark_priors[new] = logits[new, : guess.marks.shape[1]]
        probe = work.padded("probe", (-1.0) ** np.arange(config.hidden)[None])
        echoes = network.synthesize_backward(
            forest, (x, None), probe, np.zeros_like(active), work, None
        )
        gains = np.square(echoes[new]).sum(axis=1) * (self._word_gain / config.hidden)
        guess.gains[new] = np.maximum(gains, 1e-30)
        guess.is_new = np.zeros_like(new)

    def _revise_words(self, guess: Guess, dx: Floats, precisions: Floats, step: int) -> Floats:
        """Returns the variance left in each word vector."""
        search = self._search
        evidence = guess.x + dx / guess.gains[:, None]
        queries = precisions[:, None] * evidence + guess.word_priors
        common = search.common_candidates(queries)
        means, guess.words, uncertain = search.weigh(
            queries, common, guess.rare_words, guess.searched_at == 0
        )
        uncertain |= precisions * np.square(evidence - means).mean(axis=1) > _MOST_MISFIT
        due: Mask = precisions > np.maximum(
            _SEARCH_PRECISION, _SEARCH_AGAIN_FACTOR * guess.searched_at
        )
        due |= (precisions > _STRONG_PRECISION) & (step % _RETRY_PERIOD == 0)
        if search.has_rare_words and (due := due & uncertain).any():
            guess.rare_words[due] = search.rare_candidates(queries[due])
            guess.searched_at[due] = precisions[due]
            means[due], guess.words[due], _ = search.weigh(
                queries[due], common[due], guess.rare_words[due], ~due[due]
            )
        guess.x += self._step_sizes[guess.sentences, None] * (means - guess.x)
        variances: Floats = 1 - np.square(means).sum(axis=1)
        return variances

    def _revise_marks(self, guess: Guess, dmarks: Floats, precisions: Floats) -> Floats:
        """Returns the variance left in each node's marks."""
        assert self._marks
        evidence = self._mark_gains * (guess.marks - 0.5) + dmarks / guess.gains[:, None]
        marks = self._marks.probabilities(precisions[:, None] * evidence + guess.mark_priors)
        if not self._grow:
            marks[:, self._marks.shape] = guess.marks[:, self._marks.shape]
        guess.marks += self._step_sizes[guess.sentences, None] * (marks - guess.marks)
        variances: Floats = (marks * (1 - marks) * self._mark_gains).sum(axis=1)
        return variances


def _column_gains(stack: Floats) -> Floats:
    gains: Floats = np.square(stack[0]).sum(axis=0)
    return gains
