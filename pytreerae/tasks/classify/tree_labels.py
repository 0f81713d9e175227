"""The label on top of the dependency-tree autoencoder."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pytreerae.arrays import Floats, Ints, Longs, runs_within
from pytreerae.models.tree_rae.batches import Batches, TreeBatch
from pytreerae.models.tree_rae.config import make_config
from pytreerae.models.tree_rae.learner import AutoencoderLearner
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.train import untrained_network
from pytreerae.nn.tape import Tape, Value, seed_of_step
from pytreerae.nn.words import Vectors
from pytreerae.nn.workspace import Workspace
from pytreerae.tasks.classify.config import ClassifierConfig
from pytreerae.tasks.classify.labels import LabelLayer
from pytreerae.text.corpus import Columns

_HIDDEN, _BATCH_WORDS = 128, 8192
_NETWORK = {
    "marks": False,
    "spares": 0,
    "ranks": 1,
    "max_slots": 48,
    "refine_steps": 0,
    "paraphraser": False,
}


def untrained_tree_network(
    columns: Columns, vectors: Vectors, config: ClassifierConfig
) -> TreeNetwork:
    """A small one, whose encoder learns."""
    shared = ("word_size", "unseen_words", "embedding_rate", "seed")
    rate = config.learning_rate / 5
    settings = {name: getattr(config, name) for name in shared} | {
        "learning_rate": rate,
        "encoder_rate": rate,
    }
    return untrained_network(
        columns, vectors, replace(make_config("default", _NETWORK | settings), hidden=_HIDDEN)
    )


class TreeLabelLearner(AutoencoderLearner):
    """Reconstruction weighs as in the autoencoder, and the label loss is scaled beside it."""

    def __init__(
        self,
        network: TreeNetwork,
        columns: Columns,
        layer: LabelLayer,
        labels: Longs,
        config: ClassifierConfig,
    ) -> None:
        super().__init__(network, columns)
        self._layer, self._labels, self._settings = layer, labels, config
        self._tape_space, self._pending = Workspace(), list[tuple[Longs, int]]()
        self.parameters |= layer.parameters.all()

    def prepare(self, examples: Longs, step: int) -> tuple[TreeBatch, Ints | None]:
        self._pending.append((self._labels[examples], seed_of_step(self._settings.seed, step)))
        return super().prepare(examples, step)

    def _loss_on_states(self, batch: TreeBatch, h: Floats) -> tuple[float, Floats | None]:
        (labels, seed), settings = self._pending.pop(0), self._settings
        tape, nodes = Tape(self._tape_space, self.gradients, seed), Value(h, self.config.hidden)
        weight = (1 - settings.reconstruction) / max(settings.reconstruction, 0.01)
        offsets = batch.nodes.starts.astype(np.int64)
        loss = self._layer.loss(
            tape, nodes, np.arange(len(h)), offsets, labels, weight, settings.dropout
        )
        tape.backward()
        return loss, nodes.gradient


def tree_logits(network: TreeNetwork, layer: LabelLayer, columns: Columns, labels: int) -> Floats:
    """Zeros for an empty tree."""
    logits = np.zeros((len(columns.lengths), labels), np.float32)
    sentences = np.flatnonzero(columns.lengths)
    batches, work = Batches(network.schema, columns), Workspace()
    for run in runs_within(columns.lengths[sentences], _BATCH_WORDS):
        batch = batches.load(sentences[run], work)
        h = Value(
            network.synthesize_words(batch.forest, batch.words, None, work), network.config.hidden
        )
        pooled = layer.logits(
            Tape(work), h, np.arange(len(h.rows)), batch.nodes.starts.astype(np.int64)
        )
        logits[sentences[run]] = pooled.rows[:, :labels]
    return logits
