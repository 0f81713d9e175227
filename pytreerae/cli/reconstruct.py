from __future__ import annotations

from typing import TYPE_CHECKING

import click

import pytreerae as rae
from pytreerae.cli import options, printing

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader


@click.command("reconstruct")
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
    input_path: str,
    no_copy: bool,
    tokens: bool,
    as_json: bool,
    threads: int | None,
    reader: TreeReader,
) -> None:
    """Encode each sentence, and decode it through its own tree.

    \b
    Example:
      pytreerae reconstruct m.safetensors test.txt --parser english-ewt.udpipe
    """
    model = options.load_as(model_path, rae.TreeRAE)
    for part in reader.parts(input_path):
        sentences = model.reconstruct(part, copy=not no_copy, threads=threads)
        printing.print_sentences(sentences, tokens, as_json)
