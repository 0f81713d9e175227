from typing import Any

import click

from pytreerae import api, jobs
from pytreerae.cli import base, options
from pytreerae.cli.launcher import sharing


@base.command("encode", example="m.safetensors test.conllu -o test.npy")
@options.model_argument
@options.input_argument
@options.output_option("VECTORS.npy")
@click.option(
    "--part",
    type=click.Choice(["all", "meaning"]),
    default="all",
    show_default=True,
    help="Of a semantic vector.",
)
@options.threads_option
@options.reader_options
def command(model_path: str, **given: Any) -> None:
    """Write a vector for each sentence. A blank line gets zeros."""
    with sharing(given.pop("reader"), given["path"], given.pop("threads")) as (reader, threads):
        model = reader.load(model_path, api.Embedder)
        jobs.encode_file(model, reader, threads=threads, **given)
