"""Similarity and the three labelling tools, as users call them."""

import csv
import json
import pickle
import random
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from support import command_lines, run_command

import pytreerae as rae
from pytreerae.models.binary_rae.config import LearnedComposition
from pytreerae.tasks.classify import regression
from pytreerae.tasks.classify.labels import label_texts
from pytreerae.tasks.classify.regression import unfitted_regression
from pytreerae.tasks.classify.scoring import accuracy_of, folds_of, spearman
from pytreerae.tasks.search.config import FIXED

SMALL = {"word_size": 16, "batch_size": 16}


def label_of(tree):
    return "place" if {"near", "behind", "beside", "inside", "at"} & set(tree.words) else "none"


def talk(count, seed):
    """ "Yes" answers another's question, agrees with their statement, or goes on with one's own."""
    draw, rows, acts = random.Random(seed), [], []
    for turn in range(count):
        first, opener = draw.choice("AB"), draw.choice(["is it raining?", "it is raining."])
        second = draw.choice("AB")
        rows += [(turn // 5, first, opener), (turn // 5, second, "yes")]
        acts += ["ask" if "?" in opener else "tell"]
        acts += ["go-on" if first == second else "answer" if "?" in opener else "agree"]
    return rows, acts


def pairs_of(trees):
    texts = [tree.text for tree in trees]
    rows = [
        (text, text.replace("The", "A") if n % 2 else texts[n - 1]) for n, text in enumerate(texts)
    ]
    return rows, [n % 2 for n in range(len(rows))]


def write_table(name, header, rows, **dialect):
    with Path(name).open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, **dialect).writerows([header, *rows])


@pytest.fixture(scope="module")
def tools(training, unseen):
    """For each: a model, and test rows with their labels."""
    some = training[:600]
    texts = [tree.text for tree in some], list(map(label_of, some))
    return {
        "classify": (
            rae.Classifier.train(*texts, **SMALL),
            [tree.text for tree in unseen],
            list(map(label_of, unseen)),
        ),
        "pairs": (rae.PairClassifier.train(*pairs_of(some), **SMALL), *pairs_of(unseen)),
        "acts": (
            rae.ActTagger.train(*talk(800, 0), word_size=8, hidden=24, batch_size=2),
            *talk(100, 1),
        ),
    }


each_tool = pytest.mark.parametrize("tool", ["classify", "pairs", "acts"])


@each_tool
def test_a_tool_learns_saves_and_pickles(tools, tool, tmp_path):
    model, rows, labels = tools[tool]
    assert model.evaluate(rows, labels).accuracy > 0.93
    model.save(tmp_path / "m")
    expected = model.probabilities(rows)
    np.testing.assert_allclose(expected.sum(axis=1), 1, rtol=1e-5)
    for copy in (rae.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.probabilities(rows, threads=3), expected)
        assert copy.info() == model.info()
    np.testing.assert_allclose(model.probabilities(rows[:7]), expected[:7], atol=1e-6)
    assert model.predict([]) == []


@each_tool
def test_a_blank_row_gets_a_blank_label(tools, tool):
    model, rows, _ = tools[tool]
    blank = {"classify": " ", "pairs": ("", "Rain."), "acts": (0, "A", "")}[tool]
    assert model.predict([rows[0], blank, rows[1]]) == [
        model.predict(rows[:2])[0],
        "",
        model.predict(rows[:2])[1],
    ]


@pytest.mark.parametrize(
    "settings",
    [*({"composition": name} for name in get_args(LearnedComposition)), {"encoder": "tree"}],
)
def test_the_autoencoders_label_without_the_extras(training, unseen, settings):
    model = rae.Classifier.train(
        training[:800],
        map(label_of, training[:800]),
        extras=False,
        embedding_rate=0.1,
        **SMALL,
        **settings,
    )
    assert model.evaluate(unseen, map(label_of, unseen)).accuracy > 0.85


def test_rows_with_no_label_still_train(training):
    texts, labels = ["good one", "bad one", "a zeppelin floats by"], [1.0, 0.0, float("nan")]
    both, few = (rae.Classifier.train(texts[:n], labels[:n], **SMALL) for n in (3, 2))
    assert both.labels == ["0", "1"] and both.info()["labelled"] == 2
    assert not np.allclose(both._file.tensors["D_a"], few._file.tensors["D_a"])


def test_pooling_alone_tells_paraphrases_in_either_order(training, unseen):
    model = rae.PairClassifier.train(*pairs_of(training[:600]), extras=False, **SMALL)
    (rows, labels) = pairs_of(unseen)
    assert model.evaluate(rows, labels).accuracy > 0.9
    np.testing.assert_allclose(
        model.probabilities(rows), model.probabilities([row[::-1] for row in rows]), atol=1e-4
    )


def test_a_turn_at_a_time_gives_what_a_table_does(tools):
    model, rows, _ = tools["acts"]
    conversation = model.conversation()
    assert [conversation.tag(*row[1:]) for row in rows[:10]] == model.predict(rows[:10])
    assert list(conversation.probabilities.values()) == pytest.approx(
        model.probabilities(rows[:10])[-1]
    )
    mixed = [row for pair in zip(rows[:10], rows[10:20], strict=True) for row in pair]
    assert model.predict(mixed)[1::2] == model.predict(rows[10:20])


def test_without_scikit_learn(monkeypatch):
    monkeypatch.setattr(regression, "has_sklearn", lambda: False)
    with pytest.warns(rae.PytreeraeWarning, match=r"without the extra features.*\[sklearn\]"):
        assert not rae.Classifier.train(["a", "b"], "xy").info()["settings"]["extras"]
    with pytest.raises(rae.Error, match=r"pytreerae\[sklearn\]"):
        rae.PairClassifier.train([("a", "b")] * 2, "xy")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rae.Classifier.train(["a", "b"], ["x"]), "2 rows but 1 labels"),
        (
            lambda: rae.Classifier.train(["a", "b", ""], "xxy"),
            "from 2 to 1,000 distinct labels, not 1",
        ),
        (lambda: rae.Classifier.train(["a", "b"], "xy", encoder="tree"), "reads trees"),
        (lambda: rae.Classifier.train(["a", "b"], "xy", composition="sum"), "linear, tensor"),
        (lambda: rae.Classifier.cross_validate(["a", "b"], "xy", 3), "from 2 to 2"),
        (lambda: rae.SentenceEncoder.train([""]), "no sentences"),
    ],
)
def test_mistakes_are_explained(call, cause):
    with pytest.raises(rae.UsageError, match=cause):
        call()


def test_scores():
    result = accuracy_of(zip("aabba", [*"abbb", ""], strict=True))
    assert (result.accuracy, result.rows, result.f1) == (
        0.75,
        4,
        {"a": pytest.approx(2 / 3), "b": 0.8},
    )
    folds = folds_of(["a"] * 6 + [""] + ["b"] * 3, 3, 0)
    assert (
        sorted(folds[:6]) == [0, 0, 1, 1, 2, 2]
        and folds[6] == -1
        and sorted(folds[7:]) == [0, 1, 2]
    )
    a, b = np.random.default_rng(0).integers(5, size=(2, 40))
    assert spearman(a, b) == pytest.approx(spearmanr(a, b)[0])


@pytest.mark.parametrize("composition", FIXED + get_args(LearnedComposition))
def test_each_composition_finds_the_sentence_with_one_word_changed(training, composition):
    texts = [tree.text for tree in training[:200]]
    encoder = rae.SentenceEncoder.train(texts, composition=composition, extras=False, word_size=32)
    queries = [text.replace(".", " zeppelin.") for text in texts[:20]]
    nearest = [found[0][0] for found in encoder.nearest(queries, ["", *texts], k=2)]
    assert np.sum(nearest == np.arange(1, 21)) >= 17
    vectors = encoder.encode(["", "baker", *texts[:5]])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [0] + [1] * 6, atol=1e-5)
    np.testing.assert_array_equal(vectors[3:4], encoder.encode(texts[1:2]))


def test_similarity_follows_the_word_vectors_and_the_spelling():
    vectors = rae.WordVectors(["couch", "sofa", "river"], np.array([[1, 0.1], [1, 0], [0, 1]]))
    encoder = rae.SentenceEncoder.train(["a couch"], vectors=vectors)
    near, far, spelt, strange = encoder.similarity(
        ["couch", "couch", "zeppelin", "zeppelin"], ["Sofa", "river", "zeppelins", "quark"]
    )
    assert near > far + 0.25 and spelt > 0.5 > strange + 0.3


def test_the_transformer_serves_a_pipeline(training, model_path):
    texts, labels = [tree.text for tree in training[:300]], list(map(label_of, training[:300]))
    for vectorizer in (rae.SentenceVectorizer(), rae.SentenceVectorizer(model_path)):
        pipeline = make_pipeline(vectorizer, unfitted_regression(100))
        assert cross_val_score(pipeline, texts, labels, cv=2).mean() > 0.8


@each_tool
def test_the_commands_read_a_spreadsheets_table(tools, tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pytreerae.cli.labelling.tools._PART_ROWS", 7)
    model, rows, labels = tools[tool]
    header = {
        "classify": ["Text"],
        "pairs": ["TEXT_A", "text_b"],
        "acts": ["Conversation", "Speaker", "Text"],
    }[tool]
    cells = [[row] if tool == "classify" else row for row in rows]
    write_table("plain.csv", header, cells)
    write_table(
        "labelled",
        ["Class", *header],
        ([label, *row] for label, row in zip(labels, cells, strict=True)),
        delimiter=";",
    )
    model.save("m")
    assert command_lines(tool, "predict", "m", "plain.csv") == model.predict(rows)
    record = json.loads(command_lines(tool, "predict", "m", "labelled", "--json")[0])
    assert max(record["probabilities"], key=record["probabilities"].get) == record["label"]

    named = ("--label-column", "class")
    (result,) = command_lines(tool, "evaluate", "m", "labelled", *named, "--json")
    assert json.loads(result)["accuracy"] == model.evaluate(rows, labels).accuracy
    run_command(tool, "train", "labelled", *named, "-o", "new", "--no-extras", "--epochs", 1, "-q")
    assert rae.load("new").labels == model.labels and command_lines("info", "new")
    assert (
        "no column 'label'; the columns are 'Class', "
        in run_command(tool, "train", "labelled", "-o", "new", status=1).stderr
    )
    assert (
        "not a model that makes vectors"
        in run_command("encode", "m", "plain.csv", "-o", "v.npy", status=1).stderr
    )


def test_folds_and_the_tree_encoder_from_the_command(training, parser_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table("t.csv", ["text", "label"], ((tree.text, label_of(tree)) for tree in training[:60]))
    options = ("--folds", 3, "--epochs", 1, "-q", "--encoder", "tree", "--parser", parser_path)
    trained = command_lines("classify", "train", "t.csv", "-o", "m", *options)
    assert trained == command_lines("classify", "evaluate", "t.csv", *options) and trained[
        0
    ].split() == ["rows", "60"]
    assert len(command_lines("classify", "predict", "m", "t.csv", "--parser", parser_path)) == 60
    assert "needs a parser" in run_command("classify", "predict", "m", "t.csv", status=1).stderr
    assert (
        "need --folds"
        in run_command("classify", "evaluate", "m", "t.csv", "--epochs", 1, status=2).stderr
    )


def test_the_similarity_commands(model_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text").write_text("The baker sang.\n\nA sailor mended the rope.\n")
    rows = [
        ("The baker sang.", "The baker sang.", "5"),
        ("The baker sang.", "A baker slept.", "2,5"),
        ("rope", "poet", "0"),
    ]
    write_table("t.csv", ["text_a", "text_b", "score"], rows, delimiter=";")
    run_command("similarity", "train", "text", "-o", "m")
    for model in ("m", model_path):
        assert command_lines("similarity", "compare", model, "rope", "Rope") == ["1.0000"]
        assert command_lines("similarity", "table", model, "t.csv")[0] == "1.0000"
        assert command_lines("similarity", "table", model, "t.csv", "--evaluate")[1].split() == [
            "Spearman",
            "1.0000",
        ]
        (line,) = command_lines("similarity", "nearest", model, "text", "ropes", "-k", 1)
        assert line.endswith("\t3\tA sailor mended the rope.")
    write_table("t.csv", ["text_a", "text_b", "score"], [("a", "b", "high")])
    assert (
        "line 2: the score 'high'"
        in run_command("similarity", "table", "m", "t.csv", "--evaluate", status=1).stderr
    )


def test_a_whole_number_is_one_label_however_it_was_saved():
    assert label_texts([1, 1.0, "1.0", " 1", "1.05", "v1.0"], 6) == [*"1111", "1.05", "v1.0"]
