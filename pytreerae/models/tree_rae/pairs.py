"""A second, small network that encodes one sentence and decodes another through its tree."""

from __future__ import annotations

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints, Longs, runs_within
from pytreerae.lazy import cached_property
from pytreerae.models.tree_rae.batches import Batches
from pytreerae.models.tree_rae.coder import Coder
from pytreerae.models.tree_rae.initial import initial_values
from pytreerae.models.tree_rae.learner import AutoencoderLearner
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.models.tree_rae.slots import choose_slots
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns
from pytreerae.text.vocabulary import UNKNOWN_ID, Vocabulary
from pytreerae.training.distributed.group import ProcessGroup

_MOST_WORDS = 20_000
_NORMALISING_WORDS = 4096
_BATCH_WORDS = 4096
_SMALL: dict[str, Any] = {
    "negatives": 256,
    "sharpness": 10.0,
    "linear_output": True,
    "unfold": False,
    "siblings_by_pos": False,
    "refine_steps": 0,
    "orthogonal_gain": 0.7,
    "min_slot_count": 2,
    "batch_size": 128,
    "patience": 0,
}


def untrained_pair_network(main: TreeNetwork, columns: Columns, **settings: Any) -> TreeNetwork:
    """It starts from the main network's commonest words, and shares them unless it trains them."""
    config = replace(main.config, **_SMALL | settings)
    known = main.schema.vocabulary
    size = min(_MOST_WORDS, int(np.count_nonzero(known._counts[1:])) + 1)
    counts = known._counts[:size].copy()
    counts[UNKNOWN_ID] += known._counts[size:].sum()
    schema = TreeSchema(
        config,
        Vocabulary(known._forms[:size], counts),
        choose_slots(columns, config, ProcessGroup()),
        [],
        {},
    )
    words = main.values["L"][:size]
    values = initial_values(schema, None) | {
        "L": words.copy() if config.train_embeddings else words
    }
    return TreeNetwork(schema, values, trainable=True)


class PairLearner(AutoencoderLearner):
    """Example i encodes sentence pairs[i, 0], and decodes sentence pairs[i, 1]."""

    def __init__(self, network: TreeNetwork, columns: Columns, pairs: Longs) -> None:
        super().__init__(network, columns)
        self._pairs, self.lengths = pairs, columns.lengths[pairs[:, 1]]
        self._source_spaces = itertools.cycle([Workspace(), Workspace()])

    def prepare(self, examples: Longs, step: int) -> tuple[Any, Ints | None]:
        sources, targets = self._pairs[examples].T.copy()
        target, negatives = super().prepare(targets, step)
        return (self.batches.load(sources, next(self._source_spaces)), target), negatives

    def backpropagate(self, prepared: tuple[Any, Ints | None]) -> float:
        (source, target), negatives = prepared
        network, work = self.network, self.work
        x = network.embed(source.words, work)
        h = network.synthesize(source.forest, x, source.marks, work)
        wanted = (
            target.words,
            network.embed(target.words, work, "target_x"),
            target.marks,
            target.nodes.weights,
        )
        dtarget = self._word_gradient("target_dx", len(target.words))
        loss, du = self._unfold(target.forest, h, source.nodes.roots, wanted, negatives, dtarget)
        self._add_word_gradient(target.words, dtarget)
        dx = self._word_gradient("dx", len(x))
        if dx is not None:
            dx.fill(0)
        network.synthesize_backward(
            source.forest, (x, source.marks), du, target.nodes.roots, work, self.gradients, dx=dx
        )
        self._add_word_gradient(source.words, dx)
        return loss


class Decomposer:
    """What a pair network expects at each node of a tree, given the vector of another sentence."""

    def __init__(self, network: TreeNetwork) -> None:
        self.network, self.vocabulary = network, network.schema.vocabulary
        self.encode, self._table = Coder(network).encode, network.values["L"]

    @cached_property
    def _priors(self) -> Floats:
        """The sampled softmax learns the odds against its noise, the root of the frequency."""
        return np.asarray(0.5 * np.log(self.vocabulary._counts + 0.5), np.float32)

    def queries(self, vectors: Floats, shapes: Columns) -> Floats:
        """A row for each node. No tree may be empty, and their words are not read."""
        network, work, parts = self.network, Workspace(), [self._table[:0]]
        batches = Batches(network.schema, shapes.without_words())
        for run in runs_within(shapes.lengths, _BATCH_WORDS):
            batch = batches.load(np.arange(run.start, run.stop), work)
            parts.append(self.unfold(batch.forest, vectors[run], work)[0])
        return np.concatenate(parts)

    def unfold(
        self, forest: _core.Forest, vectors: Floats, work: Workspace
    ) -> tuple[Floats, Floats | None]:
        """Each node's query, and the logits of its marks."""
        config, tops = self.network.config, work.padded("tops", vectors)
        y, logits = self.network.decompose(forest, tops, np.arange(len(tops), dtype=np.int32), work)
        return y[:, : config.word_size] * np.float32(config.sharpness), logits

    def logits(self, queries: Floats, words: Array) -> Floats:
        """Of one word for each query."""
        return np.asarray(np.einsum("ij,ij->i", queries, self._table[words]) + self._priors[words])

    def likeliest(self, queries: Floats, count: int, among: Array) -> tuple[Longs, Floats]:
        """For each query, the best of the words `among`, and their logits."""
        rows, logits = _core.top_k(
            np.ascontiguousarray(queries),
            self._table[among],
            self._priors[among],
            min(count, len(among)),
        )
        return among[rows], logits

    def log_probabilities(self, queries: Floats, words: Array) -> Floats:
        """Against the commonest words and the word itself."""
        own, totals = self.logits(queries, words), np.zeros(len(words), np.float32)
        common = slice(_NORMALISING_WORDS)
        for start in range(0, len(words), 1024):
            rows = slice(start, start + 1024)
            logits = queries[rows] @ self._table[common].T + self._priors[common]
            top = logits.max(axis=1)
            totals[rows] = top + np.log(np.exp(logits - top[:, None]).sum(axis=1))
        return np.asarray(
            own - np.where(words < _NORMALISING_WORDS, totals, np.logaddexp(totals, own))
        )
