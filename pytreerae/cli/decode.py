"""The `decode` command."""

from typing import Any

import click

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import base, options, printing


@base.command("decode", example="m.safetensors test.npy")
@options.model_argument
@options.vectors_argument
@click.option(
    "--trees",
    "trees_path",
    type=base.INPUT,
    metavar="CONLLU",
    help="A tree for each vector; its words are never read.",
)
@click.option(
    "--method",
    type=click.Choice(["auto", "exact", "fluent"]),
    default="auto",
    show_default=True,
    help="For a semantic model: auto is exact where the vector allows, and else fluent.",
)
@options.count_option
@options.rounds_option
@options.tokens_option
@options.json_option
@options.threads_option
@options.reader_options
def command(model_path: str, tokens: bool, as_json: bool, **given: Any) -> None:
    """Print the sentence of each vector. Without --trees, the tree is decoded too.

    A model that had a teacher also takes the teacher's own vectors.
    """
    for part in jobs.decode_file(given["reader"].load(model_path, rae.TreeRAE), **given):
        if given["n"] > 1:
            printing.print_choices(part, "sentences", tokens, as_json)
        else:
            printing.print_sentences([found for (found,) in part], tokens, as_json)
