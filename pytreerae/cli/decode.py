from __future__ import annotations

import collections
import functools
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import click

import pytreerae as rae
from pytreerae.cli import options, printing

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader
    from pytreerae.arrays import Array


_PART_ROWS = 1024


@click.command("decode")
@options.model_argument
@click.argument("vectors_path", metavar="VECTORS.npy")
@click.option(
    "--trees",
    "trees_path",
    metavar="CONLLU",
    help="A tree for each vector; its words are never read.",
)
@options.tokens_option
@options.json_option
@options.threads_option
@options.reader_options
def command(
    model_path: str,
    vectors_path: str,
    trees_path: str | None,
    tokens: bool,
    as_json: bool,
    threads: int | None,
    reader: TreeReader,
) -> None:
    """Print the sentence of each vector. Without --trees, the tree is decoded too.

    \b
    Example:
      pytreerae decode m.safetensors test.npy
    """
    from pytreerae.formats.source import is_stream

    model = options.load_as(model_path, rae.TreeRAE)
    parts = functools.partial(_parts, vectors_path, trees_path, model.hidden, reader)
    # Decoding takes far longer than reading, so files are read through for mistakes first.
    if not any(map(is_stream, filter(None, (vectors_path, trees_path)))):
        collections.deque(parts(), maxlen=0)
    for vectors, trees in parts():
        printing.print_sentences(model.decode(vectors, trees, threads=threads), tokens, as_json)


def _parts(
    vectors_path: str, trees_path: str | None, width: int, reader: TreeReader
) -> Iterator[tuple[Array, list[rae.Tree] | None]]:
    from pytreerae.arrays import in_lists
    from pytreerae.formats.npy import scan_rows

    matrices = scan_rows(vectors_path, width, _PART_ROWS)
    if trees_path is None:
        yield from ((vectors, None) for vectors in matrices)
        return
    vector_count = tree_count = 0
    for vectors, trees in itertools.zip_longest(
        matrices, in_lists(reader.trees(trees_path), _PART_ROWS), fillvalue=()
    ):
        vector_count += len(vectors)
        tree_count += len(trees)
        if vector_count == tree_count:
            yield cast("Array", vectors), list(trees)
    if vector_count != tree_count:
        raise rae.UsageError(
            f"{vectors_path} has {vector_count:,} vectors, "
            f"but {trees_path} has {tree_count:,} trees"
        )
