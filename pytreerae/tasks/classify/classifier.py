"""A sentence's label, from an autoencoder that learns to reconstruct and to label at once."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from pytreerae.arrays import Floats, Longs
from pytreerae.errors import warn
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.binary_rae.network import BinaryAutoencoder
from pytreerae.models.tree_rae.batches import Batches, TreeBatch
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.models.tree_rae.loss import reconstruct
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.storage import get_network, put_network
from pytreerae.models.tree_rae.train import untrained_network
from pytreerae.nn.parameters import Parameters, stored_values
from pytreerae.nn.softmax import softmax
from pytreerae.nn.tape import Tape
from pytreerae.nn.word_tables import Vectors, get_vocabulary, put_vocabulary
from pytreerae.nn.workspace import Workspace
from pytreerae.tasks.classify import regression
from pytreerae.tasks.classify.config import ClassifierConfig
from pytreerae.tasks.classify.labels import LabelLayer, LabelModel, label_specs, number_labels
from pytreerae.tasks.classify.ngrams import Ngrams
from pytreerae.text.corpus import Columns, columns_of
from pytreerae.text.redaction import redacted
from pytreerae.text.sequences import Sequences
from pytreerae.text.words import ids_of, words_of
from pytreerae.training.distributed.shard import sentence_hashes
from pytreerae.training.learner import Objective
from pytreerae.training.run import Run
from pytreerae.training.small_models import fit_small, starting_words, words_to_learn

_EXTRAS_SHARE = 0.6  # of the logits
_SMALL_TREE_NETWORK = {
    "hidden": 128,
    "marks": False,
    "spares": 0,
    "ranks": 1,
    "max_slots": 48,
    "refine_steps": 0,
    "paraphraser": False,
}


def binary_objective(
    config: ClassifierConfig,
    model: BinaryAutoencoder,
    layer: LabelLayer,
    words: Sequences,
    labels: Longs,
) -> Objective:
    def loss(tape: Tape, examples: Longs) -> float:
        trees = model.greedy_trees(words.take(examples), tape.work.part("search"))
        nodes, share = model.nodes(tape, trees), config.reconstruction
        labelling = layer.loss(tape, nodes, *trees.by_sentence(), labels[examples], 1 - share)
        return labelling + model.reconstruction_loss(tape, nodes, trees, share)

    return Objective(model.parameters | layer.parameters, words.lengths, loss)


def tree_objective(
    config: ClassifierConfig, network: TreeNetwork, layer: LabelLayer, trees: Columns, labels: Longs
) -> Objective:
    """Reconstruction weighs as in the autoencoder, and the label loss is scaled beside it."""
    weight = (1 - config.reconstruction) / max(config.reconstruction, 0.01)

    def loss(tape: Tape, batch: TreeBatch) -> float:
        reconstruction, h = reconstruct(tape, network, batch)
        nodes = np.arange(len(batch.words)), batch.nodes.starts
        return reconstruction + layer.loss(tape, h, *nodes, labels[batch.sentences], weight)

    load = Batches(network.schema, trees).load
    return Objective(network.parameters | layer.parameters, trees.lengths, loss, load)


def untrained_tree_network(
    trees: Columns, vectors: Vectors, config: ClassifierConfig
) -> TreeNetwork:
    """A small one, whose encoder learns."""
    names = ("word_size", "unseen_words", "redact", "embedding_rate", "seed")
    shared = {name: getattr(config, name) for name in names}
    rates = dict.fromkeys(("learning_rate", "encoder_rate"), config.learning_rate / 5)
    return untrained_network(trees, vectors, TreeConfig.of(_SMALL_TREE_NETWORK | shared | rates))


class SentenceLabeller(LabelModel):
    kind, config_type, width = "classifier", ClassifierConfig, 1

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        self._network: TreeNetwork | BinaryAutoencoder
        if tree_file := file.part("tree"):
            self._network, self.reads_trees = get_network(tree_file), True
            self._vocabulary, size = self._network.schema.vocabulary, self._network.config.hidden
        else:
            self._vocabulary, size = get_vocabulary(file), self.config.word_size
            self._network = BinaryAutoencoder.get(file, self.config, len(self._vocabulary))
        specs = label_specs(self.config, size, len(self.labels))
        self._layer = LabelLayer(Parameters(specs, stored_values(specs, file)))
        self._ngrams = Ngrams.get(file, len(self.labels)) if self.config.extras else None

    @classmethod
    def train(
        cls,
        rows: list[Any],
        label_texts: list[str],
        vectors: Vectors,
        config: ClassifierConfig,
        run: Run,
    ) -> ModelFile:
        if config.extras and not regression.has_sklearn():
            warn(f"training without the extra features, since {regression.MISSING}")
            config = dataclasses.replace(config, extras=False)
        words = words_to_learn(rows, config)
        names, labels = number_labels(label_texts, np.array(list(map(bool, words)), bool), run)
        if config.encoder == "tree":
            trees = redacted(columns_of(rows)) if config.redact else columns_of(rows)
            network = untrained_tree_network(trees, vectors, config)
            config = dataclasses.replace(config, word_size=network.config.word_size)
            layer = LabelLayer.untrained(config, network.config.hidden, len(names))
            objective = tree_objective(config, network, layer, trees, labels)
            history = fit_small(objective, config, run, sentence_hashes(trees), labels)
            file = cls.file(config, history, names, labels, layer.parameters.values)
            put_network(tree_file := ModelFile("tree"), network)
            file.put_part("tree", tree_file)
            ids = ids_of(words, network.schema.vocabulary)
        else:
            config, vocabulary, table = starting_words(words, vectors, config, run)
            model, ids = BinaryAutoencoder.untrained(config, table), ids_of(words, vocabulary)
            layer = LabelLayer.untrained(config, config.word_size, len(names))
            objective = binary_objective(config, model, layer, ids, labels)
            history = fit_small(objective, config, run, ids.ids, ids.offsets, labels)
            file = cls.file(config, history, names, labels, objective.parameters.values)
            put_vocabulary(file, vocabulary)
        if config.extras:
            Ngrams.train(ids, labels).put(file)
        return file

    def probabilities(self, rows: list[Any], states: object) -> Floats:
        words, network, work = ids_of(words_of(rows), self._vocabulary), self._network, Workspace()
        logits = np.zeros((len(words), len(self.labels)), np.float32)
        if isinstance(network, TreeNetwork):
            network.schema.slots.check_relations(columns := columns_of(rows))
            for batch in Batches(network.schema, columns).scan(work):
                h, _ = network.encode_words(work, batch.trees, batch.words, None)
                nodes = np.arange(len(batch.words)), batch.nodes.starts
                logits[batch.sentences] = self._layer.logits(
                    Tape(work.part("labels")), h, *nodes
                ).unpadded
        else:
            for run, tape, trees, h in network.encode(words):
                logits[run] = self._layer.logits(tape, h, *trees.by_sentence()).unpadded
        if self._ngrams:
            logits += _EXTRAS_SHARE * (self._ngrams.logits(words) - logits)
        return softmax(logits) * (words.lengths > 0)[:, None]
