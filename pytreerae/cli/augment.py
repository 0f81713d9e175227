from __future__ import annotations

from typing import Any

import click

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import base, options


@base.command("augment", example="m.safetensors intents.csv -n 4 -o more.csv")
@options.model_argument
@click.argument("path", type=base.INPUT, metavar="TABLE")
@options.output_option("TABLE")
@options.number_option("-n", "Up to K paraphrases of each row.", least=1, default=1, metavar="K")
@options.text_column_option
@options.paraphrase_options
@options.threads_option
@options.parser_options
def command(model_path: str, reader: jobs.TreeReader, **given: Any) -> None:
    """Add paraphrases to a table. Each row is followed by copies with its text reworded.

    Offsets in a row's other cells, such as those of named entities, follow their words.
    """
    jobs.augment_table(reader.load(model_path, rae.TreeRAE), reader, **given)
