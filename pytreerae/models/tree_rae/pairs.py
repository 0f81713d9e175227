"""A second, small network that encodes one sentence and decodes another through its tree."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Longs
from pytreerae.formats.vectors import WordVectors
from pytreerae.lazy import cached_property
from pytreerae.models.tree_rae.batches import Batches
from pytreerae.models.tree_rae.coder import Coder
from pytreerae.models.tree_rae.initial import initial_values
from pytreerae.models.tree_rae.loss import pair_objective
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.models.tree_rae.slots import choose_slots
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.tree_operators import RootedForest
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns
from pytreerae.text.vocabulary import UNKNOWN_ID, Vocabulary
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.loop import Plan, fit
from pytreerae.training.run import Run

_MOST_WORDS = 20_000
_NORMALISING_WORDS = 4096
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


def train_pair_network(
    start: TreeNetwork, columns: Columns, pairs: Longs, run: Run, data: dict[str, str]
) -> Decomposer:
    fit(pair_objective(start, columns, pairs).shard(run.group), Plan(start.config, data=data), run)
    return Decomposer(start)


def untrained_pair_network(main: TreeNetwork, columns: Columns, **settings: Any) -> TreeNetwork:
    """It starts from the main network's commonest words, which its file shares if they stay."""
    config = replace(main.config, **_SMALL | settings)
    known = main.schema.vocabulary
    size = min(_MOST_WORDS, int(np.count_nonzero(known._counts[1:])) + 1)
    counts = known._counts[:size].copy()
    counts[UNKNOWN_ID] += known._counts[size:].sum()
    vocabulary, slots = (
        Vocabulary(known._forms[:size], counts),
        choose_slots(columns, config, ProcessGroup()),
    )
    schema, words = TreeSchema(config, vocabulary, slots, [], {}), main.values["L"][:size]
    words = words.astype(np.float32)
    values = initial_values(schema, WordVectors([], words[:0]))
    return TreeNetwork(schema, values | {"L": words})


class Decomposer:
    """What a pair network expects at each node of a tree, given the vector of another sentence."""

    def __init__(self, network: TreeNetwork) -> None:
        self.network, self.vocabulary = network, network.schema.vocabulary
        self.encode, self._table = Coder(network).encode, np.asarray(network.values["L"], "f")

    @cached_property
    def _priors(self) -> Floats:
        """The sampled softmax learns the odds against its noise, the root of the frequency."""
        return np.asarray(0.5 * np.log(self.vocabulary._counts + 0.5), np.float32)

    def queries(self, vectors: Floats, shapes: Columns) -> Floats:
        """A row for each node. No tree may be empty, and their words are not read."""
        work, parts = Workspace(), [self._table[:0]]
        for batch in Batches(self.network.schema, shapes.without_words()).scan(work):
            parts.append(self.unfold(batch.trees, vectors[batch.sentences], work)[0])
        return np.concatenate(parts)

    def unfold(
        self, trees: RootedForest, vectors: Floats, work: Workspace
    ) -> tuple[Floats, Value | None]:
        """Each node's query, and the logits of its marks."""
        tape = Tape(work)
        y, logits = self.network.decode(tape, trees, tape.input(vectors))
        return y.unpadded * np.float32(self.network.config.sharpness), logits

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
        word_logits, totals = self.logits(queries, words), np.zeros(len(words), np.float32)
        common = slice(_NORMALISING_WORDS)
        for start in range(0, len(words), 1024):
            rows = slice(start, start + 1024)
            logits = queries[rows] @ self._table[common].T + self._priors[common]
            top = logits.max(axis=1)
            totals[rows] = top + np.log(np.exp(logits - top[:, None]).sum(axis=1))
        return np.asarray(
            word_logits
            - np.where(words < _NORMALISING_WORDS, totals, np.logaddexp(totals, word_logits))
        )
