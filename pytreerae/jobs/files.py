"""Trees and their vectors from file to file, a part at a time."""

import collections
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pytreerae.api.saved import running
from pytreerae.api.tree_rae import TOO_LONG, TreeRAE
from pytreerae.arrays import Array, Floats, in_lists
from pytreerae.errors import InputError, UsageError
from pytreerae.formats.conllu import format_tree
from pytreerae.formats.npy import scan_rows, write_rows
from pytreerae.formats.output import open_output
from pytreerae.formats.source import is_stream
from pytreerae.jobs.inputs import TreeReader
from pytreerae.models.tree_rae.coder import prepared
from pytreerae.text.corpus import Corpus, corpus_of
from pytreerae.text.counted_warnings import CountedWarning
from pytreerae.text.decoded import Decoded
from pytreerae.text.drawing import Sketch, as_html, as_svg, as_text
from pytreerae.text.tree import Tree

_PART_ROWS = 1024
_WRITTEN = CountedWarning(
    "{count} of {total} vectors hold no exact sentence, so one was written from the meaning; "
    "among them, counting from 1, are {examples}"
)


def encode_file(
    model: TreeRAE, reader: TreeReader, path: str, output: str, part: str, threads: int | None
) -> None:
    width, name = model._width_of(part), path.replace("{", "{{").replace("}", "}}")
    too_long = CountedWarning(str(InputError(name, None, TOO_LONG)))

    def encoded() -> Iterator[Array]:
        """A last column tells which were cut."""
        for trees in reader.parts(path):
            with running(model, threads=threads):
                rows = np.column_stack(model._engine.encode(model._read(trees, threads), width))
            yield rows

    def parts() -> Iterator[Floats]:
        first = 1
        for rows in map(np.asarray, reader.group.merged(encoded())):
            cut = first + np.flatnonzero(rows[:, -1])
            too_long.note(len(cut), len(rows), cut.tolist())
            first += len(rows)
            yield np.ascontiguousarray(rows[:, :-1])

    if reader.group.leads:
        write_rows(output, parts(), width)
    else:
        collections.deque(parts(), maxlen=0)


def parse_file(reader: TreeReader, path: str, output: str, split: bool) -> None:
    parts = reader.split(path) if split else reader.parts(path)
    texts = itertools.chain.from_iterable(reader.group.merged(map(format_tree, p) for p in parts))
    if not reader.group.leads:
        collections.deque(texts, maxlen=0)
        return
    with open_output(output) as file:
        file.writelines(map(str.encode, texts))


def decode_file(
    model: TreeRAE,
    reader: TreeReader,
    path: str,
    trees_path: str | None,
    n: int,
    method: str,
    threads: int | None,
) -> Iterator[list[list[Decoded]]]:
    def parts() -> Iterator[tuple[Any, Any]]:
        matrices = scan_rows(path, model._engine.widths, _PART_ROWS)
        if trees_path is None:
            yield from zip(matrices, itertools.repeat(None))
            return
        shapes, rows, count = in_lists(reader.trees(trees_path), _PART_ROWS), 0, 0
        for vectors, trees in itertools.zip_longest(matrices, shapes, fillvalue=()):
            rows, count = rows + len(vectors), count + len(trees)
            if rows == count:
                yield vectors, trees
        if rows != count:
            raise UsageError(f"{path} has {rows:,} vectors, but {trees_path} has {count:,} trees")

    # Decoding takes far longer than reading, so files are read through for mistakes first.
    if not any(map(is_stream, filter(None, (path, trees_path)))):
        collections.deque(parts(), maxlen=0)
    first = 1
    for vectors, trees in parts():
        found = model.decode(vectors, trees, n=n, method=method, threads=threads)
        rows = [row for row, own in enumerate(found, first) if own[0].method == "fluent"]
        _WRITTEN.note(len(rows) * (method == "auto"), len(found), rows)
        first += len(found)
        yield found


def interpolate_texts(
    model: TreeRAE, reader: TreeReader, ends: list[str], **options: Any
) -> list[Decoded]:
    a, b = reader.parse(ends, "the sentences")
    return model.interpolate(a, b, **options)


def draw_file(
    model: TreeRAE | None, reader: TreeReader, path: str, output: str, threads: int | None
) -> None:
    """The output's suffix chooses the format."""
    suffix = Path(output).suffix.lower()
    sketches = (s for part in reader.parts(path) for s in _sketches(part, model, threads))
    if suffix in (".png", ".jpg", ".jpeg", ".pdf"):
        raise UsageError(f"{output}: a picture is written as .svg or .html, not as {suffix}")
    if suffix in (".html", ".htm"):
        pieces = as_html(sketches)
    elif suffix == ".svg":
        first = list(itertools.islice((sketch for sketch in sketches if sketch.words), 2))
        if len(first) != 1:
            raise InputError(path, None, "an SVG holds one sentence; write .html for more")
        pieces = map(as_svg, first)
    else:
        pieces = (f"{line}\n" for sketch in sketches for line in [*as_text(sketch), ""])
    with open_output(output) as file:
        file.writelines(piece.encode() for piece in pieces)


def _sketches(trees: Corpus, model: TreeRAE | None, threads: int | None) -> Iterator[Sketch]:
    if model is None:
        return (Sketch(tree.words, tree.heads, tree.relations) for tree in trees)
    seen = corpus_of(prepared(trees, model._file.settings["config"].get("join_names", False)))
    pairs = zip(seen, model.reconstruct(trees, copy=False, threads=threads), strict=True)
    return (
        Sketch(tree.words, tree.heads, tree.relations, _filled(back, tree)) for tree, back in pairs
    )


def _filled(back: Decoded, tree: Tree) -> list[str]:
    """A word for each of the tree's, though a line that was too long lost its end."""
    return (back.tokens + [""] * len(tree))[: len(tree)]
