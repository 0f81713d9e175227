"""Searching and clustering, from files to results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from pytreerae.api.embedder import Embedder, space_of
from pytreerae.api.saved import running
from pytreerae.arrays import Array, Floats
from pytreerae.formats import pages
from pytreerae.jobs.inputs import TreeReader
from pytreerae.tasks.search.nearest import Hits
from pytreerae.tasks.search.stored import Duplicate
from pytreerae.tasks.search.topics import Topic
from pytreerae.text.decoded import Decoded

_MAPPED_SENTENCES = 5000


class StoredVectors:
    """A `.npy` file of a model's vectors."""

    def __init__(self, model: Embedder, path: str, *, with_texts: bool, threads: int | None):
        """Refuses another model's vectors, and `with_texts`, a model whose vectors hold none."""
        self._model = model
        self._space = space_of(model)
        self._threads = threads
        with running(model, threads=threads):
            self._store = self._space.open_store(path)
        if with_texts:
            self.texts([])

    def search(self, reader: TreeReader, queries: str, k: int) -> Iterator[Hits]:
        """The hits of each query in a file."""
        for sentences in reader.batches(queries, self._space.encoder.reads_trees):
            with running(self._model, threads=self._threads):
                hits = self._space.search(sentences, self._store, k)
            yield from hits

    def duplicates(self, threshold: float, keep_opposites: bool) -> Iterator[list[Duplicate]]:
        """The near pairs, a few at a time."""
        with running(self._model, threads=self._threads):
            yield from self._space.duplicates(self._store, threshold, check=not keep_opposites)

    def texts(self, rows: Sequence[int]) -> list[Decoded]:
        """The exact text of each row, or a blank."""
        distinct = sorted(set(rows))
        with running(self._model, threads=self._threads):
            texts = self._space.stored_texts(self._store.take(distinct))
        by_row = dict(zip(distinct, texts, strict=True))
        return [by_row[row] for row in rows]


def topics_of_file(
    model: Embedder,
    reader: TreeReader,
    *,
    path: str,
    k: int,
    seed: int,
    members: int,
    output: str | None,
    threads: int | None,
) -> list[tuple[Topic, list[str]]]:
    """Each topic with the text of its nearest `members`. `output` takes a page with their map."""
    space = space_of(model)
    with running(model, threads=threads):
        batches = reader.batches(path, space.encoder.reads_trees)
        topics, texts, vectors = space.cluster(batches, k, seed)
    shown = [[texts[row] for row in topic.rows[:members]] for topic in topics]
    if output:
        stride = 1 + len(texts) // _MAPPED_SENTENCES
        places = _places([vectors[topic.rows[::stride]] for topic in topics])
        regions = [
            pages.Region(topic.sentence, len(topic.rows), nearest, points)
            for topic, nearest, points in zip(topics, shown, places, strict=True)
        ]
        pages.write_page(output, "Topics", pages.topic_map(regions))
    return list(zip(topics, shown, strict=True))


def _places(clusters: list[Floats]) -> list[Array]:
    """From 0 to 1, in the plane in which the clusters' centres lie farthest apart."""
    if not clusters:
        return []
    points = np.concatenate(clusters)
    centres = np.array([cluster.mean(axis=0) for cluster in clusters])
    spread = centres if len(clusters) > 2 else points  # two centres span no plane
    _, _, axes = np.linalg.svd(spread - spread.mean(axis=0), full_matrices=False)
    places = points @ axes.take([0, 1], axis=0, mode="clip").T
    places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)
    ends = np.cumsum([len(cluster) for cluster in clusters])
    return np.split(places, ends[:-1])
