from __future__ import annotations

from typing import Any

import click

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import base, options, printing
from pytreerae.cli.launcher import sharing


@base.command("paraphrase", example="m.safetensors test.txt -n 3 --keep red")
@options.model_argument
@options.input_argument
@options.count_option
@options.paraphrase_method_option
@click.option("--like", metavar="SENTENCE", help="Come nearer to this one's syntax.")
@options.number_option("--max-words", "Counting punctuation.", least=1)
@options.paraphrase_options
@click.option(
    "--fallback",
    type=click.Choice(["empty", "copy"]),
    default="empty",
    show_default=True,
    help="What a sentence with no good paraphrase gives.",
)
@click.option("--rescorer", metavar="RCTM_MODEL", help="Also rank by this model.")
@options.seed_option
@options.tokens_option
@options.json_option
@options.threads_option
@options.reader_options
def command(
    model_path: str,
    path: str,
    tokens: bool,
    as_json: bool,
    reader: jobs.TreeReader,
    threads: int | None,
    **given: Any,
) -> None:
    """Say each sentence another way. With no good paraphrase, the line is blank."""
    with sharing(reader, path, threads) as (reader, threads):
        model = reader.load(model_path, rae.TreeRAE)
        for part in jobs.paraphrase_file(model, reader, path, threads=threads, **given):
            printing.print_choices(part, "paraphrases", tokens=tokens, as_json=as_json)
