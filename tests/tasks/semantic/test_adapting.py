"""`train --init` with a semantic model."""

from pathlib import Path

import numpy as np
import pytest
from support import QUICK_SEMANTIC, command_lines, run_command

import pytreerae as rae
from pytreerae.models.writer.network import Source, WriterNetwork
from pytreerae.models.writer.readout import Dictionary, Readout
from pytreerae.models.writer.surface import Surface
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.text.sequences import Sequences

NEW = "The baker mended the iPhone."


@pytest.fixture(scope="module")
def base(training, native_path):
    """Only some of its words are common ones to the writer."""
    options = QUICK_SEMANTIC | {"writer_common_words": 60, "writer_epochs": 5}
    return rae.TreeRAE.train(training[:1500], parser=native_path, **options)


@pytest.fixture(scope="module")
def new_text(training):
    lines = (tree.text.replace("violin", "iPhone").replace("drum", "iPhone") for tree in training)
    return [line for line in lines if "iPhone" in line and "Greta" not in line]


@pytest.fixture(scope="module")
def adapted(base, new_text):
    return rae.TreeRAE.train(new_text, init=base)


def written(model, line):
    return model.decode(model.encode([line]), method="fluent")[0]


def test_it_learns_to_write_new_words_and_keeps_the_old(base, adapted):
    assert "iPhone" not in written(base, NEW) and "iPhone" in written(adapted, NEW)
    assert "Greta" in written(adapted, "The baker mended Greta's map.")
    assert adapted.info()["preset"] == "semantic" and set(base.vocabulary) < set(adapted.vocabulary)


def test_without_pairs_the_vectors_stay_as_they_were(base, adapted, unseen):
    lines = [NEW, "Zebras yawn.", *(tree.text for tree in unseen)]
    assert list(adapted.vocabulary)[:40] != list(base.vocabulary)[:40]
    np.testing.assert_array_equal(adapted.encode(lines), base.encode(lines))
    assert adapted.decode(base.encode(lines)) == lines
    assert adapted.paraphrase(lines) == base.paraphrase(lines) != [[]] * len(lines)


def test_new_words_push_no_trained_one_out(training, new_text, native_path):
    options = QUICK_SEMANTIC | {"trained_words": 50, "writer_epochs": 0, "parser": native_path}
    small = rae.TreeRAE.train(training[:200], **options)
    vectors = rae.TreeRAE.train(["Zebras yawn loudly."], init=small).encode(new_text)
    np.testing.assert_array_equal(vectors, small.encode(new_text))


def test_a_start_that_was_not_trained_still_learns_from_pairs(training, new_text, native_path):
    options = QUICK_SEMANTIC | {"epochs": 0, "writer_epochs": 0, "parser": native_path}
    start = rae.TreeRAE.train(training[:50], **options)
    pairs = [(line, line.lower()) for line in new_text[:9]]
    assert len(rae.TreeRAE.train([], pairs=pairs, init=start).info()["history"]) == 2


def test_the_writers_values_follow_their_words(base):
    """Swaps two common words, and two rare ones."""
    old = base._engine.writer.model.network
    ids = np.arange(len(old.dictionary.weights))
    ids[[3, 9, 70, 90]] = [9, 3, 90, 70]
    dictionary = Dictionary(*(column[ids] for column in old.dictionary))
    new = WriterNetwork(old.config, dictionary, old.carried_to(ids))

    def loss(network, words):
        sentences, size = Sequences.of([words]), dictionary.arc_ends.shape[1] // 2
        source = Source(Readout(sentences, np.full(4, 0.5, "f")), np.full((1, size), 0.1, "f"))
        return network.loss(Tape(Workspace()), source, sentences)

    assert loss(new, [1, 3, 70, 5]) == pytest.approx(loss(old, [1, 9, 90, 5]), rel=1e-5)
    assert loss(new, [1, 3, 70, 5]) != pytest.approx(loss(old, [1, 3, 70, 5]), rel=1e-3)


def test_spellings_that_the_new_text_lacks_are_kept():
    pairs = np.array([[1, 2, 4, 2, 1]], np.int32)
    old = Surface(["<unk>", "new", "York", "NASA", "New"], pairs, True)
    new = Surface(["<unk>", "york", "nasa", "new", "eBay"], pairs[:0], True)
    both = new.backed_by(
        old, np.array([0, 2, 3, 1, 0]), np.array([False, False, False, True, True])
    )
    assert both.written([2, 3, 1, 3, 4])[0] == ["NASA", "New", "York", "new", "eBay"]


def test_pairs_teach_it_what_is_alike(base, training):
    lines = [tree.text for tree in training if "lantern" in tree.words]
    pairs = [(line, line.replace("lantern", "kettle")) for line in lines]
    taught = rae.TreeRAE.train([], pairs=pairs, init=base, epochs=6, writer_epochs=0)
    before, after = (np.dot(*model.encode(["lantern", "kettle"])) for model in (base, taught))
    assert after > before + 0.2
    with pytest.warns(rae.PytreeraeWarning, match="The text is exact; encode it again"):
        assert taught.decode(base.encode(lines)) == lines
    with pytest.raises(rae.UsageError, match=r"adapted from.*encode the text again"):
        taught.search(lines[0], base.encode(lines))
    assert any("kettle" in p for found in taught.paraphrase(lines[:20], 3) for p in found)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"preset": "default"}, "keeps its preset"),
        ({"vectors": "absent"}, "keeps its preset and its word vectors"),
        ({"hidden": 96}, "hidden cannot change in a trained model, which has 512"),
        ({"writer_hidden": 8}, "writer_hidden cannot change"),
    ],
)
def test_what_cannot_change_is_named(base, options, cause):
    with pytest.raises(rae.UsageError, match=cause):
        rae.TreeRAE.train([NEW], init=base, **options)


def test_the_command_needs_no_preset_and_says_what_is_left_behind(
    semantic_path, model_path, new_text, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("own").write_text("\n".join(new_text[:9]))
    told = run_command("train", "own", "--init", semantic_path, "-o", "m", "--plot", "p.svg").stderr
    assert "from its dialogue is left behind" in told
    run_command("encode", "m", "own", "-o", "v.npy")
    assert command_lines("decode", "m", "v.npy") == new_text[:9]
    wrong = ("train", "own", "--init", model_path, "--preset", "semantic", "-o", "n")
    assert "keeps its preset" in run_command(*wrong, status=1).stderr


def midpoints(model, trees):
    vectors = model.encode(trees, part="meaning")
    return model.decode(vectors[1:] + vectors[:-1])


def test_a_few_lines_leave_the_writer_as_it_was(base, unseen):
    few = ["My card never arrived.", "My card is late.", "The baker slept."]
    barely_adapted = rae.TreeRAE.train(few, init=base)
    assert "card" in barely_adapted.vocabulary
    assert midpoints(barely_adapted, unseen[:30]) == midpoints(base, unseen[:30])


def test_a_writer_that_training_spoils_is_not_kept(base, training, unseen):
    spoiled = rae.TreeRAE.train(training[:150], init=base, writer_learning_rate=5, writer_epochs=1)
    assert spoiled.info()["writer_history"]
    assert midpoints(spoiled, unseen[:30]) == midpoints(base, unseen[:30])
