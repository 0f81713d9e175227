"""From vectors to readings: by the decoder alone, or refined in csrc/search/refinement.h."""

from __future__ import annotations

import itertools

import numpy as np

from pytreerae import _core
from pytreerae.arrays import NONE, Floats, Ints
from pytreerae.errors import Error
from pytreerae.lazy import cached_property
from pytreerae.models.tree_rae.batches import TreeBatch
from pytreerae.models.tree_rae.marks import UNSURE
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.reading import Reading
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.text.vocabulary import UNKNOWN_ID

_COMMON_WORDS = 2048  # searched at every step; the rest only on demand
_UNSEEN_COUNT = 0.2


class Decoder:
    def __init__(self, network: TreeNetwork) -> None:
        self._network, self._config = network, network.config
        counts = network.schema.vocabulary._counts
        # New text has about as many unknown words as the corpus has words that occur once.
        smoothed = counts + _UNSEEN_COUNT
        smoothed[UNKNOWN_ID] += np.count_nonzero(counts == 1)
        # The sampled softmax learns the odds against its noise, the root of the frequency.
        self.priors: Floats = 0.5 * np.log(smoothed / smoothed.sum()).astype(np.float32)
        self.common_words = min(_COMMON_WORDS, len(counts))

    def refined(
        self, vectors: Floats, given: TreeBatch | None, any_scale: bool, shortcuts: bool = True
    ) -> list[Reading]:
        """A sentence for each vector: in the given trees, whose words are not read, or in its own.

        With `any_scale`, a vector's length is only a first guess, and is revised with the words.
        """
        trees, starts = (None, None) if given is None else (_shapes(given), given.nodes.starts)
        steps = self._config.refine_steps
        found = self._native.refine(vectors, trees, starts, steps, any_scale, shortcuts)
        return _checked([Reading._make([*columns, *figures]) for columns, *figures in found])

    def unrefined(self, vectors: Floats, given: TreeBatch, work: Workspace) -> list[Reading]:
        """The decoder's own answer, as in the paper."""
        network, marks, tape = self._network, self._network.schema.marks, Tape(work)
        y, logits = network.decode(tape, given.trees, tape.input(vectors))
        words = _core.top_k(np.ascontiguousarray(y.unpadded), *self._nearest_words, 1)[0][:, 0]
        cases, glued, bits = *np.full((2, len(words)), UNSURE), None
        if marks and logits and given.marks:
            beliefs, bits = marks.probabilities(logits.rows), tape.input(given.marks.unpadded)
            bits.rows[:, marks.surface] = 0
            marks.fill_surface(bits.rows, *marks.likeliest_surface(beliefs))
            cases, glued = marks.certain_surface(beliefs)
        z = network.encode_words(work.part("again"), given.trees, words, bits)[1].unpadded
        z, wanted = z.astype(float), vectors.astype(float)
        distances = np.linalg.norm(z - wanted, axis=1) / np.linalg.norm(wanted, axis=1)
        scales = (z * wanted).sum(axis=1) / np.maximum(np.square(z).sum(axis=1), 1e-300)
        columns = np.array([words, *_shapes(given)[:2], cases, glued], np.int32)
        spans = itertools.starmap(slice, itertools.pairwise(given.nodes.starts.tolist()))
        each = zip(spans, distances.tolist(), scales.tolist(), strict=True)
        return _checked([Reading._make([*columns[:, span], *figures]) for span, *figures in each])

    @cached_property
    def _nearest_words(self) -> tuple[Floats, Floats]:
        """The table, and biases that give the likeliest word, or the nearest by distance."""
        table = np.asarray(self._network.values["L"], np.float32)
        if self._config.negatives:
            return table, self.priors / np.float32(self._config.sharpness or 1)
        return table, -0.5 * np.einsum("ij,ij->i", table, table)

    @cached_property
    def _native(self) -> _core.Autoencoder:
        network, config, values = self._network, self._config, self._network.values
        w, slots, nothing = network.matrices, network.schema.slots, np.zeros((1, 0), np.float32)
        word_gain = float(self._column_gains("W_v").mean())
        mark_gains = self._column_gains("W_m") / word_gain + 1e-12 if config.marks else nothing[0]
        biases = values["b_1"], values["b_2"], values.get("b_v", values["b_2"])
        return _core.Autoencoder(
            _core.WordIndex(values["L"], self.priors),
            *(w["W_v"], w["W_r"], w["D_r"], w["W_sib"], w["D_v"], w.get("W_m"), w.get("D_m")),
            *(bias[0] for bias in (*biases, values.get("b_m", nothing))),
            *(mark_gains, slots.rows, slots.offsets, config.linear_output, config.sharpness),
            self.common_words,
            float(np.logaddexp.reduce(self.priors[self.common_words :])),
            word_gain,
        )

    def _column_gains(self, name: str) -> Floats:
        values = self._network.values
        columns = values[name][0] if name in values else values[f"{name}.factors"]
        return np.asarray(np.square(columns).sum(axis=0))


def _shapes(batch: TreeBatch) -> Ints:
    """As `GivenTree` in csrc/search/guess.h."""
    nodes = batch.nodes
    firsts = np.repeat(nodes.starts[:-1], np.diff(nodes.starts))
    heads, siblings = (np.maximum(link - firsts, NONE) for link in (nodes.heads, nodes.siblings))
    return np.array([heads, nodes.slots, siblings, batch.sibling_matrices, nodes.places], np.int32)


def _checked(readings: list[Reading]) -> list[Reading]:
    if not all(len(reading.words) and reading.distance < np.inf for reading in readings):
        raise Error("decoding met numbers that are not finite; is the model file damaged?")
    return readings
