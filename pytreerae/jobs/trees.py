"""Writing the trees of a file, as CoNLL-U or as drawings."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterator
from pathlib import Path

from pytreerae.api.tree_rae import TreeRAE
from pytreerae.errors import InputError, UsageError
from pytreerae.formats.conllu import format_tree, with_sentence_ids
from pytreerae.formats.output import open_output
from pytreerae.jobs.inputs import TreeReader
from pytreerae.models.tree_rae.coder import prepared
from pytreerae.text.corpus import Corpus, corpus_of
from pytreerae.text.drawing import Sketch, as_html, as_svg, as_text


def parse_file(reader: TreeReader, path: str, output: str, split: bool) -> None:
    """With `split`, the file is running text. Under MPI the ranks share the work."""
    parts = reader.split(path) if split else reader.parts(path)
    merged = reader.group.merged(map(format_tree, part) for part in parts)
    blocks = itertools.chain.from_iterable(merged)
    if not reader.group.leads:
        collections.deque(blocks, maxlen=0)
        return
    with open_output(output) as file:
        file.writelines(map(str.encode, with_sentence_ids(blocks)))


def draw_file(
    model: TreeRAE | None, reader: TreeReader, path: str, output: str, threads: int | None
) -> None:
    """The output's suffix chooses the format. With a model, each word shows what comes back."""
    suffix = Path(output).suffix.lower()
    if suffix in (".png", ".jpg", ".jpeg", ".pdf"):
        raise UsageError(f"{output}: a picture is written as .svg or .html, not as {suffix}")
    sketches = _sketches(reader.parts(path), model, threads)
    if suffix in (".html", ".htm"):
        pieces = as_html(sketches)
    elif suffix == ".svg":
        first_two = list(itertools.islice((sketch for sketch in sketches if sketch.words), 2))
        if len(first_two) != 1:
            raise InputError(path, None, "an SVG holds one sentence; write .html for more")
        pieces = map(as_svg, first_two)
    else:
        pieces = (f"{line}\n" for sketch in sketches for line in [*as_text(sketch), ""])
    with open_output(output) as file:
        file.writelines(piece.encode() for piece in pieces)


def _sketches(
    parts: Iterator[Corpus], model: TreeRAE | None, threads: int | None
) -> Iterator[Sketch]:
    if model is None:
        for tree in itertools.chain.from_iterable(parts):
            yield Sketch(tree.words, tree.heads, tree.relations)
        return
    joins_names = model.info()["settings"].get("join_names", False)
    for trees in parts:
        as_read = corpus_of(prepared(trees, joins_names))
        outputs = model.reconstruct(trees, copy=False, threads=threads)
        for tree, output in zip(as_read, outputs, strict=True):
            # A line that was too long for its vector has lost its last words.
            words_back = (output.tokens + [""] * len(tree))[: len(tree)]
            yield Sketch(tree.words, tree.heads, tree.relations, words_back)
