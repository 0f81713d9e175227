"""Searching, from files to results."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Iterator, Sequence

from pytreerae.api.embedder import Embedder, space_of
from pytreerae.api.saved import running
from pytreerae.errors import InputError
from pytreerae.formats.sentence_files import SentenceFile
from pytreerae.formats.source import is_stream
from pytreerae.jobs.inputs import TreeReader
from pytreerae.jobs.stored_records import StoredRecords
from pytreerae.tasks.search.nearest import Hits
from pytreerae.tasks.search.stored import Duplicate
from pytreerae.text.decoded import Decoded


class StoredVectors:
    """A `.npy` file of a model's vectors."""

    def __init__(
        self,
        model: Embedder,
        path: str,
        *,
        with_texts: bool,
        threads: int | None,
        all_pairs: bool = False,
    ) -> None:
        """Refuses another model's vectors, and `with_texts`, a model whose vectors hold none."""
        self._model = model
        self._path = path
        self._space = space_of(model)
        self._threads = threads
        with running(model, threads=threads):
            self._store = self._space.open_store(path, all_pairs=all_pairs)
        if with_texts:
            self.texts([])

    def search(self, reader: TreeReader, queries: str, k: int) -> Iterator[Hits]:
        """The hits of each query in a file."""
        for sentences in reader.batches(queries, self._space.encoder.reads_trees):
            with running(self._model, threads=self._threads):
                hits = self._space.search(sentences, self._store, k)
            yield from hits

    def records(self, reader: TreeReader, table: str) -> StoredRecords:
        """The rows of the table that was encoded. Raises InputError if they are not as many."""
        records = StoredRecords(dataclasses.replace(reader, as_lines=False).records(table))
        if len(records) != self._store.count:
            counts = f"{len(records):,} rows, but {self._path} has {self._store.count:,} vectors"
            raise InputError(table, None, f"it has {counts}; encode this table again")
        return records

    def duplicates(self, threshold: float, keep_opposites: bool) -> Iterator[list[Duplicate]]:
        """The near pairs, a few at a time."""
        with running(self._model, threads=self._threads):
            yield from self._space.duplicates(self._store, threshold, check=not keep_opposites)

    def groups(self, threshold: float, keep_opposites: bool) -> list[list[int]]:
        """The rows of each group that near pairs connect."""
        with running(self._model, threads=self._threads):
            return self._space.groups(self._store, threshold, check=not keep_opposites)

    def texts(self, rows: Sequence[int]) -> list[Decoded]:
        """The exact text of each row, or a blank."""
        distinct = sorted(set(rows))
        with running(self._model, threads=self._threads):
            texts = self._space.stored_texts(self._store.take(distinct))
        by_row = dict(zip(distinct, texts, strict=True))
        return [by_row[row] for row in rows]


def reader_beside_table(reader: TreeReader, queries: str) -> TreeReader:
    """For queries, when a column of text is named for a table. They may be plain lines."""
    if reader.text_column is None:
        return reader
    if not is_stream(queries):
        file = SentenceFile(queries, encoding=reader.encoding, skip_invalid=reader.skip_invalid)
        if file.is_table:
            return reader
    plain_reader = copy.copy(reader)  # which keeps the model's parser
    plain_reader.text_column = None
    return plain_reader
