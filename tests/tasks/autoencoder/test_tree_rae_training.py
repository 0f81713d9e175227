import numpy as np
import pytest

import pytreerae as rae

SMALL = {"hidden": 128, "epochs": 1, "batch_size": 32}


def vectors_for(words, width=16):
    return rae.WordVectors(words, np.random.default_rng(0).normal(size=(len(words), width)))


def word_table(model):
    return model._engine.coder.network.values["L"]


def test_training_beats_the_tree_alone(paper_model, model, unseen):
    for result in (paper_model.evaluate(unseen), model.evaluate(unseen, refine=False)):
        assert result.known_word_accuracy > result.baseline_known_word_accuracy + 0.1


def test_the_paper_preset_freezes_unit_vectors(training):
    vectors = vectors_for(["The", "the", "zeppelin"])
    model = rae.TreeRAE.train(training, vectors=vectors, preset="paper", max_words=20, **SMALL)
    table, first = word_table(model), vectors.vectors[0]
    assert table.shape == (21, 16) and "zeppelin" not in model.vocabulary
    np.testing.assert_allclose(np.linalg.norm(table, axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(
        table[model.vocabulary.ids(["the"])[0]], first / np.linalg.norm(first), rtol=1e-5
    )


def test_words_that_training_never_saw_come_back(training, tmp_path):
    """There are enough of them for the search to need its short lists."""
    vectors = vectors_for(["the", *(f"word{n}" for n in range(4000))], 32)
    rows = zip(vectors.words, vectors.vectors, strict=True)
    (path := tmp_path / "vectors").write_text(
        "".join(f"{w} {' '.join(map(str, v))}\n" for w, v in rows)
    )
    model = rae.TreeRAE.train(training[:300], vectors=path, unseen_words=3000, **SMALL)
    assert "word2999" in model.vocabulary and "word3000" not in model.vocabulary
    tree = rae.Tree(["word2500", "carried", "word2999"], [2, 0, 2], ["nsubj", "root", "obj"])
    assert model.decode(model.encode([tree])) == [tree.text]


def test_collapsing_words_warn(training):
    with pytest.warns(rae.PytreeraeWarning, match="collapsing"):
        rae.TreeRAE.train(training, preset="paper", train_embeddings=True, batch_size=8, epochs=2)


def test_vectors_for_other_words_warn(training):
    with pytest.warns(rae.PytreeraeWarning, match="none of the training words"):
        rae.TreeRAE.train(training[:20], vectors=vectors_for(["zeppelin"]), **SMALL)


def test_joined_names_are_single_words(training):
    model = rae.TreeRAE.train(training, join_names=True, word_size=32, **SMALL)
    tree = next(tree for tree in training if "flat" in tree.relations)
    name = tree.words[tree.relations.index("flat") - 1 :][:2]
    assert "_".join(name) in model.vocabulary
    (sentence,) = model.reconstruct([tree], copy=False)
    assert sentence == tree.text and " ".join(name) in sentence.tokens


def test_one_sentence_in_another_language_is_enough():
    tree = rae.Tree(
        ["Près", "de", "le", "pont"],
        [0, 4, 4, 1],
        ["root", "case", "det", "obl"],
        space_after=[True, False, True, True],
        multiwords=[(2, 3, "du")],
    )
    model = rae.TreeRAE.train([tree])
    assert model.decode(model.encode([tree])) == ["Près du pont"]


def test_refinement_also_serves_a_trained_encoder_without_marks(training, unseen):
    settings = {"marks": False, "spares": 0, "ranks": 4, "encoder_rate": 0.005, "word_size": 32}
    model = rae.TreeRAE.train(training, **settings, **SMALL)
    assert model.evaluate(unseen, refine=False).word_accuracy < model.evaluate(unseen).word_accuracy
    assert model.evaluate(unseen).word_accuracy > 0.98


def test_dev_figures_are_shown_and_do_not_change_the_weights(training, unseen, capsys):
    watched = rae.TreeRAE.train(training[:200], dev=unseen[:20], progress=True, **SMALL)
    assert "epoch 1/1: loss" in (log := capsys.readouterr().err) and "dev word accuracy" in log
    assert watched.info()["history"][0]["dev_word_accuracy"] > 0.5
    plain = rae.TreeRAE.train(training[:200], **SMALL)
    np.testing.assert_array_equal(word_table(watched), word_table(plain))


def test_a_loss_that_is_not_finite_stops_training(training):
    with pytest.raises(rae.Error, match="not finite"):
        rae.TreeRAE.train(training[:200], learning_rate=1e38, **SMALL)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"preset": "best"}, "default, paper"),
        ({"hiden": 3}, "choose from hidden"),
        ({"hidden": 0}, "from 1 to 4,096"),
        ({"hidden": 2.5}, "whole number"),
        ({"seed": -1}, "at least 0"),
        ({"learning_rate": float("nan")}, "a number"),
        ({"marks": 1}, "true or false"),
        ({"split_sides": False}, "marks need"),
        ({"negatives": 0}, "refinement needs"),
        ({"word_size": 5, "vectors": vectors_for(["the"])}, "the vectors have 16"),
        ({"dev": []}, "dev set has no sentences"),
    ],
)
def test_bad_settings_are_explained(training, settings, cause):
    with pytest.raises(rae.UsageError, match=cause):
        rae.TreeRAE.train(training[:5], **settings)


def test_no_sentences():
    with pytest.raises(rae.UsageError, match="no sentences"):
        rae.TreeRAE.train([rae.Tree()])
