"""The native autoencoder against its twin, and the twin against finite differences."""

import numpy as np
import pytest
from reference.adapters import plain_batch, pure_twin_of, rates_of, twin_of
from reference.layout import lay_out
from support import random_corpus

from pytreerae import _core
from pytreerae.models.tree_rae.batches import Batches
from pytreerae.models.tree_rae.coder import Coder
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.models.tree_rae.loss import autoencoder_objective
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.train import untrained_network
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import columns_of
from pytreerae.threads import use_threads
from pytreerae.training.learner import Learner

LEARNING = {"min_slot_count": 3, "negatives": 27, "encoder_rate": 0.01}
VARIANTS = {
    "paper": ("paper", {"hidden": 13, "word_size": 13}),
    "paper, two sizes": ("paper", {"hidden": 53, "word_size": 7}),
    "paper, trained words": ("paper", {"hidden": 8, "word_size": 8, "train_embeddings": True}),
    "paper, unfolded": ("paper", {"hidden": 9, "word_size": 9, "unfold": True}),
    "default": ("default", {"hidden": 100, "word_size": 17, **LEARNING}),
    "fixed encoder": (
        "default",
        {"hidden": 24, "word_size": 8, "min_slot_count": 3, "correction_rank": 0},
    ),
    "frozen words": (
        "default",
        {"hidden": 16, "word_size": 5, "train_embeddings": False, **LEARNING},
    ),
    "siblings by tag": (
        "default",
        {"hidden": 11, "word_size": 6, "siblings_by_pos": True, **LEARNING},
    ),
    "sibling weight": (
        "default",
        {"hidden": 11, "word_size": 6, "sibling_weight": 0.3, **LEARNING},
    ),
    "unfolded": ("default", {"hidden": 11, "word_size": 6, "unfold": True, **LEARNING}),
}
WITH_TRANSFORMS = {
    "all transforms": ("default", {"hidden": 150, "word_size": 8, "min_slot_count": 3}),
    "no room for the inputs": ("default", {"hidden": 24, "word_size": 8, "min_slot_count": 3}),
}
each_variant = pytest.mark.parametrize("variant", VARIANTS)


def make_learner(variant, sentences, longest):
    """With every value random, since a bias of zero would hide a mistake."""
    columns = columns_of(random_corpus(sentences, longest))
    preset, settings = (VARIANTS | WITH_TRANSFORMS)[variant]
    start = untrained_network(columns, None, TreeConfig.of(settings, preset))
    random = np.random.default_rng(1)
    for name, array in start.values.items():
        if name != "L" and "." not in name:
            array += random.normal(0, 0.3 / np.sqrt(array.shape[-1]), array.shape).astype("f")
    network = TreeNetwork(start.schema, start.values)
    learner = Learner(autoencoder_objective(network, columns))
    learner.network, learner.columns = network, columns
    return learner


def twin_inputs(learner, examples, step=0):
    return plain_batch(learner.network, learner.columns, examples, step)


def dense(gradients, name, like):
    result = np.zeros(like.shape)
    for (key, index), gradient in gradients.items():
        if key == name:
            result[index] = gradient
    return result


@each_variant
def test_layout_matches_the_twin(variant):
    learner = make_learner(variant, 40, 40)
    slots, corpus = learner.network.schema.slots, random_corpus(40, 40)
    nodes = Batches(learner.network.schema, learner.columns).load(np.arange(40), Workspace()).nodes
    for tree, start in zip(corpus, nodes.starts, strict=False):
        heads, span = [head - 1 for head in tree.heads], slice(start, start + len(tree))
        matrices, siblings, places = lay_out(
            heads, slots.rows_for(tree.relations), slots.table, slots.spares
        )
        assert nodes.slots[span].tolist() == matrices
        assert nodes.places[span].tolist() == places
        assert nodes.heads[span].tolist() == [h if h < 0 else h + start for h in heads]
        assert nodes.siblings[span].tolist() == [s if s < 0 else s + start for s in siblings]


@each_variant
def test_vectors_match_the_twin(variant):
    learner = make_learner(variant, 30, 20)
    twin, (sentences, _) = twin_of(learner.network, float), twin_inputs(learner, np.arange(30))
    expected = [twin.synthesize(sentence)[sentence.root] for sentence in sentences]
    actual = Coder(learner.network).encode(learner.columns)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@each_variant
@pytest.mark.parametrize("threads", [1, 3])
def test_loss_and_gradients_match_the_twin(variant, threads):
    learner = make_learner(variant, 60, 20)
    network, examples = learner.network, np.arange(60)
    loss, gradients = twin_of(network, float).loss_and_gradients(*twin_inputs(learner, examples))
    with use_threads(threads):
        assert learner.backpropagate(learner.load(examples)) == pytest.approx(loss, rel=1e-5)
    for name, rate in rates_of(network).items():
        expected = dense(gradients, name, network.values[name]) * (rate > 0)
        assert expected.any() == (rate > 0)
        tolerance = 2e-5 * np.abs(expected).max()
        actual = learner.gradients.read(network.parameters[name])
        np.testing.assert_allclose(actual, expected, atol=tolerance, err_msg=name)


@pytest.mark.parametrize("variant", WITH_TRANSFORMS)
def test_transforms_and_their_corrections_match_the_twins_full_matrices(variant):
    learner, examples = make_learner(variant, 60, 20), np.arange(24)
    network, values = learner.network, learner.network.values
    assert ("W_v" in values) == (variant != "all transforms") and "W_r" not in values
    twin, inputs = twin_of(network, float), twin_inputs(learner, examples)
    loss, gradients = twin.loss_and_gradients(*inputs)
    with use_threads(3):
        assert learner.backpropagate(learner.load(examples)) == pytest.approx(loss, rel=1e-5)
    expected = {name: dense(gradients, name, array) for name, array in twin.values.items()}
    expected["D_up"] = expected["D_r"] @ values["D_down"].swapaxes(1, 2)
    expected["D_down"] = values["D_up"].swapaxes(1, 2) @ expected["D_r"]
    for name in (name for name, spec in learner.parameters.specs.items() if spec.rate):
        actual, tolerance = learner.gradients.read(network.parameters[name]), abs(expected[name])
        np.testing.assert_allclose(actual, expected[name], atol=2e-5 * tolerance.max())

    direction, losses = 1e-6 * np.random.default_rng(2).normal(size=values["D_up"].shape), []
    start = twin.values["D_r"]
    for sign in (1, -1):
        twin.values["D_r"] = start + sign * direction @ values["D_down"]
        losses.append(twin.loss_and_gradients(*inputs)[0])
    predicted = np.sum(learner.gradients.read(network.parameters["D_up"]) * direction)
    assert (losses[0] - losses[1]) / 2 == pytest.approx(predicted, rel=1e-3)


@each_variant
def test_updates_match_the_twin(variant):
    learner = make_learner(variant, 45, 12)
    network, twin = learner.network, twin_of(learner.network, float)
    before = {name: array.copy() for name, array in network.values.items()}
    rates = rates_of(network)
    batches, losses = np.arange(45).reshape(3, -1), []
    for step, examples in enumerate(batches):
        loss, gradients = twin.loss_and_gradients(*twin_inputs(learner, examples, step))
        twin.update(gradients, rates)
        losses.append(loss)
    with use_threads(2):
        assert list(learner.steps(batches)) == pytest.approx(losses, rel=1e-4)
    learner.optimiser.store()
    for name, array in network.values.items():
        assert np.array_equal(array, before[name]) == (rates[name] == 0)
        # AdaGrad's first step is nearly the gradient's sign, which magnifies its rounding.
        np.testing.assert_allclose(array, twin.values[name], atol=0.02 * rates[name], err_msg=name)


@each_variant
def test_twin_gradients_match_finite_differences(variant):
    learner = make_learner(variant, 8, 10)
    twin, inputs = twin_of(learner.network, float), twin_inputs(learner, np.arange(8))
    gradients, random = twin.loss_and_gradients(*inputs)[1], np.random.default_rng(2)
    for name, array in twin.values.items():
        if name == "L" and not twin.train_embeddings:
            continue
        direction, losses = 1e-6 * random.normal(size=array.shape), []
        for sign in (1, -1):
            twin.values[name] = array + sign * direction
            losses.append(twin.loss_and_gradients(*inputs)[0])
        twin.values[name] = array
        predicted = np.sum(dense(gradients, name, array) * direction)
        assert predicted != 0, name
        assert (losses[0] - losses[1]) / 2 == pytest.approx(predicted, rel=1e-5, abs=0), name


def test_the_pure_python_twin_learns_as_the_native_model_does():
    learner, batches = make_learner("paper", 30, 12), np.arange(30).reshape(3, -1)
    pure = pure_twin_of(learner.network)
    losses = [pure.step(twin_inputs(learner, examples)[0]) for examples in batches]
    assert list(learner.steps(batches)) == pytest.approx(losses, rel=1e-4)


def test_input_gradients_match_finite_differences():
    """Refinement takes its residual back to the word vectors and the marks."""
    learner = make_learner("default", 10, 10)
    network, work, random = learner.network, Workspace(), np.random.default_rng(3)
    batch = Batches(network.schema, learner.columns).load(np.arange(10), work)
    inputs = [network.values["L"][batch.words], batch.marks.unpadded]
    seeds = work.padded("seeds", random.normal(size=(10, 100)))

    def run(inputs):
        tape = Tape(Workspace(), _core.Gradients())
        values = list(map(tape.input, inputs))
        z = network.encode(tape, batch.trees, *values)[1]
        z.gradient = seeds
        tape.backward()
        return np.sum(z.rows * seeds), [value.gradient[:, : value.width] for value in values]

    for index, gradient in enumerate(run(inputs)[1]):
        direction = 1e-3 * random.normal(size=gradient.shape)
        up, down = list(inputs), list(inputs)
        up[index], down[index] = inputs[index] + direction, inputs[index] - direction
        change = (run(up)[0] - run(down)[0]) / 2
        assert change == pytest.approx(np.sum(gradient * direction), rel=1e-2)


def test_the_papers_output_shares_its_bias_with_the_states():
    assert set(make_learner("paper", 5, 5).network.values) == {
        *("L", "W_v", "W_r", "b_1", "D_r", "W_sib", "b_2", "D_v")
    }
