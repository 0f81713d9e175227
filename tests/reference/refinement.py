"""The twin of csrc/search/refinement.h, for a batch of sentences and with no shortcuts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pytreerae import _core
from pytreerae.arrays import NONE, Array, Floats, Ints, Longs, Mask
from pytreerae.models.tree_rae.batches import TreeBatch
from pytreerae.models.tree_rae.growth import Skeleton, regrow
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.reading import FAR, NEARLY_EXACT, Reading
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.tree_operators import RootedForest
from pytreerae.nn.workspace import Workspace
from reference.candidates import CAUTION, Candidates, fitted_scales
from reference.word_search import SHORTLIST, WordSearch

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
_CONVINCING = 0.01
_MOST_RESCALING = 1.25  # in one step


def refined(
    network: TreeNetwork,
    vectors: Floats,
    given: TreeBatch | None,
    any_scale: bool,
) -> list[Reading]:
    """A sentence for each vector: in the given trees, whose words are not read, or in its own.

    With `any_scale`, a vector's length is only a first guess, and is revised with the words.
    """
    search = WordSearch(network)
    readings = _Refinement(network, search, vectors, given, any_scale).run(0.5, 0.3)
    failed = [row for row, found in enumerate(readings) if found.distance >= _CONVINCING]
    if failed and given is None:
        bold = _Refinement(network, search, vectors[failed], None, any_scale).run(0.2, 0.07)
        for row, found in zip(failed, bold, strict=True):
            if found.distance < _CONVINCING:
                readings[row] = found
    return readings


@dataclass
class _Beliefs:
    """A row for each node. A new node's is zeros."""

    # Set when a node is first seen
    word_priors: Floats  # the decoder's output
    mark_priors: Floats
    gains: Floats  # how much of the square of a change at this node reaches the root

    # Revised at each step
    x: Floats  # the expected word vector
    marks: Floats  # the probability of each mark
    words: Ints
    rare_words: Ints
    searched_at: Floats  # the precision at the last search of the rare words; 0 before any

    @staticmethod
    def blank(size: int, word_size: int, marks: int) -> _Beliefs:
        def zeros(*width: int, dtype: type = np.float32) -> Array:
            return np.zeros((size, *width), dtype)

        first_seen = zeros(word_size), zeros(marks), zeros()
        words = zeros(dtype=np.int32), zeros(SHORTLIST, dtype=np.int32)
        return _Beliefs(*first_seen, zeros(word_size), zeros(marks), *words, zeros())

    def take(self, rows: Longs) -> _Beliefs:
        """NONE stands for a new node."""
        taken, new = [array[rows] for array in vars(self).values()], np.flatnonzero(rows == NONE)
        for array in taken:
            array[new] = 0
        return _Beliefs(*taken)


class _Refinement:
    def __init__(
        self,
        network: TreeNetwork,
        search: WordSearch,
        vectors: Floats,
        given: TreeBatch | None,
        any_scale: bool,
    ) -> None:
        self._network, self._search, self._grow = network, search, given is None
        self._config, self._marks = network.config, network.schema.marks
        self._work, self._gradients = Workspace(), _core.Gradients()  # of no parameter
        self._vectors = self._work.padded("vectors", vectors)
        self._lengths = np.linalg.norm(vectors.astype(np.float64), axis=1)
        self._candidates = Candidates(network, search, vectors, self._grow, any_scale)
        self._any_scale = any_scale
        self._residuals = np.zeros_like(self._vectors)
        self._feedback = np.zeros(len(vectors), np.float32)
        self._step_sizes = np.ones(len(vectors), np.float32)
        self._caution = np.ones(len(vectors), np.float32)

        self._trees = Skeleton.of(given) if given else Skeleton.leaves(np.arange(len(vectors)))
        width = self._marks.width if self._marks else 0
        self._nodes = _Beliefs.blank(len(self._trees.heads), self._config.word_size, width)
        values = network.full_values()
        self._word_gain = _column_gains(values["W_v"]).mean()
        if self._marks:
            self._mark_gains = _column_gains(values["W_m"]) / self._word_gain + 1e-12
        if self._marks and given:
            self._marks.fill_shape(
                self._nodes.marks, given.nodes.heads, given.nodes.slots, given.nodes.places
            )

    def run(self, *growth: float) -> list[Reading]:
        closest = np.full(len(self._vectors), np.inf)
        idle_steps = np.zeros(len(self._vectors), np.int32)
        for step in range(self._config.refine_steps):
            distances = self._revise(step)
            closer = distances < _PROGRESS * closest
            closest = np.minimum(closest, distances)
            idle_steps = np.where(closer, 0, idle_steps + 1)
            self._step_sizes *= np.where(closer, _LONGER, _SHORTER)
            self._step_sizes.clip(_SHORTEST_STEP, 1, out=self._step_sizes)
            self._caution[(idle_steps >= _IDLE_STEPS_BEFORE_CAUTION) & (closest > FAR)] = CAUTION

            done = (idle_steps > _MOST_IDLE_STEPS) | (step == self._config.refine_steps - 1)
            settled = done | ~closer | (distances < NEARLY_EXACT)
            trees, nodes = self._trees, self._nodes
            if len(rows := np.flatnonzero(settled[trees.sentences])):
                done |= self._candidates.offer(
                    trees.take(rows), nodes.words[rows], nodes.marks[rows], nodes.mark_priors[rows]
                )
            if not len(rows := np.flatnonzero(~done[trees.sentences])):
                break
            self._trees = trees.take(rows)
            if self._grow:
                self._trees, kept = regrow(
                    self._trees, nodes.marks[rows], self._network.schema, *growth
                )
                rows = np.where(kept == NONE, NONE, rows[kept])
            if not np.array_equal(rows, np.arange(len(trees.heads))):
                self._nodes = nodes.take(rows)
        return self._candidates.best()

    def _revise(self, step: int) -> Array:
        """One step. Returns each sentence's distance before it; infinity for those now done."""
        config, nodes, sentences = self._config, self._nodes, self._trees.sentences
        tape, trees = Tape(self._work, self._gradients), self._trees.trees(self._work)
        active, x = sentences[trees.roots], tape.input(nodes.x)
        marks = tape.input(nodes.marks) if self._marks else None
        h, z = self._network.encode(tape, trees, x, marks)
        if self._any_scale and step:
            self._rescale(active, z.rows)
        missing = self._vectors[active] - z.rows
        distances = np.full(len(self._vectors), np.inf)
        distances[active] = np.linalg.norm(missing, axis=1) / self._lengths[active]
        if not nodes.gains.all():
            self._meet_new_nodes(trees, h, Value(self._vectors[active], config.hidden))

        # The guess was fitted to the last residual's noise too. Onsager's term gives that back.
        z.gradient = missing + self._feedback[active, None] * self._residuals[active]
        self._residuals[active] = z.gradient
        tape.backward()
        noise = (self._caution * np.square(self._residuals).sum(axis=1))[sentences]
        noise /= config.hidden
        precisions = nodes.gains / np.maximum(noise, nodes.gains / _MOST_PRECISION)
        variances = self._revise_words(tape.gradient_of(x)[:, : x.width], precisions, step)
        if marks:
            variances += self._revise_marks(tape.gradient_of(marks)[:, : marks.width], precisions)
        fitted = np.bincount(sentences, precisions * variances, len(self._vectors))
        self._feedback[:] = self._step_sizes * np.clip(fitted / config.hidden, 0, 1)
        return distances

    def _rescale(self, active: Ints, guesses: Floats) -> None:
        """At the right length, what a guess has yet to explain is at right angles to it."""
        scales = fitted_scales(guesses, self._vectors[active])
        scales = scales.clip(1 / _MOST_RESCALING, _MOST_RESCALING)
        self._vectors[active] /= scales[:, None]
        self._lengths[active] /= scales

    def _meet_new_nodes(self, trees: RootedForest, h: Value, vectors: Value) -> None:
        """Asks the decoder for their priors, and measures their gains."""
        config, nodes, new = self._config, self._nodes, self._nodes.gains == 0
        y, logits = self._network.decode(Tape(self._work.part("decoder")), trees, vectors)
        nodes.word_priors[new] = config.sharpness * y.unpadded[new]
        if logits:
            nodes.mark_priors[new] = logits.unpadded[new]
        probe = self._work.padded("probe", (-1.0) ** np.arange(h.width)[None])
        echoes, up = self._work.rows("echoes", len(h.rows), h.width), self._network.matrices["W_r"]
        _core.synthesize_backward(trees.schedule, up, h.rows, probe, 0 * trees.roots, echoes, None)
        echoes = echoes[new]
        gains = np.square(echoes).sum(axis=1) * (self._word_gain / config.hidden)
        nodes.gains[new] = np.maximum(gains, 1e-30)

    def _revise_words(self, dx: Floats, precisions: Floats, step: int) -> Floats:
        """Returns the variance left in each word vector."""
        search, nodes = self._search, self._nodes
        evidence = nodes.x + dx / nodes.gains[:, None]
        queries = precisions[:, None] * evidence + nodes.word_priors
        common = search.common_candidates(queries)
        means, nodes.words, uncertain = search.weigh(
            queries, common, nodes.rare_words, nodes.searched_at == 0
        )
        uncertain |= precisions * np.square(evidence - means).mean(axis=1) > _MOST_MISFIT
        due: Mask = precisions > np.maximum(
            _SEARCH_PRECISION, _SEARCH_AGAIN_FACTOR * nodes.searched_at
        )
        due |= (precisions > _STRONG_PRECISION) & (step % _RETRY_PERIOD == 0)
        if search.has_rare_words and (due := due & uncertain).any():
            nodes.rare_words[due] = search.rare_candidates(queries[due])
            nodes.searched_at[due] = precisions[due]
            means[due], nodes.words[due], _ = search.weigh(
                queries[due], common[due], nodes.rare_words[due], ~due[due]
            )
        nodes.x += self._step_sizes[self._trees.sentences, None] * (means - nodes.x)
        variances: Floats = 1 - np.square(means).sum(axis=1)
        return variances

    def _revise_marks(self, dmarks: Floats, precisions: Floats) -> Floats:
        """Returns the variance left in each node's marks."""
        assert self._marks
        nodes = self._nodes
        evidence = self._mark_gains * (nodes.marks - 0.5) + dmarks / nodes.gains[:, None]
        marks = self._marks.probabilities(precisions[:, None] * evidence + nodes.mark_priors)
        if not self._grow:
            marks[:, self._marks.shape] = nodes.marks[:, self._marks.shape]
        nodes.marks += self._step_sizes[self._trees.sentences, None] * (marks - nodes.marks)
        variances: Floats = (marks * (1 - marks) * self._mark_gains).sum(axis=1)
        return variances


def _column_gains(stack: Floats) -> Floats:
    gains: Floats = np.square(stack[0]).sum(axis=0)
    return gains
