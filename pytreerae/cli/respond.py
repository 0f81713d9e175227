from __future__ import annotations

from typing import Any

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import base, options, printing


@base.command("respond", example='echo "Do you like baseball?" | {} m.safetensors -')
@options.model_argument
@options.input_argument
@options.count_option
@options.seed_option
@options.tokens_option
@options.json_option
@options.threads_option
@options.reader_options
def command(
    model_path: str, path: str, tokens: bool, as_json: bool, reader: jobs.TreeReader, **given: Any
) -> None:
    """Answer each prompt. The model must come from `train --dialogue`."""
    model = reader.load(model_path, rae.TreeRAE)
    for part in reader.parts(path):
        printing.print_choices(model.respond(part, **given), "responses", tokens, as_json)
