from __future__ import annotations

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
    trees = None if trees_path is None else reader.whole([trees_path])
    if trees is not None and len(trees) != len(vectors):
        raise rae.UsageError(
            f"{vectors_path} has {len(vectors):,} vectors, "
            f"but {trees_path} has {len(trees):,} trees"
        )
    for start in range(0, len(vectors), _PART_ROWS):
        part = slice(start, start + _PART_ROWS)
        shapes = None if trees is None else trees[part]
        printing.print_sentences(
            model.decode(vectors[part], shapes, threads=threads), tokens, as_json
        )
