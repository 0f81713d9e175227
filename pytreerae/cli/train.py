from __future__ import annotations

from typing import Any

import click

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import base, options, training

_NOT_SETTINGS = (
    "paths dev pairs paraphrases dialogue wordnet init vectors teacher preset threads".split()
)


@base.command(
    "train",
    cls=training.TrainCommand,
    example="train.conllu --vectors glove.6B.100d.txt --dev dev.conllu -o m.safetensors",
)
@click.argument("paths", type=base.INPUT, metavar="INPUT...", nargs=-1)
@options.output_option()
@options.hidden_option
@options.learning_options
@options.vectors_option
@click.option(
    "--teacher",
    metavar="NAME",
    help="A pretrained encoder's hub name or folder, for the semantic preset to imitate.",
)
@options.file_option("--dev", "INPUT", "Show how the model does on this after each epoch.")
@options.file_option(
    "--pairs",
    "TABLE...",
    "Columns `text_a`, `text_b` and perhaps `label`, for the semantic preset.",
    cls=base.SeveralNames,
    multiple=True,
)
@click.option(
    "--label-column",
    "pairs_label_column",
    metavar="NAME",
    help="The labels of --pairs; '' if every pair is a like one  [default: label]",
)
@options.file_option(
    "--paraphrases",
    "FILE...",
    "Line-aligned inputs that say the same, to learn wordings from.",
    cls=base.SeveralNames,
    multiple=True,
)
@options.file_option("--dialogue", "TABLE", "Columns `prompt` and `response`, for `respond`.")
@click.option("--wordnet", metavar="FOLDER", help="Let WordNet vouch for the pairs' synonyms.")
@click.option(
    "--preset",
    type=click.Choice(["semantic", "default", "paper"]),
    help="Use semantic for vectors that hold meaning  [default: default]",
)
@click.option(
    "--train-embeddings/--freeze-embeddings",
    default=None,
    help="Whether the word vectors learn. The paper preset freezes them.",
)
@click.option("--join-names", is_flag=True, default=None, help="Make one word of a name.")
@training.continuing_options
@training.run_options
@options.reader_options
def command(job: jobs.TrainingJob, reader: jobs.TreeReader, **given: Any) -> None:
    """Train an autoencoder. With no INPUT, it trains on the paraphrases, responses or pairs."""
    if not (given["paths"] or given["paraphrases"] or given["dialogue"] or given["pairs"]):
        raise click.UsageError("Missing argument 'INPUT...'.")
    others = {name: given.pop(name) for name in _NOT_SETTINGS}
    settings = options.all_settings(given, rae.TreeRAE.train)
    job.save(jobs.train_autoencoder(reader, settings=settings, **others, **job.run))
