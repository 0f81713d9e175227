"""The autoencoder's loss: the sum over sentences of the mean over nodes."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Floats, Ints, Longs
from pytreerae.models.tree_rae.batches import Batches, TreeBatch
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.models.tree_rae.unfolding import subtrees_of
from pytreerae.nn import losses
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.tree_operators import RootedForest
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns
from pytreerae.text.spilled_trees import Trees
from pytreerae.training.learner import Objective

_NEGATIVES_STREAM = 1 << 20  # apart from the random streams of the epochs


def autoencoder_objective(network: TreeNetwork, trees: Trees) -> Objective:
    batches = Batches(network.schema, trees.take(np.arange(0)), every_form=True)

    def load(sentences: Longs, work: Workspace) -> TreeBatch:
        if isinstance(trees, Columns):
            return batches.load(sentences, work, trees)
        return batches.load(np.arange(len(sentences)), work, trees.take(sentences))

    def loss(tape: Tape, batch: TreeBatch) -> float:
        return reconstruct(tape, network, batch)[0]

    def words(batch: TreeBatch, step: int) -> Ints:
        return np.append(batch.words, negatives_of(network.schema, step))

    return Objective(network.parameters, trees.lengths, loss, load, {"L": words})


def pair_objective(network: TreeNetwork, columns: Columns, pairs: Longs) -> Objective:
    """Example i encodes sentence pairs[i, 0], and decodes sentence pairs[i, 1]."""
    batches = Batches(network.schema, columns)

    def load(examples: Longs, work: Workspace) -> tuple[TreeBatch, TreeBatch]:
        sources, targets = pairs[examples].T.copy()
        return batches.load(sources, work), batches.load(targets, work.part("targets"))

    def loss(tape: Tape, sides: tuple[TreeBatch, TreeBatch]) -> float:
        source, target = sides
        _, z = network.encode(tape, source.trees, network.embed(tape, source.words), source.marks)
        words = target.words, network.embed(tape, target.words)
        return _unfold(tape, network, z, target.trees, words, target.marks, target.nodes.weights)

    return Objective(network.parameters, columns.lengths[pairs[:, 1]], loss, load)


def reconstruct(tape: Tape, network: TreeNetwork, batch: TreeBatch) -> tuple[float, Value]:
    """The loss, and every h_n."""
    x, marks = network.embed(tape, batch.words), batch.marks
    h, z = network.encode(tape, batch.trees, x, marks)
    if not network.config.unfold:
        return _unfold(
            tape, network, z, batch.trees, (batch.words, x), marks, batch.nodes.weights
        ), h
    trees, sources, weights = subtrees_of(batch, tape.work)
    words = batch.words[sources], network.embed(tape, batch.words[sources])
    marks = None if marks is None else tape.input(marks.unpadded[sources], constant=True)
    tops = tape.pick(h, sources[trees.roots])
    return _unfold(tape, network, tops, trees, words, marks, weights), h


def negatives_of(schema: TreeSchema, step: int) -> Ints:
    """The words that a step contrasts the true ones with."""
    random = np.random.default_rng([schema.config.seed, _NEGATIVES_STREAM, step])
    draws = random.random(schema.config.negatives) * schema.noise[-1]
    return np.asarray(np.searchsorted(schema.noise[:-1], draws, "right"), np.int32)


def _unfold(
    tape: Tape,
    network: TreeNetwork,
    z: Value,
    trees: RootedForest,
    words: tuple[Ints, Value],
    marks: Value | None,
    weights: Floats,
) -> float:
    """Decodes z through the trees, and scores it against the words' ids and vectors."""
    config, (y, logits) = network.config, network.decode(tape, trees, z)
    if config.negatives:
        ids = negatives_of(network.schema, tape.step)
        negatives = ids, network.embed(tape, ids)
        loss = losses.sampled_softmax(tape, y, words, negatives, weights, config.sharpness)
    else:
        loss = losses.squared_distance(tape, y, words[1], weights)
    if logits and marks:
        loss += losses.bit_cross_entropy(tape, logits, marks, weights * config.mark_weight)
    return loss
