"""The networks behind the classifiers, against their twins and finite differences."""

from types import SimpleNamespace
from typing import get_args

import numpy as np
import pytest
from gradient_checks import assert_gradients, random_values
from reference import semantics as twin
from support import random_corpus

from pytreerae import _core
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.acts.config import ActsConfig
from pytreerae.models.acts.network import ActNetwork, LabelledTurns, act_specs
from pytreerae.models.binary_rae.composition import COMPOSITIONS
from pytreerae.models.binary_rae.config import LearnedComposition
from pytreerae.models.binary_rae.network import BinaryAutoencoder, binary_specs
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.nn.parameters import Parameters
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.word_tables import put_vocabulary
from pytreerae.nn.workspace import Workspace
from pytreerae.tasks.classify import acts, labels
from pytreerae.tasks.classify.classifier import (
    binary_objective,
    tree_objective,
    untrained_tree_network,
)
from pytreerae.tasks.classify.config import ClassifierConfig
from pytreerae.text.corpus import columns_of
from pytreerae.text.sequences import Sequences
from pytreerae.text.vocabulary import Vocabulary
from pytreerae.threads import use_threads
from pytreerae.training.learner import Learner

SENTENCES = [[3, 1, 4, 5, 9, 2, 6], [5], [3, 5], [8, 9, 7, 1, 3]]
LABELS = np.array([0, 2, labels.UNLABELLED, 1])
each_composition = pytest.mark.parametrize("composition", get_args(LearnedComposition))


def binary_values(composition):
    config = ClassifierConfig(composition=composition, word_size=7, dropout=0)
    return config, random_values(binary_specs(config, 10) | labels.label_specs(config, 7, 3))


def twin_loss(values):
    total = 0
    for words, label in zip(SENTENCES, LABELS, strict=True):
        nodes, loss = twin.greedy_nodes(values, words)
        total += 0.2 * loss + 0.8 * (label >= 0) * twin.label_loss(
            values, nodes, label, labels._SHARPNESS
        )
    return total


@each_composition
def test_greedy_trees_match_the_twin(composition):
    config, values = binary_values(composition)
    draw = np.random.default_rng(0)
    sentences = [[], *SENTENCES, *(draw.permutation(10)[: draw.integers(1, 11)] for _ in range(60))]
    ((_, _, trees, nodes),) = BinaryAutoencoder(config, values).encode(Sequences.of(sentences))
    expected = np.concatenate([twin.greedy_nodes(values, words)[0] for words in sentences[1:]])
    np.testing.assert_allclose(nodes.rows[trees.by_sentence()[0], :7], expected, atol=1e-5)


@each_composition
@pytest.mark.parametrize("threads", [1, 3])
def test_the_joint_loss_and_its_gradients_match_the_twin(composition, threads):
    config, values = binary_values(composition)
    model = BinaryAutoencoder(config, values)
    layer = labels.LabelLayer(Parameters(labels.label_specs(config, 7, 3), values))
    learner = Learner(binary_objective(config, model, layer, Sequences.of(SENTENCES), LABELS))
    with use_threads(threads):
        loss = learner.backpropagate(learner.load(np.arange(4)))
    assert loss == pytest.approx(twin_loss(values), rel=1e-5)
    assert_gradients(
        learner, {n: v.astype(float) for n, v in values.items()}, twin_loss, 1e-6, 1e-3
    )


def test_the_label_on_the_tree_autoencoder_matches_finite_differences():
    columns, config = columns_of(random_corpus(4, 6)), ClassifierConfig(word_size=5)
    start = untrained_tree_network(columns, None, config)
    head = random_values(specs := labels.label_specs(config, start.config.hidden, 3))

    def run(values):
        values = {name: array.astype("f") for name, array in values.items()}
        values["L"] /= np.linalg.norm(values["L"], axis=1, keepdims=True)
        network = TreeNetwork(start.schema, {name: values[name] for name in start.values})
        layer = labels.LabelLayer(Parameters(specs, values), config.dropout)
        learner = Learner(tree_objective(config, network, layer, columns, LABELS))
        return learner, learner.backpropagate(learner.load(np.arange(4)))

    assert_gradients(
        run(start.values | head)[0], start.values | head, lambda v: run(v)[1], 2e-3, 0.03
    )


class FixedMeanings:
    """Stands for a semantic model: a text's meaning follows from its length."""

    config = SimpleNamespace(meaning_size=7)

    def of_texts(self, texts):
        return np.sin(np.outer(list(map(len, texts)), np.arange(1, 8))).astype(np.float16) / 8


@pytest.mark.parametrize("meanings", [None, FixedMeanings()])
def test_the_acts_loss_matches_online_tagging_and_finite_differences(meanings):
    config = ActsConfig(hidden=6, word_size=5, dropout=0, act_dropout=0)
    values, names = random_values(act_specs(config, 10, 3, 7 if meanings else 0)), ["a", "b", "c"]
    file = ModelFile(acts.ActLabeller.kind, {"config": vars(config)}, dict(values))
    file.put_strings("labels", names)
    put_vocabulary(file, Vocabulary([f"w{n}" for n in range(10)], np.ones(10, np.int64)))
    turns = [
        acts.Turn(0, who, " ".join(f"w{n}" for n in words))
        for who, words in zip("AABA", SENTENCES, strict=True)
    ]
    # Trained on its own predictions, the model sees the acts that it does online.
    online = acts.ActLabeller(file, meanings).probabilities(turns, {})
    turn_meanings = meanings and meanings.of_texts([turn.text for turn in turns])
    opens, changes = np.array([[1, 0, 0, 0], [1, 0, 1, 1]], bool)

    def run(values):
        network = ActNetwork(config, {name: array.astype("f") for name, array in values.items()})
        labelled = LabelledTurns(
            Sequences.of(SENTENCES), opens, changes, online.argmax(axis=1), turn_meanings
        )
        learner = Learner(network.objective(labelled))
        return learner, learner.backpropagate(learner.load(np.arange(1)))

    learner, loss = run(values)
    assert loss == pytest.approx(-np.log(online.max(axis=1)).sum(), rel=1e-5)
    assert_gradients(learner, values, lambda v: run(v)[1], 3e-3, 0.02)


def test_pooling_matches_the_twin():
    nodes = np.random.default_rng(0).normal(size=(50, 19)).astype("f")
    starts = np.int32([0, 1, 5, 50, 50])
    pairs = np.int32([[0, 1], [2, 1], [2, 2]])
    for grid, (a, b) in zip(_core.pool_distances(nodes, starts, pairs, 6), pairs, strict=True):
        expected = twin.pooled_distances(
            nodes[starts[a] : starts[a + 1]], nodes[starts[b] : starts[b + 1]], 6
        )
        np.testing.assert_allclose(grid, expected.ravel(), atol=1e-4)
    for bad in ([[0, 3]], [[0, 4]], [[-1, 0]]):
        with pytest.raises(ValueError, match="pairs"):
            _core.pool_distances(nodes, starts, np.int32(bad), 6)


@pytest.mark.parametrize(("name", "expected"), [("product", [3, 10]), ("kronecker", [3, 5, 6, 10])])
def test_the_fixed_compositions(name, expected):
    work = Workspace()
    a, b = (Value(work.padded(str(row), np.array([row])), 2) for row in ([1, 2], [3, 5]))
    (result,) = COMPOSITIONS[name].compose(Tape(work), Parameters({}, {}), [a], [b])
    assert result.rows[0, : result.width].tolist() == expected
