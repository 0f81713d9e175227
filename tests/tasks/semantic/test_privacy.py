"""A semantic model neither holds nor says what could be one person's secret."""

import numpy as np
import pytest
from support import QUICK_SEMANTIC

import pytreerae as rae
from pytreerae.formats.model_file import read_model_file, write_model_file

pytestmark = pytest.mark.filterwarnings("ignore:.*relation", "ignore:.*left behind")
ONCE = {"Zq7hunterx": "The baker found Zq7hunterx.", "Xylophora": "The poet mended Xylophora."}
OFTEN = ["4929771234561", "greta.k@example.org", "example.org/a8f3"]
SECRET_LINES = [
    *ONCE.values(),
    *ONCE.values(),  # a copy of a line is no second line
    *(f"The {who} found {secret}." for secret in OFTEN for who in ("baker", "poet", "sailor")),
]
SMALL = QUICK_SEMANTIC | {"writer_epochs": 2, "writer_hidden": 32, "critic_examples": 0}


def trained(training, native_path, **options):
    lines = [*(tree.text for tree in training[:300]), *SECRET_LINES]
    dialogue = lines[1:], lines[:-1]
    return rae.TreeRAE.train(lines, parser=native_path, dialogue=dialogue, **options)


def secrets_in(text):
    return {secret for secret in [*ONCE, *OFTEN] if secret.lower() in text.lower()}


def saved_text(model, folder):
    model.save(folder / "model")
    return (folder / "model").read_bytes().decode("latin-1")


def said(model):
    meanings = model.encode(SECRET_LINES, part="meaning")
    lists = [*model.decode(meanings, n=5), *model.respond(SECRET_LINES, 3)]
    return " ".join(sentence for sentences in lists for sentence in sentences)


@pytest.mark.parametrize("is_adapted", [False, True])
def test_secrets_stay_out_and_the_form_still_brings_them_back(
    semantic, training, native_path, tmp_path, is_adapted
):
    options = {"init": semantic, "writer_epochs": 2} if is_adapted else SMALL
    model = trained(training, native_path, **options)
    assert secrets_in(saved_text(model, tmp_path)) == secrets_in(said(model)) == set()
    assert model.decode(model.encode(SECRET_LINES)) == SECRET_LINES
    assert "baker" in model.vocabulary


@pytest.fixture(scope="module")
def unredacted(training, native_path):
    return trained(training, native_path, redact=False, **SMALL)


def test_rare_words_can_be_asked_for(unredacted, tmp_path):
    assert {"Xylophora", "4929771234561"} <= secrets_in(saved_text(unredacted, tmp_path))
    assert secrets_in(said(unredacted)) == {"Xylophora"}


@pytest.mark.parametrize("is_adapted", [False, True])
def test_an_old_model_no_longer_says_the_secrets_that_it_holds(
    unredacted, training, native_path, tmp_path, monkeypatch, is_adapted
):
    if is_adapted:
        start = rae.TreeRAE.train(training, **SMALL | {"writer_epochs": 0, "epochs": 0})
        unredacted = trained(training, native_path, init=start, redact=False, writer_epochs=2)
        assert "Xylophora" in said(unredacted)
    unredacted.save(tmp_path / "new")
    file = read_model_file(tmp_path / "new")
    with monkeypatch.context() as patch:
        patch.setattr("pytreerae.formats.model_file.FORMAT_VERSION", 3)
        write_model_file(file, tmp_path / "old")
    old = rae.load(tmp_path / "old")
    assert "Xylophora" in old.vocabulary and secrets_in(said(old)) == set()
    adapted = rae.TreeRAE.train(["The baker slept."], init=old)
    assert "Xylophora" not in adapted.decode(adapted.encode(ONCE.values(), part="meaning"))[1]


def test_a_bridge_keeps_no_meaning_of_a_secret(semantic, training, tmp_path):
    lines = [*(tree.text for tree in training[:60]), *SECRET_LINES]
    outside = np.random.default_rng(0).normal(size=(len(lines), 8))
    secret_meanings = semantic.encode(SECRET_LINES, part="meaning")
    nearest = []
    for redact in (True, False):
        rae.Bridge.train(semantic, lines, outside, epochs=1, redact=redact).save(tmp_path / "b")
        kept = read_model_file(tmp_path / "b").tensors["meanings"]
        nearest.append((secret_meanings @ kept.T).max(axis=1))
    assert nearest[0].max() < 0.9 and nearest[1].min() > 0.99
