"""Training and encoding, beside the peers.

Contenders start from the same weights, train on the same batches of 128, and must give the same
loss before and after an update. They take turns, and each keeps its best. PyTorch is batched by
level and relation, with fused AdaGrad and indices built before the clock starts; our time includes
batching. DyNet batches automatically. Pure Python trains on eight sentences.
"""

import functools
import time

import numpy as np
import pytest
from contenders import TRAINERS, Workload, peer
from report import ALL_THREADS, CEILING, ONE_THREAD

import pytreerae as rae
from pytreerae import _core
from pytreerae.models.tree_rae.batches import Batches
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import columns_of

# The preset, the size of words and states, and the number of batches.
TASKS = {
    "Training, paper preset, d = 100": ("paper", 100, 12),
    "Training, paper preset, d = 300": ("paper", 300, 4),
    "Training, default preset with full matrices": ("default", None, 4),
}
SMALL, LARGE, DEFAULT = TASKS
PLANNED = "PyTorch, batching not timed"
FROM_STRINGS = "pytreerae, `encode` from strings"
PAIRS = [
    *((SMALL, name) for name in TRAINERS),
    *((LARGE, name) for name in TRAINERS if name != "pure Python"),
    *((DEFAULT, name) for name in ("PyTorch", ONE_THREAD, ALL_THREADS)),
]


@pytest.fixture(scope="session")
def workload(corpus):
    @functools.cache
    def make(task, contender=None):
        if contender is None:
            return Workload.of(corpus, *TASKS[task])
        return make(task).sample() if contender == "pure Python" else make(task)

    return make


@pytest.fixture(scope="session")
def training(workload):
    """Each contender's training function, warmed up by one pass, and the losses of that pass."""

    @functools.cache
    def make(task, contender):
        train = TRAINERS[contender](workload(task, contender))
        return train, train()

    return make


@pytest.mark.parametrize(("task", "contender"), [p for p in PAIRS if p[1] != ONE_THREAD])
def test_all_give_the_same_loss(workload, training, task, contender):
    """The second batch's loss also checks the gradients and the update."""
    expected = TRAINERS[ONE_THREAD](workload(task, contender))()
    losses = training(task, contender)[1]
    assert losses[0] == pytest.approx(expected[0], rel=1e-4)
    assert losses[1:2] == pytest.approx(expected[1:2], rel=2e-3)
    if contender == ALL_THREADS:
        assert losses == expected


@pytest.mark.parametrize(("task", "contender"), [*PAIRS, (SMALL, CEILING), (LARGE, CEILING)])
def test_training(timed, report, workload, training, task, contender, turn):
    if contender == CEILING:
        size, square = 2048, np.ones((2048, 2048), np.float32)
        words = 2 * size**3 / (24 * TASKS[task][1] ** 2)
        timed(task, CEILING, words, "words", lambda: square @ square, rounds=3)
        return
    train, rounds = training(task, contender)[0], 3 if contender.startswith("pytreerae") else 1
    start, parallel = time.perf_counter(), _core.parallel_seconds()
    losses = timed(task, contender, workload(task, contender).words, "words", train, rounds)
    assert np.isfinite(losses).all()
    if contender == ONE_THREAD:
        share = 1 - (_core.parallel_seconds() - parallel) / (time.perf_counter() - start)
        report.facts[task.replace("Training", "Serial share")] = f"{share:.1%}"


@pytest.fixture(scope="session")
def encoders(workload):
    work = workload(SMALL)
    model = rae.TreeRAE.train(work.corpus, preset="paper", epochs=0, redact=False)
    trees = rae.Corpus(work.corpus[i] for i in np.concatenate(work.batches))

    @functools.cache
    def make(contender):
        if contender.startswith("PyTorch"):
            module = peer("peers.pytorch_autoencoder", "torch")
            encoder = module.PyTorchAutoencoder(work.network)

            def make_plans():
                return [module.Plan(*batch, decoding=False) for batch in work.plain_batches]

            plans = make_plans() if contender == PLANNED else None
            return lambda: [encoder.encode(plan).numpy() for plan in plans or make_plans()]
        if contender == "DyNet":
            encoder = peer("peers.dynet_autoencoder", "dynet").DyNetAutoencoder(work.network)
            return lambda: [encoder.encode(sentences) for sentences, _ in work.plain_batches]
        if contender == FROM_STRINGS:
            return lambda: np.split(model.encode(trees, threads=1), [len(work.batches[0])])
        # The peers are handed word ids, so the look-up of strings is left out here too.
        batches, space = Batches(work.network.schema, columns_of(work.corpus)), Workspace()

        def encode(sentences):
            batch = batches.load(sentences, space)
            return work.network.encode_words(space, batch.trees, batch.words, None)[1].unpadded

        return lambda: list(map(encode, work.batches))

    return model, make


@pytest.mark.parametrize("contender", ["PyTorch", PLANNED, "DyNet", ONE_THREAD, FROM_STRINGS])
def test_encoding(timed, workload, encoders, contender, turn):
    encode, task = encoders[1](contender), "Encoding, paper preset, d = 100"
    vectors = timed(task, contender, workload(SMALL).words, "words", encode, rounds=3)
    np.testing.assert_allclose(vectors[0], encoders[1](ONE_THREAD)()[0], atol=1e-3)


def test_encoding_one_sentence(timed, corpus, encoders, turn):
    model, trees = encoders[0], list(corpus[:200])
    vectors = timed(
        "Encoding one sentence at a time",
        ONE_THREAD,
        len(trees),
        "sentences",
        lambda: [model.encode([tree], threads=1)[0] for tree in trees],
    )
    np.testing.assert_array_equal(vectors, model.encode(trees))
