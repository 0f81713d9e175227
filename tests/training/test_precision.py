"""Training with bfloat16 products."""

import numpy as np
import pytest
from interrupting import interrupt_at

import pytreerae as rae
from pytreerae import _core
from pytreerae.training.learner import Learner


@pytest.fixture
def pairs(training):
    return [(tree.text, " ".join(reversed(tree.words))) for tree in training[:200]]


@pytest.fixture
def rounded(monkeypatch):
    """The names of the matrices that multiplied in bfloat16."""
    names, backpropagate = set(), Learner.backpropagate

    def noting(self, *arguments):
        weights = self.parameters.weights
        names.update(name for name in weights if weights[name].precision == "bfloat16")
        return backpropagate(self, *arguments)

    monkeypatch.setattr(Learner, "backpropagate", noting)
    return names


def losses(model):
    return [epoch["loss"] for epoch in model.info()["history"]]


@pytest.mark.parametrize("kind", ["attention", "rctm2", "additive"])
def test_a_translator_learns_as_in_float32(pairs, kind):
    exact, rough = (
        losses(rae.RCTM.train(pairs, kind=kind, hidden=24, epochs=3, precision=precision))
        for precision in ("float32", "bfloat16")
    )
    assert rough != exact and rough == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("preset", ["paper", "default", "semantic"])
def test_an_autoencoder_learns_as_in_float32(training, preset):
    settings = {"preset": preset, "hidden": 48, "word_size": 8, "epochs": 2, "paraphraser": False}
    if preset == "paper":  # whose own rates make a few steps chaotic
        settings |= {"learning_rate": 0.005, "encoder_rate": 0.005}
    exact, rough = (
        losses(rae.TreeRAE.train(training[:200], precision=precision, **settings))
        for precision in ("float32", "bfloat16")
    )
    assert rough != exact and rough == pytest.approx(exact, rel=0.02)


def test_neither_threads_nor_a_stop_change_the_model_and_it_keeps_float32(
    pairs, tmp_path, monkeypatch
):
    options = {"hidden": 24, "epochs": 2, "precision": "bfloat16"}
    resuming = {"checkpoint": tmp_path / "c", "resume": True, "threads": 3}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(patch, 2)
        rae.RCTM.train(pairs, **options, **resuming)
    rae.RCTM.train(pairs, **options, **resuming).save(tmp_path / "resumed")
    model = rae.RCTM.train(pairs, threads=1, **options)
    model.save(tmp_path / "whole")
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()
    assert (model._model.scorer.values["O"].view(np.uint32) & 0xFFFF).any()


@pytest.mark.parametrize(
    ("is_fast", "precision", "names"),
    [(True, None, {"T", "S", "H"}), (False, None, set()), (True, "float32", set())],
)
def test_by_default_large_matrices_are_rounded_where_that_is_fast(
    pairs, rounded, monkeypatch, is_fast, precision, names
):
    monkeypatch.setattr(_core, "bfloat16_is_fast", lambda: is_fast)
    settings = {"kind": "rctm2", "hidden": 128, "frequent_words": 8, "epochs": 1}
    rae.RCTM.train(pairs, precision=precision, **settings)
    assert rounded == names


def test_the_paper_preset_keeps_float32(training, rounded, monkeypatch):
    monkeypatch.setattr(_core, "bfloat16_is_fast", lambda: True)
    rae.TreeRAE.train(training[:50], preset="paper", hidden=128, word_size=128, epochs=1)
    assert not rounded


def test_another_precision_is_refused(pairs):
    with pytest.raises(rae.UsageError, match="precision"):
        rae.RCTM.train(pairs, precision="int8")
