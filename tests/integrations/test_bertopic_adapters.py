"""Both adapters in BERTopic itself, with scikit-learn's PCA and k-means."""

import importlib

import numpy as np
import pandas as pd
import pytest
import tiny_encoders
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from support import skip_without_hub

import pytreerae as rae

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
CARDS = [
    "My card never arrived.",
    "My new card has not arrived yet.",
    "When will my card arrive?",
    "I am still waiting for my card.",
    "The card has not come in the post.",
]
WEATHER = [
    "Will it rain tomorrow?",
    "Is it going to rain today?",
    "Will there be rain this weekend?",
    "How much rain will fall tomorrow?",
]
DOCUMENTS = CARDS + WEATHER


@pytest.fixture(scope="module")
def adapters():
    pytest.importorskip("bertopic", reason="needs `pip install --no-deps bertopic`")
    return importlib.import_module("pytreerae.integrations.bertopic")


@pytest.fixture
def english(shared_folders):
    return rae.load("english")


def topic_model(**parts):
    from bertopic import BERTopic

    return BERTopic(umap_model=PCA(2), hdbscan_model=KMeans(2, random_state=0), **parts)


def names_of(representation, members):
    rows = [(text, topic) for topic, texts in members.items() for text in texts]
    documents = pd.DataFrame(rows, columns=["Document", "Topic"])
    keywords = {topic: [("word", 0.5)] for topic in members}
    found = representation.extract_topics(None, documents, None, keywords)
    return {topic: name for topic, ((name, _),) in found.items()}


def test_the_backend_makes_the_vectors_of_documents_and_of_search_terms(adapters, english):
    topics = topic_model(embedding_model=adapters.PytreeraeBackend(english, part="meaning"))
    assert topics.fit_transform(DOCUMENTS)[0] == [0] * 5 + [1] * 4
    centre = english.encode(CARDS, part="meaning").mean(axis=0)
    np.testing.assert_allclose(topics.topic_embeddings_[0], centre, atol=1e-6)
    assert topics.find_topics("rain", top_n=1)[0] == [1]


def test_topics_of_another_encoder_get_sentences(adapters, english):
    skip_without_hub()
    vectors = rae.load(MINILM).encode(DOCUMENTS)
    representation = adapters.SentenceRepresentation(english)
    topics = topic_model(representation_model=representation).fit(DOCUMENTS, vectors)
    for name, members in zip(topics.get_topic_info().Name, (CARDS, WEATHER), strict=True):
        assert name.partition("_")[2] == english.topics(members, k=1)[0].sentence


def test_a_name_is_written_for_the_centre(adapters, semantic):
    members = [f"The baker {verb}." for verb in ("slept", "sang", "laughed", "arrived")]
    (topic,) = semantic.topics(members, k=1)
    assert topic.sentence.method == "fluent"
    assert names_of(adapters.SentenceRepresentation(semantic), {0: members}) == {0: topic.sentence}


@pytest.fixture
def by_member(adapters, tmp_path):
    """A representation that cannot write, and so is quick."""
    tiny_encoders.save_encoder(tmp_path / "tiny")
    return adapters.SentenceRepresentation(tmp_path / "tiny")


@pytest.mark.filterwarnings("ignore:.*longer than the model's")
def test_outliers_blank_topics_and_long_members_get_short_names(by_member):
    members = {-1: ["a cat"], 0: ["", " "], 1: ["the\ncat " * 50], 2: ["猫" * 200] * 999}
    names = names_of(by_member, members)
    assert list(names) == [-1, 0, 1, 2]
    assert (names[-1], names[0]) == ("Outliers", "")
    assert names[1] == "the cat " * 14 + "the cat…"
    assert names[2] == "猫" * 119 + "…"


@pytest.mark.parametrize("serialization", ["pickle", "safetensors"])
def test_names_survive_updating_and_saving(adapters, by_member, serialization, tmp_path):
    backend = adapters.PytreeraeBackend(by_member.model)
    topics = topic_model(embedding_model=backend).fit(DOCUMENTS)
    topics.update_topics(DOCUMENTS, representation_model={"Sentence": by_member})
    path = str(tmp_path / "saved")
    topics.save(path, serialization=serialization)
    loaded = type(topics).load(path, embedding_model=backend)
    for topic, (name,) in enumerate(loaded.get_topic_info().Sentence):
        assert topics.topics_[DOCUMENTS.index(name)] == topic
