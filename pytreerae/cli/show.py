from __future__ import annotations

import click

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import base, options


@base.command("show", example="m.safetensors test.conllu -o trees.html")
@click.argument("paths", type=base.INPUT, metavar="[MODEL] INPUT", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=base.OUTPUT,
    default="-",
    metavar="FILE",
    help="A name in .html gets a page, in .svg one sentence, and any other, text.",
)
@options.threads_option
@options.reader_options
def command(
    paths: tuple[str, ...], output: str, reader: jobs.TreeReader, threads: int | None
) -> None:
    """Draw each sentence's tree. With a MODEL, add the word that comes back at each node."""
    if len(paths) > 2 or paths[-1].endswith(".safetensors"):
        raise click.UsageError("Expected an input, or a model and an input.")
    model = reader.load(paths[0], rae.TreeRAE) if len(paths) == 2 else None
    jobs.draw_file(model, reader, path=paths[-1], output=output, threads=threads)
