"""Choosing among the sentences that refinement passes through, by encoding them again."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import NONE, Array, Floats, Ints, Mask
from pytreerae.errors import Error
from pytreerae.models.tree_rae.growth import reading_order, settle_places
from pytreerae.models.tree_rae.guess import EXACT_DISTANCE, Guess, Reading
from pytreerae.models.tree_rae.marks import UNSURE
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.word_search import WordSearch
from pytreerae.nn.workspace import Workspace

# A residual this long is not noise but pieces of other sentences, which mislead more than noise
# would. Its evidence is trusted `CAUTION` times less.
FAR = 0.35
CAUTION = 3.0


class Candidates:
    """Keeps, for each vector, the sentence that explains it in the fewest nats.

    That is the cost of its words and marks, plus that of the distance it leaves. So a vector that
    no sentence encodes to does not get rare words piled on for the last bit of distance.
    """

    def __init__(
        self, network: TreeNetwork, search: WordSearch, vectors: Floats, grown: bool
    ) -> None:
        self._network, self._search, self._vectors, self._grown = network, search, vectors, grown
        self._work = Workspace()
        self._costs = np.full(len(vectors), np.inf)
        self._readings: dict[int, Reading] = {}

    def offer(self, guess: Guess) -> Mask:
        """Considers the likeliest sentences of a guess. Returns which vectors they encode to."""
        network, work, marks = self._network, self._work, self._network.schema.marks
        roots, count = guess.roots, len(self._vectors)
        offered = guess.sentences[roots]
        forest = work.forest("candidates")
        forest.assign(guess.heads, guess.slots, guess.siblings, guess.sibling_matrices)
        nats = self._search.surprisals[guess.words]
        bits = work.rows("marks", len(guess), marks.width) if marks else None
        places, cases, glued = np.full((3, len(guess)), UNSURE, np.int32)
        if marks and bits is not None:
            places = guess.marks[:, marks.places].argmax(axis=1).astype(np.int32)
            if self._grown:
                places = settle_places(guess, network.schema.slots, marks)
            marks.fill_shape(bits, guess.heads, guess.slots, places)
            marks.fill_surface(bits, *marks.likeliest_surface(guess.marks))
            cases, glued = marks.certain_surface(guess.marks)
            nats = nats + _surprisals(bits[:, : marks.width], guess.mark_priors)
        h = network.synthesize_words(forest, guess.words, bits, work)
        distances = np.full(count, np.inf)
        distances[offered] = _relative_distances(h[roots], self._vectors[offered])

        near, far = np.clip(distances, EXACT_DISTANCE, FAR), np.maximum(distances, FAR)
        costs = network.config.hidden * (np.log(near) + np.log(far) / CAUTION)
        costs += np.bincount(guess.sentences, nats, count)
        bounds = np.searchsorted(guess.sentences, np.arange(count + 1))
        for sentence in np.flatnonzero(costs < self._costs).tolist():
            start, end = bounds[sentence : sentence + 2]
            nodes = np.arange(start, end)
            if self._grown:
                heads = _renumbered(guess.heads, nodes, start)
                nodes = nodes[
                    reading_order(heads, guess.slots[nodes], places[nodes], network.schema.slots)
                ]
            self._costs[sentence] = costs[sentence]
            self._readings[sentence] = Reading(
                words=guess.words[nodes],
                heads=_renumbered(guess.heads, nodes, start),
                slots=guess.slots[nodes],
                cases=cases[nodes],
                glued=glued[nodes],
                distance=float(distances[sentence]),
            )
        return distances < EXACT_DISTANCE

    def best(self) -> list[Reading]:
        if len(self._readings) < len(self._vectors):
            raise Error("decoding met numbers that are not finite; is the model file damaged?")
        return [self._readings[sentence] for sentence in range(len(self._vectors))]


def _relative_distances(encodings: Floats, vectors: Floats) -> Array:
    lengths = np.linalg.norm(vectors.astype(np.float64), axis=1)
    distances: Array = np.linalg.norm(encodings - vectors, axis=1) / lengths
    return distances


def _surprisals(bits: Floats, logits: Floats) -> Floats:
    nats: Floats = np.logaddexp(0, (1 - 2 * bits) * logits).sum(axis=1)
    return nats


def _renumbered(heads: Ints, nodes: Array, start: int) -> Ints:
    """The heads of one sentence's nodes, which begin at `start`, as indices into `nodes`."""
    heads = heads[nodes]
    return np.where(heads == NONE, NONE, np.argsort(nodes)[np.maximum(heads - start, 0)]).astype(
        np.int32
    )
