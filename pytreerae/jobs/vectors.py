"""Sentences to vectors and back, from file to file, a part at a time."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterator

import numpy as np

from pytreerae.api.embedder import Embedder, space_of
from pytreerae.api.saved import running
from pytreerae.api.tree_rae import TreeRAE, engine_of
from pytreerae.arrays import Array, Floats, in_lists
from pytreerae.errors import InputError, UsageError
from pytreerae.formats.npy import describe_widths, scan_rows, write_rows
from pytreerae.formats.source import is_stream
from pytreerae.jobs.inputs import TreeReader
from pytreerae.tasks.parse.reading import read_trees
from pytreerae.tasks.search.space import TOO_LONG
from pytreerae.text.corpus import Corpus
from pytreerae.text.counted_warnings import CountedWarning
from pytreerae.text.decoded import Decoded

_PART_ROWS = 1024
_WRITTEN = CountedWarning(
    "{count} of {total} vectors hold no exact sentence, so one was written from the meaning; "
    "among them, counting from 0, are rows {examples}"
)


def encode_file(
    model: Embedder, reader: TreeReader, *, path: str, output: str, part: str, threads: int | None
) -> None:
    """Writes a vector for each sentence. Under MPI the ranks share the work, and one writes."""
    space = space_of(model)
    width = space.width_of(part)
    escaped_path = path.replace("{", "{{").replace("}", "}}")
    too_long = CountedWarning(str(InputError(escaped_path, None, TOO_LONG)))

    def shares() -> Iterator[Array]:
        """This rank's vectors, with a last column that marks those that are cut."""
        for sentences in reader.batches(path, space.encoder.reads_trees):
            with running(model, threads=threads):
                vectors, is_cut = space.encode(sentences, width)
            yield np.column_stack([vectors, is_cut])

    def merged() -> Iterator[Floats]:
        first_row = 0
        for rows in map(np.asarray, reader.group.merged(shares())):
            cut_rows = first_row + np.flatnonzero(rows[:, -1])
            too_long.note(len(cut_rows), len(rows), cut_rows.tolist())
            first_row += len(rows)
            yield np.ascontiguousarray(rows[:, :-1])

    if reader.group.leads:
        write_rows(output, merged(), width)
    else:
        collections.deque(merged(), maxlen=0)


def decode_file(
    model: TreeRAE,
    reader: TreeReader,
    *,
    path: str,
    trees_path: str | None,
    n: int,
    method: str,
    rounds: int | None,
    threads: int | None,
) -> Iterator[list[list[Decoded]]]:
    """For each part of a file of vectors, the sentences of each vector."""
    engine = engine_of(model).with_rounds(rounds)

    def scanned() -> Iterator[Array]:
        for vectors in scan_rows(path, (), _PART_ROWS):
            check_decodable(model, path, vectors.shape[1])
            yield vectors

    def parts() -> Iterator[tuple[Array, Corpus | None]]:
        matrices = scanned()
        if trees_path is None:
            return zip(matrices, itertools.repeat(None))
        return _with_trees(matrices, reader, path=path, trees_path=trees_path)

    # Decoding takes far longer than reading, so files are read through for mistakes first.
    if not is_stream(path) and not (trees_path and is_stream(trees_path)):
        collections.deque(parts(), maxlen=0)
    first_row = 0
    for vectors, trees in parts():
        with running(model, threads=threads):
            lists = engine.decode(vectors, trees=trees, method=method, n=n, first_row=first_row)
        if method == "auto":
            numbered = enumerate(lists, first_row)
            written = [row for row, sentences in numbered if sentences[0].method == "fluent"]
            _WRITTEN.note(len(written), len(lists), written)
        first_row += len(lists)
        yield lists


def check_decodable(model: TreeRAE, path: str, width: int) -> None:
    """Raises InputError if the file's vectors have a width that the model does not know."""
    engine = engine_of(model)
    widths = list(engine.widths.values())
    if width in widths:
        return
    cause = f"the model needs {describe_widths(widths)}, not of {width}{engine.width_remedy}"
    raise InputError(path, None, cause)


def _with_trees(
    matrices: Iterator[Array], reader: TreeReader, *, path: str, trees_path: str
) -> Iterator[tuple[Array, Corpus]]:
    vector_count = 0
    tree_count = 0
    tree_lists = in_lists(reader.trees(trees_path), _PART_ROWS)
    for vectors, trees in itertools.zip_longest(matrices, tree_lists, fillvalue=()):
        vector_count += len(vectors)
        tree_count += len(trees)
        if vector_count == tree_count:
            yield np.asarray(vectors), read_trees(trees, parser=None)
    if vector_count != tree_count:
        raise UsageError(
            f"{path} has {vector_count:,} vectors, but {trees_path} has {tree_count:,} trees"
        )


def interpolate_texts(
    model: TreeRAE, reader: TreeReader, *, ends: list[str], steps: int, threads: int | None
) -> list[Decoded]:
    """The sentences between two texts, which the reader's parser reads."""
    start, end = reader.parse(ends, "the sentences")
    return model.interpolate(start, end, steps, threads=threads)
