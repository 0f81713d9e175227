"""A result that may not be what was meant says so, once."""

import dataclasses
import os
import shutil
import warnings

import numpy as np
import pytest
from support import INPUTS, STORED, blanked, run_command

import pytreerae as rae

REPORTED = INPUTS / "reported"
QUICK = ("--epochs", 1, "--no-extras")
NA = ("NA", "<NA>", "NaN", "#N/A")


def texts(trees):
    return [tree.text for tree in trees]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def warnings_of(*arguments):
    lines = run_command(*arguments).stderr.splitlines()
    return [line for line in lines if line.startswith("Warning")]


def with_opening(tree, word):
    return dataclasses.replace(tree, words=[word, *tree.words[1:]])


def test_unknown_words_are_counted_and_cost_confidence(model, unseen):
    odd, size = with_opening(unseen[0], "Zeppelin"), len(unseen[0])
    with pytest.warns(rae.PytreeraeWarning, match=f"1 of {2 * size} words are .*'Zeppelin'"):
        vectors = model.encode([odd, unseen[0]])
    confidences = [sentence.confidence for sentence in model.decode(vectors)]
    assert confidences == pytest.approx([1 - 1 / size, 1], abs=1e-5)
    assert model.reconstruct([odd])[0].confidence == pytest.approx(1, abs=1e-5)


def test_a_command_warns_once_for_all_its_parts(model_path, unseen, tmp_path):
    trees = rae.Corpus([with_opening(tree, "Zeppelin") for tree in unseen] * 60)
    assert trees.word_count > 1 << 15
    rae.write_conllu(trees, tmp_path / "in")
    (warning,) = warnings_of("encode", model_path, tmp_path / "in", "-o", tmp_path / "v.npy")
    assert f"6,000 of {trees.word_count:,} words are unknown" in warning


@pytest.mark.parametrize(
    "stored",
    [
        unit,
        lambda v: unit(v).astype(np.float16),
        lambda v: v * np.c_[np.geomspace(1e-200, 1e200, len(v))],
        lambda v: v * np.c_[np.linspace(0.4, 2.5, len(v))],
    ],
    ids=["unit", "half", "far", "near"],
)
def test_scaled_vectors_decode(model, unseen, stored):
    trees = [*unseen[:15], rae.Tree(["map"], [0], ["root"])]
    vectors, expected = stored(model.encode(trees)), model.decode(model.encode(trees))
    assert expected[:15] == texts(unseen[:15])
    assert model.decode(vectors) == model.decode(vectors, blanked(trees)) == expected


def test_scaled_and_plain_and_blank_rows_mix(model, unseen):
    vectors = model.encode([unseen[0], rae.Tree(), unseen[1]])
    vectors[2:] = unit(vectors[2:])
    decoded = model.decode(vectors)
    assert decoded == [unseen[0].text, "", unseen[1].text]
    assert max(sentence.distance for sentence in decoded) < 1e-5


def test_another_models_vectors_get_one_warning(model, model_path, training, unseen, tmp_path):
    other = rae.TreeRAE.train(training, hidden=model.hidden, epochs=0, seed=1, paraphraser=False)
    vectors = np.zeros((1100, model.hidden), np.float32)  # more than one part
    vectors[[0, 1, -1]] = other.encode(unseen[:3])
    np.save(tmp_path / "v.npy", vectors)
    (warning,) = warnings_of("decode", model_path, tmp_path / "v.npy")
    assert "3 of 3 vectors did not decode exactly" in warning


def test_trees_of_another_scheme_warn_wherever_they_meet_a_model(model, training):
    trees, talker = (
        rae.read_conllu(REPORTED / "conllu/spacy_labels.conllu"),
        rae.load(STORED / "v2-default.safetensors"),
    )
    labeller = rae.Classifier.train(training[:50], [0, 1] * 25, encoder="tree", extras=False)
    for call in (
        model.encode,
        model.reconstruct,
        model.paraphrase,
        model.evaluate,
        talker.respond,
        labeller.predict,
        lambda trees: model.decode(np.zeros((len(trees), model.hidden)), trees),
        lambda trees: talker.score_responses(trees, trees),
        lambda trees: rae.TreeRAE.train(trees, init=model, epochs=0, paraphraser=False),
    ):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            call(trees)
        (message,) = (str(w.message) for w in caught if "relations are not" in str(w.message))
        assert "'pobj'" in message


def test_missing_value_marks_are_no_labels(tmp_path):
    table = REPORTED / "tables/labels_NA_from_R.csv"
    (warning,) = warnings_of("classify", "train", table, "-o", tmp_path / "m", "--folds", 2, *QUICK)
    assert "2 of 12 rows have no label, since 'NA'" in warning
    model = rae.load(tmp_path / "m")
    assert model.labels == ["0", "1"]
    with pytest.warns(rae.PytreeraeWarning, match="4 of 5 rows have no label"):
        assert model.evaluate(["a meal"] * 5, [1, *NA]).rows == 1


def test_a_stored_model_keeps_the_labels_that_it_has():
    model = rae.Classifier.train(["soup", "cake"], ["a", "b"], extras=False)
    model._file.put_strings("labels", ["NA", "cafe\u0301"])
    old = rae.Classifier(model._file)
    assert old.evaluate(["soup", "cake"], ["NA", "caf\u00e9"]).f1.keys() == set(old.labels)


def test_training_shows_its_labels_and_those_that_look_alike(tmp_path):
    table = REPORTED / "tables/labels_case_space.csv"
    said = run_command("classify", "train", table, "-o", tmp_path / "m", *QUICK).stderr
    assert "4 labels: 'good' 4, 'bad' 4, 'Good' 2, 'Bad' 2" in said
    assert "separate classes: 'Bad', 'bad', 'Good', 'good'" in said
    with pytest.warns(rae.PytreeraeWarning, match=r"classes: 'no', 'no\.'$"):
        model = rae.Classifier.train([*"abcd"], ["caf\u00e9", "cafe\u0301", "no", "no."])
    assert model.labels == ["caf\u00e9", "no", "no."]


def test_scoring_names_the_labels_that_the_model_lacks(tmp_path):
    run_command("classify", "train", REPORTED / "tables/clean.csv", "-o", tmp_path / "m", *QUICK)
    table = REPORTED / "tables/labels_minus_one.csv"
    (warning,) = warnings_of("classify", "evaluate", tmp_path / "m", table)
    assert "12 of 12 rows have a label that the model lacks" in warning and "'-1'" in warning
    with pytest.warns(rae.PytreeraeWarning, match="1 of 2 rows .* 'yes'"):
        rae.load(tmp_path / "m").evaluate(["soup", "cake"], [1, "yes"])


@pytest.mark.parametrize("extras", [True, False])
def test_every_text_is_like_itself(training, extras):
    encoder = rae.SentenceEncoder.train(training[:50], extras=extras)
    strange = ["\N{GRINNING FACE}", "\N{POUTING FACE}", "§", "zeppelin"]
    assert encoder.similarity(strange, strange) == pytest.approx([1] * 4, abs=1e-5)
    assert max(map(abs, encoder.similarity(strange, strange[::-1]))) < 0.35
    assert not encoder.encode([" "]).any()


@pytest.mark.skipif(os.name == "nt", reason="a model is not mapped there")
def test_every_method_notices_a_file_that_was_written_over(unseen, tmp_path):
    trees, pairs, nbest = unseen[:2], [("s1", "t1")], [rae.NBestEntry(0, "t1")]
    uses = {
        "v2-default": [
            *(lambda m, n=n: getattr(m, n)(trees) for n in ("encode", "reconstruct", "evaluate")),
            *(lambda m, n=n: getattr(m, n)(trees) for n in ("paraphrase", "respond")),
            lambda m: m.decode(np.ones(m.hidden)),
            lambda m: m.interpolate(*trees),
            lambda m: m.score_responses(trees, trees),
            lambda m: rae.TreeRAE.train(trees, init=m),
            rae.SentenceEncoder.from_autoencoder,
        ],
        "v1-attention": [
            lambda m: m.score(pairs),
            lambda m: m.perplexity(pairs),
            lambda m: m.translate(["s1"]),
            lambda m: rae.RCTM.train(pairs, init=m),
            lambda m: rae.tune(m, ["s1"], nbest, ["t1"]),
            lambda m: rae.rescore(m, ["s1"], nbest, {"RCTM0": 1}),
            lambda m: rae.load(STORED / "v2-default.safetensors").paraphrase(trees, rescorer=m),
        ],
        "v2-sentence-encoder": [lambda m: m.encode(trees), lambda m: m.nearest(trees, trees)],
        "v2-classifier": [lambda m: m.predict(trees)],
        "v2-act-tagger": [lambda m: m.conversation().tag("A", "yes")],
    }
    for name, calls in uses.items():
        model = rae.load(path := shutil.copy(STORED / f"{name}.safetensors", tmp_path / name))
        with path.open("ab") as file:
            file.write(b"more")
        for call in calls:
            with pytest.raises(rae.Error, match="written over"):
                call(model)
