"""Searching, clustering and bridging, from files to results."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pytreerae.api.bridge import Bridge
from pytreerae.api.saved import running
from pytreerae.api.tree_rae import TreeRAE
from pytreerae.arrays import Array, Floats
from pytreerae.errors import InputError
from pytreerae.formats import pages
from pytreerae.formats.npy import scan_rows
from pytreerae.formats.pictures import Pictures, open_pictures
from pytreerae.formats.table import scan_table
from pytreerae.jobs.inputs import TreeReader
from pytreerae.tasks.search.stored import Duplicate, Hits, Store
from pytreerae.tasks.semantic.topics import Topic
from pytreerae.text.decoded import Decoded

_PART_ROWS = 256
_MAPPED_SENTENCES = 5000


class StoredVectors:
    """A `.npy` file of a model's vectors."""

    def __init__(self, model: TreeRAE, path: str, threads: int | None) -> None:
        self._model, self._store, self._threads = model, model._store(path), threads

    def search(self, reader: TreeReader, queries: str, k: int) -> Iterator[Hits]:
        for part in reader.parts(queries):
            with running(self._model, threads=self._threads):
                found = self._model._nearest(self._model._read(part, None), self._store, k)
            yield from found

    def duplicates(self, threshold: float) -> Iterator[list[Duplicate]]:
        with running(self._model, threads=self._threads):
            yield from self._store.duplicates(threshold)

    def texts(self, rows: Sequence[int]) -> list[Decoded]:
        return self._model.decode(self._store.take(rows), threads=self._threads)


def topics_of_file(
    model: TreeRAE,
    reader: TreeReader,
    path: str,
    k: int,
    seed: int,
    shown: int,
    output: str | None,
    threads: int | None,
) -> list[tuple[Topic, list[str]]]:
    """Each with the text of its nearest members. `output` takes the map."""
    engine, trees = model._semantic("finding topics"), reader.whole([path])
    with running(model, threads=threads):
        topics = model._topics(meanings := engine.meanings(trees), k, seed)
    found = [(topic, [trees[row].text for row in topic.rows[:shown]]) for topic in topics]
    if output:
        stride = 1 + len(trees) // _MAPPED_SENTENCES
        places = _places([meanings[topic.rows[::stride]] for topic in topics])
        regions = [
            pages.Region(t.sentence, len(t.rows), texts, own)
            for (t, texts), own in zip(found, places, strict=True)
        ]
        pages.write_page(output, "Topics", pages.topic_map(regions))
    return found


def _places(clusters: list[Floats]) -> list[Array]:
    """From 0 to 1, in the plane in which the clusters' centres lie farthest apart."""
    if not clusters:
        return []
    points = np.concatenate(clusters)
    spread = np.array([own.mean(axis=0) for own in clusters]) if len(clusters) > 2 else points
    axes = np.linalg.svd(spread - spread.mean(axis=0), full_matrices=False)[2]
    places = points @ axes.take([0, 1], axis=0, mode="clip").T
    places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)
    return np.split(places, np.cumsum(list(map(len, clusters)))[:-1])


def train_bridge_on_table(
    model: TreeRAE, reader: TreeReader, path: str, outside: str, **options: Any
) -> Bridge:
    model._semantic("a bridge")
    count, texts, rows = Store(outside, ()).count, [], []
    table = scan_table(path, ["text"], (), reader.encoding, reader.skip_invalid, optional="row")
    is_numbered = False
    for place, (line, (text, *cell)) in enumerate(table):
        is_numbered |= bool(cell)
        number = cell[0].removesuffix(".0") if cell else str(place)
        if text and not (number.isdecimal() and len(number) < 20 and int(number) < count):
            raise InputError(
                path, line, f"{outside} has rows from 0 to {count - 1:,}, and no row {number!r}"
            )
        texts.append(text)
        rows.append(int(number) if text else 0)
    if not is_numbered and len(texts) != count:
        cause = f"there are {len(texts):,} texts, but {outside} has {count:,} rows"
        raise InputError(path, None, f"{cause}; pair them by a column 'row'")
    return Bridge.train(
        model, reader.parse(reader.share(texts), path), outside, reader.share(rows), **options
    )


def search_across(
    bridge: Bridge, reader: TreeReader, outside: str, queries: str, k: int, threads: int | None
) -> Iterator[tuple[str, Hits]]:
    store = bridge._store(outside)
    for part in reader.parts(queries):
        with running(bridge, threads=threads):
            found = bridge._nearest(part, store, k)
        yield from zip((tree.text for tree in part), found, strict=True)


def write_across(
    bridge: Bridge, outside: str, n: int, threads: int | None
) -> Iterator[list[Decoded]]:
    for part in scan_rows(outside, [bridge.size], _PART_ROWS):
        yield from bridge.write(part, n, threads=threads)


@contextlib.contextmanager
def _pictures_of(bridge: Bridge, outside: str, images: str) -> Iterator[Pictures]:
    with open_pictures(images) as pictures:
        if len(pictures.names) != (count := bridge._store(outside).count):
            cause = f"there are {len(pictures.names):,} pictures, but {outside} has {count:,} rows"
            raise InputError(images, None, cause)
        yield pictures


def search_gallery(
    bridge: Bridge, outside: str, images: str, found: Iterator[tuple[str, Hits]], output: str
) -> None:
    def pieces(pictures: Pictures) -> Iterator[str]:
        for query, hits in found:
            shown = (
                pages.Picture(pictures.thumbnail(row), f"{score:.2f} {pictures.names[row]}")
                for row, score in zip(*hits, strict=True)
            )
            yield from pages.figures(shown, query)

    with _pictures_of(bridge, outside, images) as pictures:
        pages.write_page(output, "Image search", pieces(pictures))


def caption_gallery(
    bridge: Bridge, outside: str, images: str, found: Iterator[list[Decoded]], output: str
) -> None:
    with _pictures_of(bridge, outside, images) as pictures:
        shown = (
            pages.Picture(pictures.thumbnail(row), " / ".join(own)) for row, own in enumerate(found)
        )
        pages.write_page(output, "Captions", pages.figures(shown))
