"""Semantic models that have a teacher."""

import pickle
import zlib
from pathlib import Path

import numpy as np
import pytest
from launching import succeed
from support import command_lines, run_command
from tiny_encoders import save_encoder

import pytreerae as rae
from pytreerae.arrays import unit_rows
from pytreerae.models.distilled import labels

pytestmark = pytest.mark.filterwarnings("ignore:.*longer than the model")

SMALL = {"view_size": 8, "state_size": 16, "residual_size": 16, "critic_examples": 0}
FLAGS = [word for name, size in SMALL.items() for word in ("--set", f"{name}={size}")]


def by_letters(texts):
    """A teacher that sums a random row for each pair of neighbouring letters."""
    table = np.random.default_rng(0).normal(size=(512, 24))
    pairs = [[text[n : n + 2].encode() for n in range(len(text))] for text in texts]
    return [table[[zlib.crc32(pair) % 512 for pair in text]].sum(axis=0) for text in pairs]


def nearness(model, texts):
    dense = model.encode(texts, part="dense")
    return np.einsum("ij,ij->i", dense, unit_rows(np.array(by_letters(texts)))).mean()


@pytest.fixture(scope="module")
def texts(training):
    return [tree.text for tree in training[:400]]


@pytest.fixture(scope="module")
def train(texts, native_path):
    def trained(lines=texts, **options):
        usual = {"preset": "semantic", "teacher": by_letters, "parser": native_path, **SMALL}
        return rae.TreeRAE.train(lines, **usual | {"paraphraser": False} | options)

    return trained


@pytest.fixture(scope="module")
def taught(train, texts):
    secrets = ["The zyxwvut saw 4111111111111111.", ""]
    dialogue = (texts[:50], texts[50:100])
    return train([*texts, *secrets], paraphraser=True, dev=texts[:9], dialogue=dialogue)


@pytest.fixture(scope="module")
def named(train, tmp_path_factory):
    """A model, and the folder of its teacher."""
    folder = tmp_path_factory.mktemp("teacher")
    save_encoder(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTREERAE_CACHE", str(tmp_path_factory.mktemp("cache")))
        return train(teacher=folder, epochs=1, paragraph_share=0), folder


def test_the_dense_part_learns_to_land_on_a_function(taught, train, unseen):
    texts = [tree.text for tree in unseen]
    assert nearness(taught, texts) > max(0.85, nearness(train(epochs=0), texts) + 0.1)
    history = taught.info()["history"]
    assert history[-1]["dev_loss"] < history[0]["dev_loss"]


def test_it_does_all_that_a_semantic_model_does(taught, texts):
    lines = [*texts[:5], "", "Zoë’s  café ☃"]
    vectors = taught.encode(lines)
    assert vectors.shape[1] == taught.hidden and not vectors[5].any()
    assert taught.decode(vectors.astype(np.float16), method="exact") == lines
    for part in ("all", "meaning", "dense"):
        stored = taught.encode([*lines, lines[0]], part=part)
        assert taught.search(lines[3], stored, 1).rows == [3]
        (pair,) = taught.duplicates(stored, 0.9999, keep_opposites=part != "all")
        assert (pair.first, pair.second) == (0, 7)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(taught)).encode(lines), vectors)
    assert len(taught.paraphrase(texts[:2])) == len(taught.score_responses(texts[:2], texts[:2]))

    encoder = rae.SentenceEncoder.from_autoencoder(taught)
    np.testing.assert_array_equal(encoder.encode(lines), taught.encode(lines, part="meaning"))
    classifier = rae.Classifier.train(texts[:4], list("abab"), init=taught)
    assert classifier.predict(texts[:4]) == list("abab")


def test_threads_that_take_parts_change_no_vector(taught, texts):
    lines = [*texts, "", "A &amp; B", *texts]
    np.testing.assert_array_equal(taught.encode(lines, threads=2), taught.encode(lines, threads=1))


def test_learned_pieces_hold_no_word_that_one_line_had(taught, tmp_path):
    taught.save(tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    assert b"zyxw" not in content and b"41111" not in content


def test_precise_vectors_have_the_teachers_dense_part_and_share_the_space(named, texts):
    model, folder = named
    lines = [*dict.fromkeys(texts[:9]), ""]
    dense = model.encode(lines, part="dense", precise=True)
    np.testing.assert_allclose(dense, rae.load(folder).encode(lines), atol=1e-5)
    fast = model.encode(lines)
    precise = model.encode(lines, precise=True)
    assert not np.allclose(fast, precise, atol=1e-3)
    assert model.decode(precise, method="exact") == lines
    assert model.search(lines[2], fast, 1, precise=True).rows == [2]
    assert model.search(lines[2], precise, 1).rows == [2]


def test_a_teacher_that_is_gone_or_changed_is_refused(train, taught, semantic, texts, tmp_path):
    with pytest.raises(rae.UsageError, match="was a Python function"):
        taught.encode(texts[:1], precise=True)
    with pytest.raises(rae.UsageError, match="had no teacher"):
        semantic.encode(texts[:1], precise=True)
    with pytest.raises(rae.UsageError, match="keeps its teacher"):
        rae.TreeRAE.train(texts, init=taught, teacher=lambda lines: -np.array(by_letters(lines)))
    with pytest.raises(rae.UsageError, match="cannot gain one"):
        rae.TreeRAE.train(texts, init=semantic, teacher=by_letters)
    save_encoder(tmp_path)
    model = train(texts[:20], teacher=tmp_path, epochs=0)
    save_encoder(tmp_path, seed=1)
    with pytest.raises(rae.UsageError, match="no longer the encoder"):
        model.encode(texts[:1], precise=True)


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [
        (lambda texts: np.ones(len(texts)), "gave the shape"),
        (lambda texts: texts, "not a list of other things"),
        (lambda texts: np.full((len(texts), 4), np.nan), "not finite"),
        (lambda texts: np.ones((len(texts), len(texts))), "3 numbers, and then"),
    ],
)
def test_a_function_that_is_no_encoder_is_refused(train, teacher, cause):
    with pytest.raises(rae.UsageError, match=cause):
        train(teacher=teacher)


def test_adapting_learns_new_text_and_keeps_old_vectors_usable(taught, texts):
    shouted = [text.replace("e", "q") for text in texts[:200]]
    stored = taught.encode(texts[:5])
    adapted = rae.TreeRAE.train(shouted, init=taught, teacher=by_letters)
    assert nearness(adapted, shouted) > nearness(taught, shouted) + 0.05
    assert adapted.decode(stored, method="exact") == texts[:5]
    assert adapted.search(texts[1], stored, 1).rows == [1]


def test_pairs_bring_their_sentences_nearer(train, taught, texts):
    pairs = list(zip(texts[:100], texts[100:200], strict=True))

    def distance(model):
        firsts, seconds = np.split(model.encode(texts[:200], part="dense"), 2)
        return np.square(firsts - seconds).sum()

    assert distance(train(pairs=pairs)) < 0.9 * distance(taught)


def test_a_stopped_run_labels_only_the_rest(train, texts, tmp_path, monkeypatch):
    monkeypatch.setattr(labels, "_BLOCK_TEXTS", 100)
    asked = []

    def teacher(lines):
        if len(lines) > 3 and stops and len(asked) >= 200:
            raise KeyboardInterrupt
        asked.extend(set(lines).intersection(texts))
        return by_letters(lines)

    options = {"teacher": teacher, "epochs": 1, "checkpoint": tmp_path / "run", "resume": True}
    stops = True
    with pytest.raises(KeyboardInterrupt):
        train(**options)
    next((tmp_path / "run.labels").iterdir()).write_bytes(b"damaged")
    stops = False
    resumed = train(**options)
    assert len(asked) == len(set(texts)) + 100
    np.testing.assert_array_equal(resumed.encode(texts), train(epochs=1).encode(texts))


def test_ranks_train_by_command_what_one_process_does(
    named, texts, native_path, tmp_path, monkeypatch
):
    model, folder = named
    monkeypatch.chdir(tmp_path)
    Path("text").write_text("".join(f"{text}\n" for text in texts))
    command = ["train", "text", "--preset", "semantic", "--teacher", folder, *FLAGS]
    command += ["--set", "paraphraser=false", "--set", "paragraph_share=0", "--epochs", 1]
    succeed(*command, "--parser", native_path, "--sync-every", 1, "-o", "m", ranks=2)
    assert not list(tmp_path.glob("m.*"))
    run_command("encode", "m", "text", "--part", "dense", "-o", "v.npy")
    np.testing.assert_allclose(np.load("v.npy"), model.encode(texts, part="dense"), atol=0.02)

    run_command(
        "train", "text", "--init", "m", "--epochs", 1, "--set", "paragraph_share=0", "-o", "n"
    )
    run_command("encode", "n", "text", "--precise", "-o", "v.npy")
    (hit,) = command_lines("search", "n", "v.npy", "-", "-k", 1, "--precise", stdin=texts[0])
    assert "1.0" in hit
    refusal = run_command("train", "text", "--teacher", folder, "-o", "m", status=1)
    assert "--teacher needs --preset semantic" in refusal.output
