from typing import Any

import click

from pytreerae import api, jobs
from pytreerae.cli import base, options, prompts
from pytreerae.cli.launcher import sharing


@base.command("encode", example="m.safetensors test.conllu -o test.npy")
@options.model_argument
@options.input_argument
@options.output_option("VECTORS.npy")
@click.option(
    "--part",
    type=click.Choice(["all", "meaning", "dense"]),
    default="all",
    show_default=True,
    help="Of a semantic vector.",
)
@options.precise_option
@prompts.prompt_options
@options.threads_option
@options.reader_options
def command(
    model_path: str, precise: bool, prompt: str | None, prompt_name: str | None, **given: Any
) -> None:
    """Write a vector for each sentence. A blank line gets zeros.

    MODEL may also be a pretrained encoder's folder or name on the hub, such as
    sentence-transformers/all-MiniLM-L6-v2.
    """
    with sharing(given.pop("reader"), given["path"], given.pop("threads")) as (reader, threads):
        model = prompts.prompted(reader.load(model_path, api.Embedder), prompt, prompt_name)
        if precise:
            model = api.precisely(model)
        jobs.encode_file(model, reader, threads=threads, **given)
