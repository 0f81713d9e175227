"""A sentence's label, from an autoencoder that learns to reconstruct and to label at once."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from pytreerae.arrays import Floats, Longs
from pytreerae.errors import UsageError, warn
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.binary_rae.network import BinaryAutoencoder, binary_shapes, starting_values
from pytreerae.models.tree_rae.storage import (
    get_network,
    get_vocabulary,
    put_network,
    put_vocabulary,
)
from pytreerae.nn.parameters import Parameters, Shapes, TapeLearner
from pytreerae.nn.tape import Tape
from pytreerae.nn.words import Text, Vectors, ids_of, starting_words, words_of
from pytreerae.nn.workspace import Workspace
from pytreerae.tasks.classify import regression
from pytreerae.tasks.classify.config import ClassifierConfig
from pytreerae.tasks.classify.labels import (
    LabelLayer,
    get_labels,
    label_shapes,
    labeller_file,
    number_labels,
    softmax,
)
from pytreerae.tasks.classify.ngrams import Ngrams
from pytreerae.tasks.classify.tree_labels import (
    TreeLabelLearner,
    tree_logits,
    untrained_tree_network,
)
from pytreerae.text.corpus import Columns, columns_of
from pytreerae.text.sequences import Sequences
from pytreerae.text.tree import Tree
from pytreerae.training.loop import Plan, fit
from pytreerae.training.run import Run

KIND = "classifier"
_EXTRAS_SHARE = 0.6  # of the logits


def train_classifier(
    texts: Sequence[Text],
    label_texts: list[str],
    vectors: Vectors,
    config: ClassifierConfig,
    run: Run,
) -> ModelFile:
    if config.extras and not regression.has_sklearn():
        warn(f"training without the extra features, since {regression.MISSING}")
        config = dataclasses.replace(config, extras=False)
    words = words_of(texts)
    names, labels = number_labels(
        label_texts, np.array([bool(sentence) for sentence in words], bool)
    )
    if config.encoder == "tree":
        columns = _trees(texts)
        network = untrained_tree_network(columns, vectors, config)
        parameters = Parameters(_zeros(label_shapes(network.config.hidden, len(names))), config)
        history = fit(
            TreeLabelLearner(network, columns, LabelLayer(parameters), labels, config),
            Plan(config, cooldown=0.5),
            run,
        )
        network.store()
        parameters.store()
        config = dataclasses.replace(config, word_size=network.config.word_size)
        file = labeller_file(KIND, config, history, names, labels)
        put_network(tree_file := ModelFile("tree"), network)
        file.put_part("tree", tree_file)
        vocabulary = network.schema.vocabulary
    else:
        vocabulary, table = starting_words(words, vectors, config)
        size = table.shape[1]
        config = dataclasses.replace(config, word_size=size)
        values = starting_values(binary_shapes(config, len(table)), table, config.seed)
        parameters = Parameters(values | _zeros(label_shapes(size, len(names))), config)
        history = binary_learner(config, parameters, ids_of(words, vocabulary), labels).train(
            config, run
        )
        file = labeller_file(KIND, config, history, names, labels)
        put_vocabulary(file, vocabulary)
    if config.extras:
        Ngrams.train(ids_of(words, vocabulary), labels).put(file)
    file.tensors |= parameters.values
    return file


def binary_learner(
    config: ClassifierConfig, parameters: Parameters, sentences: Sequences, labels: Longs
) -> TapeLearner:
    model, layer, work = BinaryAutoencoder(config, parameters), LabelLayer(parameters), Workspace()

    def loss(tape: Tape, examples: Longs) -> float:
        trees = model.greedy_trees(sentences.take(examples), work)
        nodes, share = model.nodes(tape, trees), config.reconstruction
        labelling = layer.loss(
            tape, nodes, *trees.by_sentence(), labels[examples], 1 - share, config.dropout
        )
        return labelling + model.reconstruction_loss(tape, nodes, trees, share)

    return TapeLearner(parameters, sentences.lengths, config.seed, loss)


class SentenceLabeller:
    def __init__(self, file: ModelFile) -> None:
        self.config, self.labels = ClassifierConfig(**file.settings["config"]), get_labels(file)
        tree_file, count = file.part("tree"), len(self.labels)
        self._network = None if tree_file is None else get_network(tree_file)
        if self._network:
            self._vocabulary = self._network.schema.vocabulary
            shapes = label_shapes(self._network.config.hidden, count)
        else:
            self._vocabulary = get_vocabulary(file)
            shapes = {
                **binary_shapes(self.config, len(self._vocabulary)),
                **label_shapes(self.config.word_size, count),
            }
        self._parameters = Parameters.get(file, shapes)
        self._ngrams = Ngrams.get(file, count) if self.config.extras else None

    def probabilities(self, texts: Sequence[Text]) -> Floats:
        """Zeros for a blank text."""
        sentences, layer = ids_of(words_of(texts), self._vocabulary), LabelLayer(self._parameters)
        logits = np.zeros((len(sentences), len(self.labels)), np.float32)
        if self._network:
            logits = tree_logits(self._network, layer, _trees(texts), len(self.labels))
        else:
            for run, tape, trees, nodes in BinaryAutoencoder(self.config, self._parameters).encode(
                sentences
            ):
                logits[run] = layer.logits(tape, nodes, *trees.by_sentence()).rows[
                    :, : len(self.labels)
                ]
        if self._ngrams:
            logits += _EXTRAS_SHARE * (self._ngrams.logits(sentences) - logits)
        return softmax(logits) * (sentences.lengths > 0)[:, None]


def _trees(texts: Sequence[Any]) -> Columns:
    if not all(isinstance(text, Tree) for text in texts):
        raise UsageError("the tree encoder reads trees; parse the texts with a Parser first")
    return columns_of(texts)


def _zeros(shapes: Shapes) -> dict[str, Floats]:
    return {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
