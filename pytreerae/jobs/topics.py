"""The topics of sentences or of stored vectors, and the page and the table that show them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from pytreerae.api.embedder import Embedder, space_of
from pytreerae.api.saved import running
from pytreerae.arrays import Floats, leading_directions
from pytreerae.errors import InputError, UsageError, argument
from pytreerae.formats.binary_tables import binary_table
from pytreerae.formats.columns import places_of
from pytreerae.formats.npy import scan_rows
from pytreerae.formats.source import is_stream, read_chunks
from pytreerae.formats.table_output import check_table_name, is_table_name, type_of, write_table
from pytreerae.formats.topics_page import ShownTopic, write_topics_page
from pytreerae.jobs.inputs import TreeReader
from pytreerae.tasks.search.space import Clustering, VectorSpace
from pytreerae.tasks.search.topic_map import map_of
from pytreerae.tasks.search.topics import Topic, check_topic_count, meaning_size_of

_PART_ROWS = 2048
_MOST_SHOWN_TEXTS = 200_000
_MOST_MAPPED_TOPICS = 200

_Records = list[dict[str, Any]]


@dataclass(frozen=True)
class FoundTopics:
    """The topics of an input.

    Attributes:
        topics: Largest first.
        texts: Each row's text.
        meanings: The vectors that were clustered.
        records: Each row's values, if the input is a table and they were kept.
    """

    topics: list[Topic]
    texts: list[str]
    meanings: Floats
    records: _Records

    def name_of(self, topic: Topic) -> str:
        """Its sentence, or if a stored vector left that blank, the nearest text that there is."""
        return str(topic.sentence) or next(filter(None, (self.texts[r] for r in topic.rows)), "")

    def nearest(self, topic: Topic, count: int) -> list[str]:
        """The texts of its most typical members."""
        return [self.texts[row] for row in topic.rows[:count]]


def topics_of_file(
    model: Embedder,
    reader: TreeReader,
    *,
    path: str,
    table: str | None,
    k: int,
    seed: int,
    members: int,
    outputs: Sequence[str],
    title: str | None,
    threads: int | None,
) -> FoundTopics:
    """Clusters an input, and writes what is asked for.

    Args:
        model: What encodes the sentences, or has encoded them, and names the topics.
        reader: How to read the sentences.
        path: Sentences, or a `.npy` file of their vectors.
        table: What those vectors were encoded from. Without it, their texts are decoded.
        k: The most topics.
        seed: Chooses where the clusters start.
        members: How many texts of each topic a page shows where scripts are off.
        outputs: Files to write: each a table of the rows' topics if it is named so, or else a page.
        title: The page's. By default it names the input.
        threads: How many to use.

    Raises:
        Error: A file cannot be read or written, or the vectors do not fit the model or the table.
    """
    check_topic_count(k)
    tables = list(filter(is_table_name, outputs))
    for output in tables:
        check_table_name(output)
    space = space_of(model)
    records: _Records = []
    kept_records = records if tables else None
    with running(model, threads=threads):
        if _holds_vectors(path):
            meanings, texts = _read_stored(space, reader, path, table, kept_records)
            clustering = Clustering(space.topics(meanings, texts, k, seed), texts, meanings)
        elif table is None:
            batches = reader.batches(path, space.encoder.reads_trees, kept_records)
            clustering = space.cluster(batches, k, seed)
        else:
            cause = f"{argument('table')} names what stored vectors were encoded from"
            raise UsageError(f"{cause}, but {path} holds none; to write a table, pass -o {table}")

    found = FoundTopics(clustering.topics, clustering.texts, clustering.vectors, records)
    for output in outputs:
        if output in tables:
            _write_rows(output, found)
        else:
            _write_page(output, found, title or _title_for(table or path), members)
    return found


def _holds_vectors(path: str) -> bool:
    if is_stream(path) or binary_table(path):
        return False
    return next(read_chunks(path), b"").startswith(np.lib.format.MAGIC_PREFIX)


def _read_stored(
    space: VectorSpace, reader: TreeReader, path: str, table: str | None, records: _Records | None
) -> tuple[Floats, list[str]]:
    """The vectors' meanings and texts. `records` takes the table's."""
    store = space.open_store(path)
    meaning_size = meaning_size_of(space.widths)
    texts = []
    if table is not None:
        texts = list(reader.texts(table, records))
        if len(texts) != store.count:
            counts = f"{len(texts):,} rows, but {path} has {store.count:,} vectors"
            raise InputError(table, None, f"it has {counts}; encode this table again")
    elif store.width <= meaning_size:
        remedy = f"name what they were encoded from by {argument('table')}"
        raise InputError(path, None, f"these vectors hold no text; {remedy}")

    meanings = np.empty((store.count, meaning_size), np.float32)
    first = 0
    for vectors in scan_rows(path, [store.width], _PART_ROWS):
        meanings[first : first + len(vectors)] = leading_directions(vectors, meaning_size)
        first += len(vectors)
        if table is None:
            texts += map(str, space.stored_texts(vectors))
    return meanings, texts


def _title_for(path: str) -> str:
    return "Topics" if is_stream(path) else f"Topics in {PurePath(path).name}"


def _write_page(output: str, found: FoundTopics, title: str, members: int) -> None:
    stride = max(1, math.ceil(sum(len(topic.rows) for topic in found.topics) / _MOST_SHOWN_TEXTS))
    shown = []
    for topic in found.topics:
        rows = topic.rows[::stride]
        texts = [found.texts[row] for row in rows]
        shown.append(ShownTopic(found.name_of(topic), len(topic.rows), rows, texts))
    mapped = shown[:_MOST_MAPPED_TOPICS]
    topic_map = map_of(found.meanings, [each.rows for each in mapped], [t.name for t in mapped])
    write_topics_page(output, title, shown, topic_map, members)


def _write_rows(output: str, found: FoundTopics) -> None:
    """Each row's number, its values, and its topic's number from 1, name and cosine."""
    records = found.records or [{"text": text} for text in found.texts]
    names = list(dict.fromkeys(name for record in records for name in record))
    columns: dict[str, type] = {_unused("row", names): int}
    columns |= {name: type_of(record.get(name) for record in records) for name in names}
    for name, kind in (("topic", int), ("topic_name", str), ("topic_cosine", float)):
        columns[_unused(name, names)] = kind

    verdicts: list[tuple[Any, ...]] = [(None, None, None)] * len(records)  # a blank has no topic
    for number, topic in enumerate(found.topics, 1):
        name = found.name_of(topic)
        for row, cosine in zip(topic.rows, topic.cosines, strict=True):
            verdicts[row] = (number, name, round(cosine, 4))

    def rows() -> Iterator[list[Any]]:
        for row, (record, verdict) in enumerate(zip(records, verdicts, strict=True)):
            yield [row, *map(record.get, names), *verdict]

    write_table(output, columns, rows())


def _unused(stem: str, names: Sequence[str]) -> str:
    """The stem, with a number if a column already goes by it."""
    name = stem
    number = 1
    while places_of(name, names):
        number += 1
        name = f"{stem}_{number}"
    return name
