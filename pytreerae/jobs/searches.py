"""Searching, from files to results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pytreerae.api.embedder import Embedder, space_of
from pytreerae.api.saved import running
from pytreerae.jobs.inputs import TreeReader
from pytreerae.tasks.search.nearest import Hits
from pytreerae.tasks.search.stored import Duplicate
from pytreerae.text.decoded import Decoded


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
