from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

import click

import pytreerae as rae
from pytreerae.cli import options, printing

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader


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
    from pytreerae.formats.npy import read_rows

    model = options.load_as(model_path, rae.TreeRAE)
    vectors = read_rows(vectors_path, model.hidden)
    trees = None if trees_path is None else reader.trees(trees_path)
    # The last part is short or empty, and shows whether trees are left over.
    for start in range(0, len(vectors) + 1, _PART_ROWS):
        part, shapes = vectors[start : start + _PART_ROWS], None
        if trees is not None:
            shapes = list(itertools.islice(trees, _PART_ROWS))
            if len(shapes) != len(part):
                count = start + len(shapes) + sum(1 for _ in trees)
                raise rae.UsageError(
                    f"{vectors_path} has {len(vectors):,} vectors, "
                    f"but {trees_path} has {count:,} trees"
                )
        printing.print_sentences(model.decode(part, shapes, threads=threads), tokens, as_json)
