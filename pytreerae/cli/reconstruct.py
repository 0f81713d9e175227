from __future__ import annotations

import click

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import base, options, printing


@base.command("reconstruct", example="m.safetensors test.txt --parser english-ewt.udpipe")
@options.model_argument
@options.input_argument
@click.option(
    "--no-copy", is_flag=True, help="Carry no names, numbers, dates or unknown words over."
)
@options.tokens_option
@options.json_option
@options.threads_option
@options.reader_options
def command(
    model_path: str,
    path: str,
    no_copy: bool,
    tokens: bool,
    as_json: bool,
    reader: jobs.TreeReader,
    threads: int | None,
) -> None:
    """Encode each sentence, and decode it through its own tree."""
    model = reader.load(model_path, rae.TreeRAE)
    for trees in reader.parts(path):
        sentences = model.reconstruct(trees, copy=not no_copy, threads=threads)
        printing.print_sentences(sentences, tokens=tokens, as_json=as_json)
