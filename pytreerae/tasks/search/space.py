"""What can be done with any encoder's vectors: search them, pair them and cluster them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Floats, Mask, directions
from pytreerae.errors import UsageError, argument
from pytreerae.models.protocols import Encoder, size_of
from pytreerae.tasks.search.groups import groups_of
from pytreerae.tasks.search.nearest import Hits
from pytreerae.tasks.search.stored import Duplicate, Store, Stored
from pytreerae.tasks.search.topics import Cluster, Topic, clusters_of
from pytreerae.text.decoded import Decoded
from pytreerae.text.sentences import Sentences
from pytreerae.text.tree import tree_of_text

TOO_LONG = (
    "{count} of {total} sentences are too long for the vector, which holds their meaning but not "
    "all of their text; among them, counting from 0, are rows {examples}"
)


class Encoding(NamedTuple):
    """Vectors, and whether each sentence was too long to come back whole from its own."""

    vectors: Floats
    is_cut: Mask


class Clustering(NamedTuple):
    """The topics of some sentences, with every sentence's text and the vector that placed it."""

    topics: list[Topic]
    texts: list[str]
    vectors: Floats


class VectorSpace:
    """The vectors of one encoder. The caller sets the threads.

    This class serves an encoder whose vectors hold no text. A subclass that knows more of its
    vectors overrides the methods from `encode` to `_write_names`.
    """

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.size = size_of(encoder.parts)

    @property
    def widths(self) -> Mapping[str, int]:
        """The lengths of the vectors that it gives and takes, by the name that `part` has."""
        return {"all": self.size}

    @property
    def precise(self) -> VectorSpace:
        """The same space, with a teacher to compute the dense part."""
        raise needs_teacher()

    def encode(self, sentences: Sentences, width: int) -> Encoding:
        """Vectors of one of the `widths`."""
        return Encoding(self.encoder.encode(sentences), np.zeros(len(sentences), bool))

    def meanings(self, sentences: Sentences) -> Floats:
        """What decides the sentences' cosines, at unit length."""
        return directions(self.encoder.encode(sentences))

    def stored_texts(self, vectors: Array) -> list[Decoded]:
        """The very sentence of each vector, or a blank where it does not hold that."""
        raise UsageError(f"this model's vectors hold no text, so drop {argument('decode', True)}")

    def duplicates(self, store: Store, threshold: float, check: bool) -> Iterator[list[Duplicate]]:
        """The near pairs, a few at a time. With `check`, without those known to be opposites."""
        return store.near_pairs(threshold)

    def _check_stored(self, store: Store) -> None:
        """Raises if the vectors cannot be this encoder's."""

    def _write_names(self, clusters: list[Cluster], texts: list[str]) -> list[list[Decoded]]:
        """At most one sentence for each cluster, whose rows are those of the texts."""
        return [[] for _ in clusters]

    def width_of(self, part: str) -> int:
        """The length of the vectors that `part` asks for."""
        if part not in self.widths:
            choices = ", ".join(self.widths)
            raise UsageError(f"this model's vectors have no part {part!r}; choose from {choices}")
        return self.widths[part]

    def open_store(self, vectors: Stored, *, all_pairs: bool = False) -> Store:
        """Stored vectors, checked to be this encoder's as far as they show."""
        store = Store(vectors, list(self.widths.values()), all_pairs=all_pairs)
        self._check_stored(store)
        return store

    def search(self, queries: Sentences, store: Store, k: int) -> list[Hits]:
        """The `k` nearest rows for each query."""
        return store.nearest(directions(self.encode(queries, store.width).vectors), k)

    def groups(self, store: Store, threshold: float, check: bool) -> list[list[int]]:
        """The rows that near pairs connect. With `check`, no group holds known opposites."""
        can_check = check and "meaning" in self.widths  # as only a semantic model's vectors have
        return groups_of(store, threshold, self.stored_texts if can_check else None)

    def cluster(self, batches: Iterable[Sentences], k: int, seed: int) -> Clustering:
        """Up to `k` topics, largest first."""
        texts: list[str] = []
        parts = []
        for batch in batches:
            texts += batch.texts
            parts.append(self.meanings(batch))
        vectors = np.concatenate(parts) if parts else np.zeros((0, self.size), np.float32)
        return Clustering(self.topics(vectors, texts, k, seed), texts, vectors)

    def topics(self, meanings: Floats, texts: list[str], k: int, seed: int) -> list[Topic]:
        """Up to `k`, largest first, of texts whose meanings have unit length or are zeros."""
        return self.named(clusters_of(meanings, k, seed), texts)

    def named(self, clusters: list[Cluster], texts: list[str]) -> list[Topic]:
        """A topic for each cluster, whose rows are those of the texts."""
        if not clusters:
            return []

        written = self._write_names(clusters, texts)
        return [
            Topic(
                sentence=names[0] if names else _nearest_member(cluster, texts),
                rows=cluster.rows.tolist(),
                cosines=cluster.cosines.tolist(),
            )
            for cluster, names in zip(clusters, written, strict=True)
        ]


def needs_teacher() -> UsageError:
    """The error for precise vectors of a model that has no teacher."""
    cause = "this model had no teacher, and has only one kind of vector"
    return UsageError(f"{cause}; drop {argument('precise', True)}")


def _nearest_member(cluster: Cluster, texts: list[str]) -> Decoded:
    distance = float(np.sqrt(2 - 2 * cluster.cosines[0]))
    return Decoded(tree_of_text(texts[cluster.rows[0]]), distance, "member")
