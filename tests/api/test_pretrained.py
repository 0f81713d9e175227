"""A pretrained encoder, in Python and in the commands."""

import json
import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tiny_encoders as tiny
from support import STORED, command_lines, run_command
from tiny_encoders import TEXTS

import pytreerae as rae
from pytreerae.jobs.inputs import TreeReader

LONG = "the cat sees a dog " * 20


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Like e5's and the multilingual MiniLM's, it wants prompts, and does not normalise."""
    folder = tmp_path_factory.mktemp("pretrained") / "tiny"
    tiny.save_encoder(folder)
    tiny.write_modules(folder, "Transformer", "Pooling")
    prompts = {"query": "query: ", "document": "passage: "}
    tiny.write_json(folder / "config_sentence_transformers.json", {"prompts": prompts})
    return folder


@pytest.fixture(scope="module")
def encoder(folder, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTREERAE_CACHE", str(tmp_path_factory.mktemp("cache")))
        return rae.load(folder)


@pytest.fixture
def lines(tmp_path, monkeypatch):
    """A working folder with the file `lines`, whose last repeats its first."""
    monkeypatch.chdir(tmp_path)
    texts = [*TEXTS, "", TEXTS[0].upper()]
    (tmp_path / "lines").write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    return texts


def cosines(a, b):
    return (a @ b.T) / np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1))


def test_a_vector_depends_on_neither_its_batch_nor_the_threads(encoder):
    together = encoder.encode(TEXTS * 2000, threads=3)
    alone = np.vstack([encoder.encode([text], threads=1) for text in TEXTS])
    assert together.dtype == np.float32
    np.testing.assert_array_equal(together, np.tile(alone, (2000, 1)))


def test_blank_texts_get_zeros_even_with_a_prompt(encoder):
    vectors = encoder.encode(["", "a cat", " \t", None], prompt="query: ")
    assert vectors.any(axis=1).tolist() == [False, True, False, False]
    assert encoder.encode([]).shape == (0, encoder.hidden)


def test_a_tree_is_read_as_its_text(encoder):
    tree = rae.Tree(["cats", "run"], [2, 0], ["nsubj", "root"])
    np.testing.assert_array_equal(encoder.encode([tree]), encoder.encode([tree.text]))


def test_long_texts_are_counted_in_one_warning(encoder):
    with pytest.warns(rae.PytreeraeWarning) as warnings:
        vectors = encoder.encode([LONG, "", "a cat", LONG + "{bird}"] * 700)
    (warning,) = warnings
    assert "1,400 of 2,800 texts are longer than the model's 40 tokens" in str(warning.message)
    np.testing.assert_array_equal(vectors[0], vectors[3])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"prompt_name": "passage"}, "no prompt 'passage'; choose from .*query"),
        ({"prompt": "a", "prompt_name": "query"}, "not both"),
        ({"prompt": LONG}, "the prompt fills all 40 tokens"),
        ({"part": "meaning"}, "no part 'meaning'"),
    ],
)
def test_wrong_options(encoder, options, cause):
    with pytest.raises(rae.UsageError, match=cause):
        encoder.encode(TEXTS, **options)


def test_a_wrong_precision(encoder, folder, tmp_path):
    with pytest.raises(rae.UsageError, match="no precision 'int4'"):
        rae.load(folder, precision="int4")
    encoder.save(tmp_path / "saved")
    with pytest.raises(rae.UsageError, match="only for a hub name or a folder"):
        rae.load(tmp_path / "saved", precision="float32")


@pytest.mark.parametrize(("given", "used"), [(None, "query: "), ("a ", "a "), ("", "")])
def test_search_puts_the_query_prompt_first_and_goes_by_cosine(encoder, given, used):
    vectors = encoder.encode(TEXTS, prompt_name="document")
    (expected,) = cosines(encoder.encode([used + "cat"], prompt=""), vectors)
    hits = encoder.with_prompt(given).search("cat", vectors, k=5)
    assert hits.rows == np.argsort(-expected).tolist()
    np.testing.assert_allclose(hits.scores, expected[hits.rows], atol=1e-5)


def test_duplicates(encoder, lines):
    (pair,) = encoder.duplicates(encoder.encode(lines), threshold=1)
    assert (pair.first, pair.second) == (0, 6)


def test_a_topic_is_named_by_its_nearest_member(encoder, lines):
    topics = encoder.topics(lines, k=2)
    assert sorted(row for topic in topics for row in topic.rows) == [0, 1, 2, 3, 4, 6]
    assert [topic.sentence for topic in topics] == [lines[topic.rows[0]] for topic in topics]


def test_saving_and_pickling_keep_the_vectors_and_the_prompt(encoder, folder, tmp_path):
    prompted = encoder.with_prompt("the ")
    prompted.save(tmp_path / "saved")
    for copy in (rae.load(tmp_path / "saved"), pickle.loads(pickle.dumps(prompted))):
        assert isinstance(copy, rae.PretrainedEncoder)
        assert copy.info() == prompted.info()
        np.testing.assert_array_equal(copy.encode(TEXTS), encoder.encode(TEXTS, prompt="the "))
    assert encoder.info()["prompt"] == ""
    assert folder.parent.name.encode() not in (tmp_path / "saved").read_bytes()


def test_many_threads_at_once(encoder):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(encoder.encode, [TEXTS * 20] * 8))
    np.testing.assert_array_equal(results, [encoder.encode(TEXTS * 20)] * 8)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_it_works_in_silence_after_a_fork(encoder, capfd):
    expected = encoder.encode(TEXTS * 50)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply(encoder.encode, [TEXTS * 50]), expected)
    assert capfd.readouterr().err == ""


def test_the_commands(encoder, folder, lines):
    run_command("encode", folder, "lines", "-o", "v.npy", "--prompt-name", "document")
    vectors = np.load("v.npy")
    np.testing.assert_array_equal(vectors, encoder.encode(lines, prompt="passage: "))

    def hits(*options):
        (line,) = command_lines("search", folder, "v.npy", "-", "--json", *options, stdin="money\n")
        return json.loads(line)

    assert hits()["scores"] == pytest.approx(encoder.search("money", vectors).scores, abs=1e-5)
    same = hits("--prompt", "passage: ")
    assert (same["rows"][0], same["scores"][0]) == (3, pytest.approx(1, abs=1e-5))

    (pair,) = command_lines("duplicates", folder, "v.npy", "--threshold", 1)
    assert pair.split()[:2] == ["0", "6"]

    topics = command_lines("topics", folder, "lines", "-k", 2, "--json", "--prompt", "a ")
    expected = encoder.with_prompt("a ").topics(lines, k=2)
    assert [json.loads(topic)["rows"] for topic in topics] == [topic.rows for topic in expected]

    assert json.loads(run_command("info", folder, "--json").stdout) == encoder.info()
    assert "pretrained encoder" in run_command("info", folder).stdout


def test_the_command_counts_long_lines_once_for_a_whole_file(folder, lines):
    text = f"{LONG}\n" + "a cat\n" * 9000 + "dog " * 100_000
    result = run_command("encode", folder, "-", "-o", "v.npy", stdin=text)
    (warning,) = result.stderr.splitlines()
    assert "2 of 9,002 texts are longer" in warning
    assert np.load("v.npy").any(axis=1).all()


def test_similarity_and_the_vectorizer(encoder, folder):
    vectors = encoder.encode(TEXTS)
    expected = cosines(vectors, vectors)[0, 1]
    (line,) = command_lines("similarity", "compare", folder, *TEXTS[:2])
    assert float(line) == pytest.approx(expected, abs=1e-4)
    for model in (encoder, folder):
        rows = rae.SentenceVectorizer(model).fit_transform(TEXTS)
        assert rows[0] @ rows[1] == pytest.approx(expected, abs=1e-5)


def test_what_it_cannot_do_is_refused(encoder, folder, lines):
    np.save("v.npy", encoder.encode(lines))
    assert "this is a pretrained encoder" in run_command("decode", folder, "v.npy", status=1).stderr
    result = run_command("duplicates", folder, "v.npy", "--decode", status=1)
    assert "hold no text" in result.stderr


def test_other_models_take_no_prompt(lines):
    command = "encode", STORED / "v3-default.safetensors", STORED / "trees.conllu", "-o", "v.npy"
    assert "only a pretrained encoder" in run_command(*command, "--prompt", "a", status=1).stderr


def test_short_lines_come_in_parts_of_few_vectors(tmp_path):
    (tmp_path / "short").write_text("a\n\n" * 5000)
    parts = list(TreeReader().batches(tmp_path / "short", reads_trees=False))
    assert sum(map(len, parts)) == 10_000
    assert max(map(len, parts)) <= 2048
