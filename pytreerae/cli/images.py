"""The `images` commands."""

import sys

import click

from pytreerae import jobs
from pytreerae.cli import base, options, printing

command = base.Group(
    "images", help="Vectors of pictures, for a bridge.", example="embed photos -o images.npy"
)


@command.command(example="photos -o images.npy")
@click.argument("path", metavar="FOLDER_OR_ZIP")
@options.output_option("OUTSIDE.npy")
@click.option(
    "--model",
    default="facebook/dinov2-small",
    show_default=True,
    metavar="NAME",
    help="A name on the Hugging Face hub, or a folder.",
)
@options.number_option("--size", "Pixels a side  [default: the model's]", least=16)
@options.threads_option
def embed(path: str, output: str, model: str, size: int | None, threads: int | None) -> None:
    """Write a vector for each picture, and print their names, which give the order."""
    if output == "-":
        raise click.UsageError("The names go to standard output, so -o must be a file.")
    names = jobs.embed_images(
        path, output, model=model, size=size, threads=threads, progress=sys.stderr.isatty()
    )
    printing.print_lines(names)
