from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import base, options, printing, training
from pytreerae.cli.launcher import sharing

_STAGES = ("tokenizer", "tagger", "parser")
_NAMES = {"gold_words": "gold words", "upos": "UPOS", "xpos": "XPOS", "uas": "UAS", "las": "LAS"}


def _stage_option(stage: str) -> options.Decorator:
    text = f"UDPipe's options for its {stage}."
    return click.option(f"--{stage}-options", default="", metavar="A=1;B=2", help=text)


class _Parse(base.Group):
    """A group that is also a command, with a file as its argument."""

    allow_extra_args = False
    allow_interspersed_args = True

    def make_context(
        self, info_name: str | None, args: list[str], *others: Any, **extra: Any
    ) -> click.Context:
        """A subcommand's name is that of a file, if there is one and no further name follows."""
        subcommand = self.commands.get(args[0]) if args else None
        has_further_name = len(args) > 1 and not args[1].startswith("-")
        if subcommand and (has_further_name or not Path(args[0]).exists()):
            return subcommand.make_context(f"{info_name} {args[0]}", args[1:], *others, **extra)
        return super().make_context(info_name, args, *others, **extra)


@click.group(
    "parse",
    cls=_Parse,
    invoke_without_command=True,
    subcommand_metavar="",
    example="news.txt --parser en.safetensors -o news.conllu",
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
def command(text_path: str, output: str, split: bool, reader: jobs.TreeReader) -> None:
    """Parse lines of text, or a table's, into CoNLL-U. `parse train` makes a parser."""
    with sharing(reader, text_path, None) as (reader, _):
        jobs.parse_file(reader, text_path, output, split)


@command.command(
    cls=training.TrainCommand, example="train.conllu --vectors glove.6B.100d.txt -o en.safetensors"
)
@click.argument("treebanks", type=base.INPUT, metavar="TREEBANK...", nargs=-1, required=True)
@options.file_option("--dev", "TREEBANK", "Show accuracy on this after each epoch.")
@options.output_option()
@options.vectors_option
@options.hidden_option
@options.learning_options
@training.patience_option
@training.run_options
@options.together(*map(_stage_option, _STAGES))
@options.encoding_options
def train(
    treebanks: tuple[str, ...],
    dev: str | None,
    job: jobs.TrainingJob,
    reader: jobs.TreeReader,
    **given: Any,
) -> None:
    """Train a parser on CoNLL-U treebanks.

    A name in .safetensors gets the native parser, in minutes. Any other gets UDPipe, which takes
    hours, and only --dev and its own options.
    """
    stages = [given.pop(f"{stage}_options") for stage in _STAGES]
    settings = options.all_settings(given, rae.Parser.train)
    jobs.train_parser(job, reader, treebanks, dev, stages, **settings)


@command.command(example="test.conllu --parser en.safetensors")
@click.argument("path", type=base.INPUT, metavar="GOLD.conllu")
@options.json_option
@options.parser_options
def evaluate(path: str, as_json: bool, reader: jobs.TreeReader) -> None:
    """Parse each sentence of a treebank from its text, and score the result."""
    facts = vars(reader.evaluate(path))
    rows = {
        _NAMES.get(name, name): f"{value:.2%}" if isinstance(value, float) else value
        for name, value in facts.items()
    }
    printing.print_result(facts, rows, as_json)
