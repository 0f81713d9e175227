from __future__ import annotations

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
    model_path: str,
    path: str,
    n: int,
    seed: int,
    tokens: bool,
    as_json: bool,
    reader: jobs.TreeReader,
    threads: int | None,
) -> None:
    """Answer each prompt. The model must come from `train --dialogue`."""
    model = reader.load(model_path, rae.TreeRAE)
    for part in jobs.respond_to_file(model, reader, path=path, n=n, seed=seed, threads=threads):
        printing.print_choices(part, "responses", tokens=tokens, as_json=as_json)
