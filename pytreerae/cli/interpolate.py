from typing import Any

import click

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import base, options, printing


@base.command("interpolate", example='m.safetensors "A dog runs." "A man sits on a bench."')
@options.model_argument
@click.argument("ends", nargs=2, metavar="A B")
@options.number_option("--steps", "Points, with both ends.", default=5, show_default=True)
@options.tokens_option
@options.json_option
@options.threads_option
@options.reader_options
def command(model_path: str, tokens: bool, as_json: bool, **given: Any) -> None:
    """Print the sentences between two sentences."""
    found = jobs.interpolate_texts(given["reader"].load(model_path, rae.TreeRAE), **given)
    printing.print_sentences(found, tokens, as_json)
