from __future__ import annotations

import signal
from pathlib import Path
from typing import Any

import click

import pytreerae as rae
from pytreerae import api
from pytreerae.cli import base, options

_STAGES = ("tokenizer", "tagger", "parser")


def _stage_option(stage: str) -> options.Decorator:
    text = f"UDPipe's options for its {stage}."
    return click.option(f"--{stage}-options", default="", metavar="A=1;B=2", help=text)


class _Parse(base.Group):
    """A group that is also a command, with a file as its argument."""

    allow_extra_args, allow_interspersed_args = False, True

    def make_context(
        self, info_name: str | None, args: list[str], *others: Any, **extra: Any
    ) -> click.Context:
        """A subcommand's name is that of a file, if there is one and no further name follows."""
        inner = self.commands.get(args[0]) if args else None
        if inner and ((args[1:] and not args[1].startswith("-")) or not Path(args[0]).exists()):
            return inner.make_context(f"{info_name} {args[0]}", args[1:], *others, **extra)
        return super().make_context(info_name, args, *others, **extra)


@click.group(
    "parse",
    cls=_Parse,
    invoke_without_command=True,
    subcommand_metavar="",
    example="news.txt --parser english-ewt.udpipe -o news.conllu",
)
@click.argument("text_path", type=base.INPUT, metavar="TEXT")
@click.option(
    "-o",
    "--output",
    type=base.OUTPUT,
    default="-",
    metavar="FILE",
    help="[default: standard output]",
)
@click.option("--split", is_flag=True, help="Find the sentences in running text.")
@options.reader_options
def command(text_path: str, output: str, split: bool, reader: api.TreeReader) -> None:
    """Parse text, one sentence a line, into CoNLL-U. `parse train` makes a parser."""
    rae.write_conllu(reader.split(text_path) if split else reader.trees(text_path), output)


@command.command(example="treebank.conllu -o parser.udpipe")
@click.argument("treebank", type=base.INPUT, metavar="TREEBANK")
@options.file_option("--dev", "TREEBANK", "Keep each stage's best epoch on this.")
@options.output_option()
@options.together(*map(_stage_option, _STAGES))
@options.text_options
def train(
    treebank: str, dev: str | None, output: str, reader: api.TreeReader, **given: str
) -> None:
    """Train a UDPipe model on a CoNLL-U treebank. A large one takes hours."""
    stages = [given[f"{stage}_options"] for stage in _STAGES]
    # UDPipe never returns to Python while it trains, so Python's handler would not run.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        api.train_parser(reader, treebank, dev, output, *stages)
    finally:
        signal.signal(signal.SIGINT, handler)
