from __future__ import annotations

from typing import TYPE_CHECKING

import click

import pytreerae as rae
from pytreerae.cli import options

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader


@click.command("parse")
@click.argument("text_path", metavar="TEXT")
@click.option("-o", "--output", default="-", metavar="FILE", help="[default: standard output]")
@options.reader_options
def command(text_path: str, output: str, reader: TreeReader) -> None:
    """Parse text, one sentence a line, into CoNLL-U.

    \b
    Example:
      pytreerae parse news.txt --parser english-ewt.udpipe -o news.conllu
    """
    options.check_files(output, text_path, reader.parser)
    rae.write_conllu(reader.trees(text_path), output)
