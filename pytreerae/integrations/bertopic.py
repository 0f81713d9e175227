"""Sentence vectors and topic names for BERTopic."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from bertopic.backend import BaseEmbedder
from bertopic.representation import BaseRepresentation

from pytreerae.api.embedder import Embedder, space_of
from pytreerae.api.saved import running
from pytreerae.api.text_encoder import TextEncoder
from pytreerae.arrays import Floats
from pytreerae.formats.source import PathLike
from pytreerae.integrations.opening import opened
from pytreerae.tasks.search.topics import Cluster, clusters_of

_Terms = list[tuple[str, float]]  # how BERTopic describes a topic: terms, with their weights

_OUTLIERS = -1  # the topic of the documents that fit none
_READ_DOCUMENTS = 200  # of a topic, which are enough to find its centre
_LONGEST_NAME = 120  # characters; a member that names its topic may be a whole article


class PytreeraeBackend(BaseEmbedder):  # type: ignore[misc]
    """An `embedding_model` for BERTopic.

    Args:
        model: A model that encodes, or what `load` opens one from.
        **options: Keywords for `encode`, such as `precise` and `threads`.

    Raises:
        InputError: The model cannot be opened, or encodes nothing.
    """

    def __init__(self, model: TextEncoder | PathLike = "english", **options: Any) -> None:
        super().__init__(embedding_model=opened(model, TextEncoder))
        self._options = options

    def embed(self, documents: list[str], verbose: bool = False) -> Floats:
        """Gives each document or word its vector. With `verbose`, it shows its progress."""
        options = {"show_progress_bar": verbose, **self._options}
        return np.asarray(self.embedding_model.encode(documents, **options))


class SentenceRepresentation(BaseRepresentation):  # type: ignore[misc]
    """A `representation_model` for BERTopic, which names each topic as `TreeRAE.topics` does.

    It encodes some of each topic's documents itself, so any vectors may have made the topics.

    Args:
        model: A semantic model, or what `load` opens one from. A pretrained encoder names each
            topic by its nearest member.
        threads: How many to use; by default, every core.

    Raises:
        InputError: The model cannot be opened, or makes no vectors to cluster.
    """

    def __init__(self, model: Embedder | PathLike = "english", threads: int | None = None) -> None:
        self.model = opened(model, Embedder)
        self.threads = threads

    def extract_topics(
        self, topic_model: Any, documents: Any, c_tf_idf: Any, topics: Mapping[int, _Terms]
    ) -> dict[int, _Terms]:
        """Names the topics. BERTopic calls this.

        Args:
            topic_model: Unused.
            documents: A DataFrame with the columns "Document" and "Topic".
            c_tf_idf: Unused.
            topics: The keywords of each.

        Returns:
            For each topic one term, which is its name. The outliers share no meaning, so theirs is
            "Outliers". A topic of blank documents has a blank.
        """
        members = documents.groupby("Topic")["Document"].agg(list)
        with running(self.model, threads=self.threads):
            names = self._names(members.drop(_OUTLIERS, errors="ignore").to_dict())
        names[_OUTLIERS] = "Outliers"
        return {topic: [(names.get(topic, ""), 1.0)] for topic in topics}

    def _names(self, members: Mapping[int, list[str]]) -> dict[int, str]:
        """Where two topics would have one name, the larger gets it."""
        space = space_of(self.model)
        part = "meaning" if "meaning" in space.widths else "all"
        texts: list[str] = []
        clusters: dict[int, Cluster] = {}
        for topic in sorted(members, key=lambda topic: -len(members[topic])):
            sample = _spread_sample(members[topic])
            meanings = self.model.encode(
                sample, part=part, normalize_embeddings=True, threads=self.threads
            )
            for cluster in clusters_of(meanings, k=1, seed=0):  # there is none if all are blank
                clusters[topic] = cluster._replace(rows=len(texts) + cluster.rows)
            texts += sample
        named = space.named(list(clusters.values()), texts)
        return {
            topic: _shortened(found.sentence) for topic, found in zip(clusters, named, strict=True)
        }


def _spread_sample(texts: list[str]) -> list[str]:
    count = min(len(texts), _READ_DOCUMENTS)
    return [texts[place * len(texts) // count] for place in range(count)]


def _shortened(name: str) -> str:
    """On one line. Text without spaces is cut within a word."""
    line = " ".join(name.split())
    return line if len(line) <= _LONGEST_NAME else textwrap.wrap(line, _LONGEST_NAME - 1)[0] + "…"
