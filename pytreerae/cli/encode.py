from __future__ import annotations

from typing import TYPE_CHECKING

import click

import pytreerae as rae
from pytreerae.cli import options

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader


@click.command("encode")
@options.model_argument
@options.input_argument
@click.option("-o", "--output", required=True, metavar="VECTORS.npy", help="The file to write.")
@options.threads_option
@options.reader_options
def command(
    model_path: str, input_path: str, output: str, threads: int | None, reader: TreeReader
) -> None:
    """Write a vector for each sentence. A blank line gets zeros.

    \b
    Example:
      pytreerae encode m.safetensors test.conllu -o test.npy
    """
    from pytreerae.formats.npy import write_rows

    model = options.load_as(model_path, rae.TreeRAE)
    options.check_files(output, model_path, input_path)
    parts = (model.encode(part, threads=threads) for part in reader.parts(input_path))
    write_rows(output, parts, model.hidden)
