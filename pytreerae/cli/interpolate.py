from __future__ import annotations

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
@options.parser_options
def command(
    model_path: str,
    ends: tuple[str, str],
    steps: int,
    tokens: bool,
    as_json: bool,
    reader: jobs.TreeReader,
    threads: int | None,
) -> None:
    """Print the sentences between two sentences."""
    model = reader.load(model_path, rae.TreeRAE)
    sentences = jobs.interpolate_texts(model, reader, ends=list(ends), steps=steps, threads=threads)
    printing.print_sentences(sentences, tokens=tokens, as_json=as_json)
