"""The neural kinds against their twin, and against its finite differences."""

import numpy as np
import pytest
from reference.translation import TranslationModel, dropout_mask
from support import toy_pairs

from pytreerae import _core
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.model import Row
from pytreerae.models.translation.network import TranslationNetwork
from pytreerae.models.translation.specs import Sizes
from pytreerae.models.translation.spilled import SpilledRows
from pytreerae.models.translation.train import untrained_model
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.threads import use_threads
from pytreerae.training.learner import Learner

VARIANTS = {
    **{kind: (kind, {}) for kind in ("lbl", "nlm", "rlm", "rctm1", "rctm2", "attention")},
    **{f"additive, {source}": ("additive", {"source": source}) for source in ("sum", "csm", "cgm")},
    "attention, plain": ("attention", {"recurrence": "plain"}),
    "rctm2, gated": ("rctm2", {"recurrence": "gated"}),
    "full softmax": ("rctm1", {"softmax": "full"}),
    "tied, full softmax": ("nlm", {"softmax": "full", "context": 2}),
}
LONG = " ".join(f"s{n % 40}" for n in range(110))
ROWS = [Row(*pair, "ab"[n % 2]) for n, pair in enumerate(toy_pairs(30))]
ROWS += [Row("s1", "t1"), Row(LONG, "t2 t3"), Row(LONG[:26], LONG.replace("s", "t"))]


@pytest.fixture(params=VARIANTS)
def untrained(request):
    """With every value random, since a bias of zero would hide a mistake."""
    kind, settings = VARIANTS[request.param]
    plain = {"hidden": 11, "frequent_words": 5, "min_count": 1, "dropout": 0, "word_dropout": 0}
    model, spilled, _ = untrained_model(
        TranslationConfig.of(plain | settings, kind), SpilledRows(ROWS)
    )
    examples = spilled.whole()
    random, values = np.random.default_rng(1), model.scorer.values
    for array in values.values():
        array += random.normal(0, 0.2, array.shape).astype("f")
    sizes = Sizes(len(model.source), len(model.target), len(model.labels))
    model.scorer = TranslationNetwork(model.config, sizes, values)
    return model, examples


def twin_of(network):
    values, classes = {n: a.astype(float) for n, a in network.values.items()}, network.classes
    return TranslationModel(
        network.config.kind, values, classes.words, classes.frequent, classes.size
    )


def twin_scores(twin, examples):
    scores = []
    for number, source in enumerate(examples.source_of):
        words = examples.sources.take(np.array([source])).ids
        target = examples.targets.take(np.array([number])).ids
        distributions = twin.distributions(words.tolist(), target.tolist(), examples.labels[source])
        np.testing.assert_allclose(np.exp(distributions).sum(axis=1), 1)
        scores += [
            distribution[word] for distribution, word in zip(distributions, target, strict=True)
        ]
    return np.array(scores)


def test_scores_match_the_twin_when_targets_share_sources_and_prefixes(untrained):
    model, _ = untrained
    targets = ["t1 t2 t3", "t1 t2", "", "t1 t2 t30", "t5 t2 t3", "t1 t2 t3", "strange"]
    rows = [Row(source, target, "a") for source in ("s1 s2 s3", "", "s9") for target in targets]
    examples = model.read(rows + ROWS[-5:])[0]
    with use_threads(3):
        scores = model.scorer.log_probabilities(examples)
    np.testing.assert_allclose(scores, twin_scores(twin_of(model.scorer), examples), atol=2e-4)


def test_next_word_probabilities_sum_to_one(untrained):
    model, _ = untrained
    # The end of the sentence is scored by itself, since for some kinds it changes the length.
    rows = [Row("s1 s2", f"t3 {token}") for token in model.target.tokens[1:]]
    examples = model.read(rows)[0]
    others = np.exp(model.scorer.log_probabilities(examples)[1::3]).sum()
    end = twin_of(model.scorer).distributions(examples.sources.ids, examples.targets.ids[:3], 0)[1][
        0
    ]
    assert others + np.exp(end) == pytest.approx(1, abs=1e-5)


def test_gradients_match_finite_differences(untrained):
    model, examples = untrained
    network, chosen = model.scorer, np.arange(len(ROWS) - 9, len(ROWS))
    learner, twin, batch = (
        Learner(network.objective(examples)),
        twin_of(network),
        examples.take(chosen),
    )
    with use_threads(3):
        loss = learner.backpropagate(learner.load(chosen))
    assert loss == pytest.approx(-twin_scores(twin, batch).sum(), rel=1e-5)

    random = np.random.default_rng(2)
    for name, array in dict(twin.values).items():
        parts = [network.parameters[n] for n in network.parameters.specs if n.split(".")[0] == name]
        gradient = np.concatenate([learner.gradients.read(part).ravel() for part in parts])
        direction, losses = 1e-6 * random.normal(size=array.shape), []
        for sign in (1, -1):
            twin.values[name] = array + sign * direction
            losses.append(-twin_scores(twin, batch).sum())
        twin.values[name] = array
        assert gradient.any(), name
        tolerance = 1e-10 * float(np.linalg.norm(gradient))
        assert gradient @ direction.ravel() == pytest.approx(
            (losses[0] - losses[1]) / 2, abs=tolerance
        ), name


def test_dropout_matches_the_twin_and_is_its_own_backward_pass():
    work = Workspace()
    x, y = work.padded("x", np.ones((100, 20))), work.zeros("y", 100, 20)
    _core.add_with_dropout(x, y, 20, 64, 7, keys := 3 * np.arange(100))
    np.testing.assert_allclose(y, x * dropout_mask(keys, 32, 64, 7), rtol=1e-6)
    assert 0.2 < np.mean(y[:, :20] == 0) < 0.3

    tape, value = Tape(work, _core.Gradients()), Value(x, 20)
    dropped = tape.dropout(value, 0.25, keys // 20)
    dropped.gradient = x
    tape.backward()
    np.testing.assert_array_equal(value.gradient, dropped.rows)
    assert Tape(work).dropout(value, 0.25, keys // 20) is value
