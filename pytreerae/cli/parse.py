from __future__ import annotations

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import pytreerae as rae
from pytreerae.cli import options

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader


class _Parse(click.Command):
    def make_context(
        self, info_name: str | None, args: list[str], *others: Any, **extra: Any
    ) -> click.Context:
        """`train` is the subcommand, unless it names a file and no treebank follows."""
        treebank_follows = len(args) > 1 and not args[1].startswith("-")
        if args[:1] == ["train"] and (treebank_follows or not Path("train").exists()):
            return train.make_context(f"{info_name} train", args[1:], *others, **extra)
        return super().make_context(info_name, args, *others, **extra)


@click.command("parse", cls=_Parse)
@click.argument("text_path", metavar="TEXT")
@click.option("-o", "--output", default="-", metavar="FILE", help="[default: standard output]")
@click.option("--split", is_flag=True, help="Find the sentences in running text.")
@options.reader_options
def command(text_path: str, output: str, split: bool, reader: TreeReader) -> None:
    """Parse text, one sentence a line, into CoNLL-U. `parse train` makes a parser.

    \b
    Example:
      pytreerae parse news.txt --parser english-ewt.udpipe -o news.conllu
    """
    options.check_files(output, text_path, reader.parser)
    rae.write_conllu(reader.split(text_path) if split else reader.trees(text_path), output)


@click.command()
@click.argument("treebank", metavar="TREEBANK")
@click.option("--dev", metavar="TREEBANK", help="Keep each stage's best epoch on this.")
@options.output_option
@options.together(
    *(
        click.option(
            f"--{stage}-options",
            stage,
            default="",
            metavar="A=1;B=2",
            help=f"UDPipe's options for its {stage}.",
        )
        for stage in ("tokenizer", "tagger", "parser")
    )
)
@options.text_options
def train(
    treebank: str,
    dev: str | None,
    output: str,
    encoding: str | None,
    skip_invalid: bool,
    **stages: str,
) -> None:
    """Train a UDPipe model on a CoNLL-U treebank. A large one takes hours.

    \b
    Example:
      pytreerae parse train treebank.conllu -o parser.udpipe
    """
    from pytreerae.models.udpipe.trainer import train_udpipe

    options.check_files(output, treebank, dev)
    trees, dev_trees = (
        rae.read_conllu(path, encoding=encoding, skip_invalid=skip_invalid) if path else ()
        for path in (treebank, dev)
    )
    # UDPipe never returns to Python while it trains, so Python's handler would not run.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        train_udpipe(trees, output, dev_trees, **stages)
    finally:
        signal.signal(signal.SIGINT, handler)
