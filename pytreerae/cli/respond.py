from __future__ import annotations

from typing import TYPE_CHECKING

import click

import pytreerae as rae
from pytreerae.cli import options, printing

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader


@click.command("respond")
@options.model_argument
@options.input_argument
@options.count_option
@options.seed_option
@options.tokens_option
@options.json_option
@options.threads_option
@options.reader_options
def command(
    model_path: str,
    input_path: str,
    count: int,
    seed: int,
    tokens: bool,
    as_json: bool,
    threads: int | None,
    reader: TreeReader,
) -> None:
    """Answer each prompt. The model must come from `train --dialogue`.

    \b
    Example:
      echo "Do you like baseball?" | pytreerae respond m.safetensors -
    """
    model = options.load_as(model_path, rae.TreeRAE)
    for part in reader.parts(input_path):
        responses = model.respond(part, count, seed=seed, threads=threads)
        printing.print_choices(responses, "responses", tokens, as_json)
