"""The networks of the semantic preset, against their twins and finite differences."""

import numpy as np
import pytest
from gradient_checks import assert_gradients, random_values
from reference import writing as twin
from support import random_corpus, tree_of

import pytreerae as rae
from pytreerae.arrays import unit_rows
from pytreerae.models.bridge.config import BridgeConfig
from pytreerae.models.bridge.network import BridgeNetwork, bridge_specs
from pytreerae.models.critic.network import CriticNetwork, critic_specs
from pytreerae.models.meaning.config import MeaningConfig
from pytreerae.models.meaning.features import Features
from pytreerae.models.meaning.lexicon import Lexicon, Usage
from pytreerae.models.meaning.network import MeaningNetwork
from pytreerae.models.meaning.parameters import meaning_specs
from pytreerae.models.meaning.train import Examples, meaning_objective
from pytreerae.models.writer.blends import Blends
from pytreerae.models.writer.config import WriterConfig
from pytreerae.models.writer.network import WriterNetwork, writer_specs
from pytreerae.models.writer.readout import Dictionary
from pytreerae.models.writer.train import writer_objective
from pytreerae.text.corpus import columns_of
from pytreerae.text.sequences import Sequences
from pytreerae.training.distributed.shared_trees import SharedTrees
from pytreerae.training.learner import Learner

TREES = columns_of(random_corpus(14, 9))
CONFIG = MeaningConfig(meaning_size=28, word_size=5, trained_words=12, ngram_rows=40)
GIVEN = np.random.default_rng(0).normal(size=(9, 5)).astype("f")
SHARED = SharedTrees(TREES)
LEXICON = Lexicon.learn(
    Usage.of(SHARED), rae.WordVectors([f"w{3 * n}" for n in range(9)], GIVEN), CONFIG
)


def check_gradients(objective_at, specs, count):
    def run(values):
        learner = Learner(objective_at({name: array.astype("f") for name, array in values.items()}))
        return learner, learner.backpropagate(learner.load(np.arange(count)))

    values = random_values(specs)
    trained = {name: values[name] for name, spec in specs.items() if spec.rate}
    assert_gradients(run(values)[0], trained, lambda moved: run(values | moved)[1], 4e-3, 0.03)


def test_meanings_match_the_twin():
    network = MeaningNetwork(
        CONFIG, LEXICON, values := random_values(meaning_specs(CONFIG, LEXICON))
    )
    sentences = Features.of(TREES, LEXICON, CONFIG.ngram_rows)
    expected = [twin.meaning(values, network, sentences.take(np.array([n]))) for n in range(14)]
    np.testing.assert_allclose(network.encode(TREES), expected, atol=1e-5)


def test_the_loss_of_pairs_matches_finite_differences():
    sides = np.array([[0, 1], [1, 2], [3, 4], [5, 6], [7, 8], [9, 10], [11, 12]])
    examples = Examples(
        sides, np.array([1, 1, 1, 1, 0, 0, 1], bool), np.array([0, 0, 0, 1, 1, 1, 1])
    )
    check_gradients(
        lambda values: meaning_objective(MeaningNetwork(CONFIG, LEXICON, values), SHARED, examples),
        meaning_specs(CONFIG, LEXICON),
        len(sides),
    )


def test_the_loss_of_the_writer_matches_finite_differences():
    random, config = np.random.default_rng(0), WriterConfig(hidden=10, common_words=6)
    dictionary = Dictionary(
        unit_rows(random.normal(size=(12, 9))), np.ones(12, "f"), random.random((12, 6), "f") / 4
    )
    sentences = Sequences.of([[3, 1, 9, 3, 3], [5], [11, 2, 4], [8, 9, 7, 1]])
    amounts = random.uniform(0.1, 0.6, 13).astype("f")
    blends = Blends(sentences, amounts, *(unit_rows(random.normal(size=(4, n))) for n in (9, 3)))
    check_gradients(
        lambda values: writer_objective(WriterNetwork(config, dictionary, values), blends),
        writer_specs(config, dictionary),
        4,
    )


def test_the_loss_of_the_bridge_matches_finite_differences():
    random, config = np.random.default_rng(0), BridgeConfig(hidden=7)
    pairs = random.normal(size=(6, 5)), random.normal(size=(4, 3)), np.array([0, 0, 1, 2, 3, 3])
    check_gradients(
        lambda values: BridgeNetwork(config, (5, 3), values).objective(*pairs),
        bridge_specs(config, 5, 3),
        6,
    )


def test_the_loss_of_the_critic_matches_finite_differences():
    examples = np.random.default_rng(0).integers(7, size=(9, 10), dtype=np.int32)
    check_gradients(
        lambda values: CriticNetwork(values).objective(examples), critic_specs(6, 5, 4), 9
    )


def test_the_critic_reads_a_phrases_neighbours_head_and_rarest_dependent():
    values = random_values(critic_specs(20, 5, 4))
    words, heads = Sequences.of([[1, 2], [3, 4, 5, 9, 7, 99]]), np.array([1, 1, 3, 3, 3, 4, 4, 3])
    critic, spans = CriticNetwork(values), np.array([[4, 5], [0, 2]])
    examples = critic.examples(words, heads, spans)
    assert examples.tolist() == [[4, 3, 20, 9, 7, 0, 4, 9, 5, 5], [*[20] * 8, 1, 2]]
    h = sum(values["E"][examples[:, k]] @ values[f"W_{k}"][0].T for k in range(8))
    contexts = np.tanh(h + values["W_0_bias"]) @ values["O"][0].T
    moves = (
        values["First"][[8, 8]]
        - values["First"][[5, 1]]
        + values["Last"][[6, 6]]
        - values["Last"][[5, 2]]
    )
    gains = critic.gains(words, heads, spans, np.array([[8, 6], [8, 6]]))
    np.testing.assert_allclose(gains, (contexts * moves).sum(axis=1), atol=1e-5)


@pytest.mark.parametrize(
    ("text", "polarity"),
    [
        ("It/PRP/2/nsubj works/VBZ/0/root", 1),
        ("It/PRP/4/nsubj does/VBZ/4/aux n’t/RB/4/advmod work/VB/0/root", -1),
        ("No/UH/3/discourse it/PRP/3/nsubj works/VBZ/0/root", 1),
        ("I/PRP/2/nsubj know/VBP/0/root nobody/NN/4/nsubj came/VBD/2/ccomp", 0),
    ],
)
def test_a_negation_counts_for_its_own_clause(text, polarity):
    assert Features.of(columns_of([tree_of(text)]), LEXICON, 40).polarities == [polarity]
