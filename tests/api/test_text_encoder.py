"""What code written for sentence-transformers does, on every model that encodes."""

import pickle
import sys

import numpy as np
import pandas as pd
import pytest
import tiny_encoders as tiny
from support import STORED

import pytreerae as rae
from pytreerae import progress
from pytreerae.tasks.search import encode_options

PROMPTS = {"query": "query: ", "passage": "passage: "}


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    """It wants prompts, and does not normalise."""
    folder = tmp_path_factory.mktemp("pretrained") / "tiny"
    tiny.save_encoder(folder)
    tiny.write_modules(folder, "Transformer", "Pooling")
    tiny.write_json(folder / "config_sentence_transformers.json", {"prompts": PROMPTS})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTREERAE_CACHE", str(tmp_path_factory.mktemp("cache")))
        return rae.load(folder)


@pytest.fixture(scope="module")
def words():
    return rae.load(STORED / "v2-sentence-encoder.safetensors")


@pytest.fixture(params=["semantic", "model", "pretrained", "words"])
def case(request, unseen):
    """A model, and five sentences that it reads, of which the last is blank."""
    trees = [*sorted(unseen, key=len)[:4], rae.Tree()]
    sentences = trees if request.param == "model" else [tree.text for tree in trees]
    return request.getfixturevalue(request.param), sentences


def test_one_sentence_gives_one_vector(case):
    encoder, sentences = case
    vector = encoder.encode(sentences[0])
    assert vector.shape == (encoder.get_sentence_embedding_dimension(),)
    assert vector.shape == (encoder.get_embedding_dimension(),)
    np.testing.assert_array_equal(vector, encoder.encode(sentences)[0])


def test_batches_change_no_result(case, monkeypatch):
    encoder, sentences = case
    monkeypatch.setattr(encode_options, "_SMALLEST_BATCH", 1)
    whole = encoder.encode(sentences)
    for given in (sentences, iter(sentences), {"text": sentences, "row": range(5)}):
        np.testing.assert_array_equal(encoder.encode(given, batch_size=2), whole)
    assert encoder.encode([], batch_size=2).shape == (0, whole.shape[1])


@pytest.mark.parametrize("size", [0, -1, 2.5, "32"])
def test_a_batch_size_that_makes_no_sense_is_refused(words, size):
    with pytest.raises(rae.UsageError, match="batch_size must be"):
        words.encode(["a"], batch_size=size)


def test_a_warning_counts_rows_across_batches(semantic, monkeypatch):
    monkeypatch.setattr(encode_options, "_SMALLEST_BATCH", 1)
    too_long = " ".join(map(str, range(7919, 7919 * 200, 7919)))
    with pytest.warns(rae.PytreeraeWarning, match=r"1 of 4 sentences are too long.* rows 3$"):
        semantic.encode(["Ada sang."] * 3 + [too_long], batch_size=2)


def test_normalising_scales_each_vector_and_leaves_zeros(case):
    encoder, sentences = case
    plain = encoder.encode(sentences)
    unit = encoder.encode(sentences, normalize_embeddings=True)
    np.testing.assert_allclose(np.linalg.norm(unit, axis=1), [1, 1, 1, 1, 0], atol=1e-6)
    np.testing.assert_allclose(unit * np.linalg.norm(plain, axis=1)[:, None], plain, atol=1e-5)


@pytest.mark.parametrize("name", ["semantic", "model"])
def test_normalising_keeps_the_text(name, request, unseen):
    encoder = request.getfixturevalue(name)
    trees = sorted(unseen, key=len)[:10]
    decoded = encoder.decode(encoder.encode(trees, normalize_embeddings=True))
    assert decoded == [tree.text for tree in trees]
    assert all(sentence.exact for sentence in decoded)


def test_progress_goes_to_standard_error_only_when_asked_for(words, monkeypatch, capfd):
    bar = progress._Bar
    at_once = {"delay": 0, "mininterval": 0}
    monkeypatch.setattr(progress, "_Bar", lambda **options: bar(**options | at_once))
    words.encode(["a map"] * 3, batch_size=32, show_progress_bar=False)
    assert capfd.readouterr() == ("", "")
    words.encode(["a map"] * 3, show_progress_bar=True)
    printed, shown = capfd.readouterr()
    assert not printed and "Encoding: 100%" in shown


def test_similarity_is_the_matrix_of_cosines(case):
    encoder, sentences = case
    vectors = encoder.encode(sentences)
    unit = encoder.encode(sentences, normalize_embeddings=True)
    expected = unit[:2] @ unit.T
    np.testing.assert_allclose(encoder.similarity(3 * vectors[:2], vectors), expected, atol=1e-5)
    one = encoder.similarity(vectors[0].tolist(), list(vectors))
    np.testing.assert_allclose(one, expected[:1], atol=1e-5)
    pairs = encoder.similarity_pairwise(vectors[:2], vectors[2:4])
    np.testing.assert_allclose(pairs, [expected[0, 2], expected[1, 3]], atol=1e-5)
    assert encoder.similarity(vectors, []).shape == (5, 0)


def test_similarity_explains_what_it_cannot_compare(semantic):
    vectors = semantic.encode(["Ada sang.", "A poet slept."])
    with pytest.raises(TypeError, match="encode them first"):
        semantic.similarity(["Ada sang."], vectors)
    with pytest.raises(rae.UsageError, match="same `part`"):
        semantic.similarity(vectors, semantic.encode("Ada sang.", part="meaning"))
    with pytest.raises(rae.UsageError, match="2 vectors on one side, and 1"):
        semantic.similarity_pairwise(vectors, vectors[0])
    with pytest.raises(rae.UsageError, match="NaN"):
        semantic.similarity(vectors, vectors * np.nan)


@pytest.mark.parametrize("column", [list, iter, np.array, pd.Series, pd.DataFrame])
def test_a_sentence_encoder_still_compares_texts_in_pairs(words, column):
    texts = ["the baker sang", "the map"]
    assert words.similarity(column(texts), column(texts)) == pytest.approx([1, 1])
    assert words.similarity(column([np.nan, np.nan]), column(texts)) == [0, 0]
    assert words.similarity([], []) == []


@pytest.mark.parametrize("name", ["semantic", "words"])
def test_a_model_without_prompts_reads_queries_and_documents_alike(name, request):
    encoder = request.getfixturevalue(name)
    for method in (encoder.encode_query, encoder.encode_document):
        np.testing.assert_array_equal(method("Ada sang.", threads=1), encoder.encode("Ada sang."))


def test_queries_and_documents_get_their_prompts_unless_another_is_given(pretrained):
    chosen = pickle.loads(pickle.dumps(pretrained.with_prompt("the ")))
    for vector, text in [
        (pretrained.encode_query("a cat"), "query: a cat"),
        (pretrained.encode_document("a cat"), "passage: a cat"),
        (pretrained.encode_document("a cat", prompt=""), "a cat"),
        (pretrained.encode_query("a cat", prompt_name="passage"), "passage: a cat"),
        (chosen.encode_query("a cat"), "the a cat"),
        (chosen.encode_document("a cat"), "the a cat"),
    ]:
        np.testing.assert_array_equal(vector, pretrained.encode(text))


def test_tensors_come_and_go_as_in_sentence_transformers(words):
    torch = pytest.importorskip("torch")
    texts = ["the baker sang", "the map"]
    expected = torch.from_numpy(words.encode(texts))
    assert torch.equal(words.encode(texts, convert_to_tensor=True), expected)
    assert torch.equal(words.encode(texts[1], convert_to_numpy=False), expected[1])
    rows = words.encode(texts, convert_to_numpy=False)
    assert isinstance(rows, list) and torch.equal(torch.stack(rows), expected)
    assert torch.topk(words.similarity(expected[1].bfloat16(), rows)[0], 1).indices == 1


def test_tensors_without_pytorch_get_a_remedy(words, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(rae.Error, match="tensors need PyTorch"):
        words.encode("the map", convert_to_numpy=False)
