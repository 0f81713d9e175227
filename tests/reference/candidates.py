"""The twin of csrc/search/candidates.h, for a batch of sentences."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Array, Floats, Ints, Mask
from pytreerae.errors import Error
from pytreerae.models.tree_rae.growth import Skeleton, heads_among, reading_order, settle_places
from pytreerae.models.tree_rae.marks import UNSURE
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.reading import FAR, Reading
from pytreerae.nn.tape import Value
from pytreerae.nn.workspace import Workspace
from reference.word_search import WordSearch

CAUTION = 3.0
EXACT_DISTANCE = 3e-6
_LEAST_SCALE = 1e-3


def fitted_scales(rows: Floats, targets: Floats) -> Array:
    """By least squares, the factor that brings each row nearest to its target."""
    products, squares = (np.einsum("ij,ij->i", rows, b, dtype=float) for b in (targets, rows))
    return np.asarray(products / np.maximum(squares, 1e-300))


class Candidates:
    """Keeps, for each vector, the sentence that explains it in the fewest nats.

    That is the cost of its words and marks, plus that of the distance it leaves. So a vector that
    no sentence encodes to does not get rare words piled on for the last bit of distance.
    With `any_scale`, each sentence is compared with its vector at the length that suits it.
    """

    def __init__(
        self,
        network: TreeNetwork,
        search: WordSearch,
        vectors: Floats,
        grown: bool,
        any_scale: bool = False,
    ) -> None:
        self._network, self._search, self._grown = network, search, grown
        self._work, self._any_scale = Workspace(), any_scale
        self._vectors = self._work.padded("vectors", vectors)
        self._costs = np.full(len(vectors), np.inf)
        self._readings: dict[int, Reading] = {}

    def offer(self, skeleton: Skeleton, words: Ints, beliefs: Floats, priors: Floats) -> Mask:
        """Considers these sentences, with the likeliest marks by their probabilities, `beliefs`,
        and the decoder's logits, `priors`. Returns which vectors they encode to."""
        network, work, schema = self._network, self._work, self._network.schema
        trees, count, marks, bits = skeleton.trees(work), len(self._vectors), schema.marks, None
        offered, nats = skeleton.sentences[trees.roots], self._search.surprisals[words]
        places, cases, glued = np.full((3, len(words)), UNSURE, np.int32)
        if marks:
            places = beliefs[:, marks.places].argmax(axis=1).astype(np.int32)
            if self._grown:
                places = settle_places(skeleton, beliefs, schema)
            bits = Value(work.rows("marks", len(words), marks.width), marks.width)
            marks.fill_shape(bits.rows, skeleton.heads, skeleton.slots, places)
            marks.fill_surface(bits.rows, *marks.likeliest_surface(beliefs))
            cases, glued = marks.certain_surface(beliefs)
            nats = nats + np.logaddexp(0, (1 - 2 * bits.unpadded) * priors).sum(axis=1)
        _, z = network.encode_words(work, trees, words, bits)
        wanted, distances = self._vectors[offered], np.full(count, np.inf)
        scales = np.ones(count)
        scales[offered] = fitted_scales(z.rows, wanted)
        if self._any_scale:
            wanted = wanted * fitted_scales(wanted, z.rows).clip(_LEAST_SCALE)[:, None]
        lengths = np.linalg.norm(wanted.astype(np.float64), axis=1)
        distances[offered] = np.linalg.norm(z.rows - wanted, axis=1) / lengths

        near, far = np.clip(distances, EXACT_DISTANCE, FAR), np.maximum(distances, FAR)
        costs = network.config.hidden * (np.log(near) + np.log(far) / CAUTION)
        costs += np.bincount(skeleton.sentences, nats, count)
        bounds = np.searchsorted(skeleton.sentences, np.arange(count + 1)).tolist()
        for sentence in np.flatnonzero(costs < self._costs).tolist():
            span = slice(*bounds[sentence : sentence + 2])
            nodes = np.arange(span.start, span.stop)
            if self._grown:
                nodes = reading_order(skeleton, span, places, schema.slots)
            self._costs[sentence] = costs[sentence]
            self._readings[sentence] = Reading(
                words=words[nodes],
                heads=heads_among(skeleton, nodes),
                slots=skeleton.slots[nodes],
                cases=cases[nodes],
                glued=glued[nodes],
                distance=float(distances[sentence]),
                scale=float(scales[sentence]),
            )
        return distances < EXACT_DISTANCE

    def best(self) -> list[Reading]:
        if len(self._readings) < len(self._vectors):
            raise Error("decoding met numbers that are not finite; is the model file damaged?")
        return [self._readings[sentence] for sentence in range(len(self._vectors))]
