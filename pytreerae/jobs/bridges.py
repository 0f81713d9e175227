"""Training and using a bridge, from files to results and galleries."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from pytreerae.api.bridge import Bridge, bridge_engine_of
from pytreerae.api.saved import running
from pytreerae.api.tree_rae import TreeRAE, semantic_engine_of
from pytreerae.errors import InputError
from pytreerae.formats import pages
from pytreerae.formats.npy import scan_rows
from pytreerae.formats.pictures import Pictures, open_pictures
from pytreerae.formats.table import TableRow, scan_table
from pytreerae.jobs.inputs import TreeReader
from pytreerae.tasks.search.nearest import Hits
from pytreerae.tasks.search.stored import Store
from pytreerae.text.decoded import Decoded

_PART_ROWS = 256
_MOST_DIGITS = 19


def train_bridge_on_table(
    model: TreeRAE, reader: TreeReader, path: str, outside: str, **options: Any
) -> Bridge:
    """The table has the column `text`, and unless its rows go in order, `row`."""
    semantic_engine_of(model, "a bridge")  # before the table is parsed
    count = Store(outside, widths=()).count
    texts = []
    rows = []
    is_numbered = False
    table: Iterator[TableRow]
    if reader.as_lines:
        table = (TableRow(line, [text]) for line, text in enumerate(reader.texts(path), 1))
    else:
        table = scan_table(
            path,
            [reader.text_column or "text"],
            encoding=reader.encoding,
            skip_invalid=reader.skip_invalid,
            optional="row",
        )
    for place, (line, (text, *row_cell)) in enumerate(table):
        is_numbered |= bool(row_cell)
        number = row_cell[0].removesuffix(".0") if row_cell else str(place)
        is_row = number.isdecimal() and len(number) <= _MOST_DIGITS and int(number) < count
        if text and not is_row:
            cause = f"{outside} has rows from 0 to {count - 1:,}, and no row {number!r}"
            raise InputError(path, line, cause)
        texts.append(text)
        rows.append(int(number) if text else 0)
    if not is_numbered and len(texts) != count:
        cause = f"there are {len(texts):,} texts, but {outside} has {count:,} rows"
        raise InputError(path, None, f"{cause}; pair them by a column 'row'")
    trees = reader.parse(reader.share(texts), path)
    return Bridge.train(model, trees, outside, reader.share(rows), **options)


def train_bridge_on_text(model: TreeRAE, reader: TreeReader, path: str, **options: Any) -> Bridge:
    """`options` name the encoder that gives each sentence its outside vector."""
    semantic_engine_of(model, "a bridge")
    return Bridge.train(model, reader.trees(path), **options)


def search_across(
    bridge: Bridge, reader: TreeReader, *, outside: str, queries: str, k: int, threads: int | None
) -> Iterator[tuple[str, Hits]]:
    """Each query in a file, with its hits."""
    engine = bridge_engine_of(bridge)
    store = engine.open_store(outside)
    for sentences in reader.batches(queries, reads_trees=True):
        with running(bridge, threads=threads):
            hits = engine.search(sentences, store, k)
        yield from zip(sentences.texts, hits, strict=True)


def write_across(
    bridge: Bridge, *, outside: str, n: int, rounds: int | None, threads: int | None
) -> Iterator[list[Decoded]]:
    """The sentences of each vector in a file."""
    for vectors in scan_rows(outside, [bridge.size], _PART_ROWS):
        yield from bridge.write(vectors, n, rounds=rounds, threads=threads)


def search_gallery(
    bridge: Bridge, results: Iterator[tuple[str, Hits]], *, outside: str, images: str, output: str
) -> None:
    """Writes a page of each query's pictures."""

    def pieces(pictures: Pictures) -> Iterator[str]:
        for query, hits in results:
            shown = (
                pages.Picture(pictures.thumbnail(row), f"{score:.2f} {pictures.names[row]}")
                for row, score in zip(hits.rows, hits.scores, strict=True)
            )
            yield from pages.figures(shown, query)

    with _pictures_of(bridge, outside, images) as pictures:
        pages.write_page(output, "Image search", pieces(pictures))


def caption_gallery(
    bridge: Bridge, captions: Iterator[list[Decoded]], *, outside: str, images: str, output: str
) -> None:
    """Writes a page of each picture with its sentences."""
    with _pictures_of(bridge, outside, images) as pictures:
        shown = (
            pages.Picture(pictures.thumbnail(row), " / ".join(sentences))
            for row, sentences in enumerate(captions)
        )
        pages.write_page(output, "Captions", pages.figures(shown))


@contextlib.contextmanager
def _pictures_of(bridge: Bridge, outside: str, images: str) -> Iterator[Pictures]:
    with open_pictures(images) as pictures:
        count = bridge_engine_of(bridge).open_store(outside).count
        if len(pictures.names) != count:
            cause = f"there are {len(pictures.names):,} pictures, but {outside} has {count:,} rows"
            raise InputError(images, None, cause)
        yield pictures
