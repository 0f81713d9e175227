"""The adapter in LangChain's own vector store."""

import asyncio
import importlib

import numpy as np
import pytest
import tiny_encoders as tiny
from support import STORED

import pytreerae as rae

LINES = ["The baker sold a map.", "A poet slept.", "Order A7X-99231 is late 😡"]


@pytest.fixture(scope="module")
def adapter():
    pytest.importorskip("langchain_core")
    return importlib.import_module("pytreerae.integrations.langchain").PytreeraeEmbeddings


def test_a_store_adds_deletes_and_searches_and_its_vectors_hold_the_text(adapter, semantic):
    from langchain_core.vectorstores import InMemoryVectorStore

    embeddings = adapter(semantic)
    store = InMemoryVectorStore.from_texts(LINES, embeddings, ids=["baker", "poet", "order"])
    assert store.as_retriever().invoke("The poet slept")[0].id == "poet"
    store.delete(["poet"])
    assert {hit.id for hit in store.similarity_search("The poet slept")} == {"baker", "order"}
    assert embeddings.model.decode(store.store["order"]["vector"]) == [LINES[2]]


def test_results_are_plain_lists_of_floats_also_from_the_asynchronous_methods(adapter):
    embeddings = adapter(STORED / "v2-sentence-encoder.safetensors")
    vectors = embeddings.embed_documents(LINES)
    assert (type(vectors), type(vectors[0]), type(vectors[0][0])) == (list, list, float)
    assert embeddings.embed_query(LINES[1]) == vectors[1]
    assert asyncio.run(embeddings.aembed_documents(LINES)) == vectors
    assert asyncio.run(embeddings.aembed_query(LINES[1])) == vectors[1]
    assert embeddings.embed_documents([]) == []


def test_queries_and_documents_get_their_prompts_and_options(adapter, tmp_path):
    folder = tmp_path / "tiny"
    tiny.save_encoder(folder)
    prompts = {"query": "query: ", "document": "passage: "}
    tiny.write_json(folder / "config_sentence_transformers.json", {"prompts": prompts})
    model = rae.load(folder)
    for embeddings, texts in [
        (adapter(model), ["query: cat", "passage: cat"]),
        (adapter(model, prompt="a "), ["a cat", "a cat"]),
        (adapter(model, prompt="a ", query_options={"prompt": "the "}), ["the cat", "a cat"]),
    ]:
        found = [embeddings.embed_query("cat"), *embeddings.embed_documents(["cat"])]
        np.testing.assert_array_equal(found, model.encode(texts))


def test_a_model_that_encodes_nothing_is_refused(adapter):
    path = STORED / "v2-classifier.safetensors"
    with pytest.raises(rae.InputError, match="a sentence classifier, not a model that encodes"):
        adapter(path)
    with pytest.raises(TypeError, match="not Classifier"):
        adapter(rae.load(path))
