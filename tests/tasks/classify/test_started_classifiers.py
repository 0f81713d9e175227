"""Classifiers that start from a semantic model's meanings, fast or precise."""

import dataclasses
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from support import command_lines, run_command
from tiny_encoders import save_encoder

import pytreerae as rae
from pytreerae.api.saved import file_of
from pytreerae.formats.migrations.files import upgraded
from pytreerae.tasks.classify.overlap import RUN_COUNT

pytestmark = pytest.mark.filterwarnings("ignore:.*longer than the model")

SMALL = {"view_size": 8, "state_size": 16, "residual_size": 16, "critic_examples": 0}
TEXTS = ["The baker slept.", "A poet sang.", "The baker sang.", "A poet slept."]
LABELS = list("abab")
TOOLS = {
    "classify": (rae.Classifier, TEXTS, ["text"]),
    "pairs": (rae.PairClassifier, [(TEXTS[0], text) for text in TEXTS], ["text_a", "text_b"]),
    "acts": (
        rae.ActTagger,
        [(f"call {n}", "A", text) for n, text in enumerate(TEXTS)],
        ["conversation", "speaker", "text"],
    ),
}


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    save_encoder(folder)
    return folder


@pytest.fixture(scope="module")
def taught(teacher, training, native_path, tmp_path_factory):
    options = {"preset": "semantic", "teacher": teacher, "parser": native_path, "epochs": 1}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTREERAE_CACHE", str(tmp_path_factory.mktemp("cache")))
        texts = [*TEXTS * 2, *(tree.text for tree in training[:100])]
        return rae.TreeRAE.train(texts, paraphraser=False, paragraph_share=0, **options, **SMALL)


@pytest.mark.parametrize("tool", TOOLS)
def test_each_tool_starts_fast_or_precise_and_stays_so(tool, taught, tmp_path):
    kind, rows, columns = TOOLS[tool]
    table, start, output = (tmp_path / name for name in ("rows.csv", "start", "output"))
    pd.DataFrame(rows, columns=columns).assign(label=LABELS).to_csv(table, index=False)
    taught.save(start)
    found = []
    for precise in (False, True):
        model = kind.train(rows, LABELS, init=taught, precise=precise)
        assert model.info().get("precise", False) == precise
        found.append(model.probabilities(rows))
        np.testing.assert_array_equal(
            pickle.loads(pickle.dumps(model)).probabilities(rows), found[-1]
        )

        run_command(tool, "train", table, "--init", start, *["--precise"] * precise, "-o", output)
        np.testing.assert_allclose(rae.load(output).probabilities(rows), found[-1], atol=1e-5)
        assert command_lines(tool, "predict", output, table) == model.predict(rows)
    assert not np.allclose(*found, atol=1e-4)


def test_a_pair_classifier_from_before_the_shared_runs_ignores_them(taught):
    pairs = TOOLS["pairs"][1]
    model = rae.PairClassifier.train(pairs, LABELS, init=taught)
    file = file_of(model)
    runs = slice(-1 - RUN_COUNT, -1)
    weights = file.tensors["regression"].copy()
    weights[runs] = 0

    def probabilities(weights, settings):
        tensors = file.tensors | {"regression": weights}
        changed = dataclasses.replace(file, tensors=tensors, settings=settings | file.settings)
        return rae.PairClassifier(changed).probabilities(pairs)

    older = probabilities(np.delete(weights, runs, axis=0), upgraded(file.kind, {"meaning": {}}, 3))
    np.testing.assert_allclose(older, probabilities(weights, {}), atol=1e-6)
    assert not np.allclose(older, model.probabilities(pairs), atol=1e-3)


def test_only_a_started_tagger_tells_apart_words_that_it_never_saw(taught):
    turns = TOOLS["acts"][1]
    unseen = [(0, "A", "map"), (1, "A", "violin"), (2, "A", "")]
    plain = rae.ActTagger.train(turns, LABELS, hidden=16).probabilities(unseen)
    assert plain[0, 0] == plain[1, 0]
    tagger = rae.ActTagger.train(turns, LABELS, hidden=16, init=taught)
    started = tagger.probabilities(unseen)
    assert started[0, 0] != started[1, 0] and not started[2].any()
    assert tagger.info()["settings"]["hidden"] == 16

    conversation = tagger.conversation()
    conversation.tag("A", "violin")
    assert conversation.probabilities["a"] == started[1, 0]


def test_a_tagger_needs_a_parser_that_it_can_carry(training):
    options = {"preset": "semantic", "meaning_size": 32, "ngram_rows": 64, "writer_epochs": 0}
    start = rae.TreeRAE.train(training[:50], epochs=0, paraphraser=False, **options)
    with pytest.raises(rae.UsageError, match="native parser"):
        rae.ActTagger.train(TOOLS["acts"][1], LABELS, init=start)


def test_precise_needs_a_model_with_a_teacher(semantic):
    with pytest.raises(rae.UsageError, match="precise=True needs `init`"):
        rae.Classifier.train(TEXTS, LABELS, precise=True)
    with pytest.raises(rae.UsageError, match="had no teacher"):
        rae.Classifier.train(TEXTS, LABELS, init=semantic, precise=True)


def test_a_precise_classifier_opens_without_its_teacher_and_names_it_in_use(
    taught, teacher, tmp_path
):
    rae.Classifier.train(TEXTS, LABELS, init=taught, precise=True).save(tmp_path / "model")
    shutil.move(teacher, tmp_path / "away")
    try:
        model = rae.load(tmp_path / "model")
        with pytest.raises(rae.InputError, match=teacher.name):
            model.predict(TEXTS)
    finally:
        shutil.move(tmp_path / "away", teacher)
