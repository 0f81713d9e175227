"""The `train-writer` command."""

from __future__ import annotations

import itertools
from typing import Any

import click

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import base, options, training


@base.command(
    "train-writer", cls=training.TrainCommand, example="m.safetensors text.txt -o w.safetensors"
)
@options.model_argument
@click.argument("paths", type=base.INPUT, metavar="INPUT...", nargs=-1, required=True)
@options.output_option()
@click.option(
    "--base",
    metavar="NAME",
    help="The T5 to build on: a hub name or a folder  [default: google-t5/t5-small]",
)
@options.number_option("--examples", "The most to make of the input  [default: 40,000]", least=1)
@options.learning_options
@training.run_options
@options.text_options
def command(
    model_path: str,
    paths: tuple[str, ...],
    job: jobs.TrainingJob,
    reader: jobs.TreeReader,
    **given: Any,
) -> None:
    """Teach a model to write English from its vectors. It must have had a --teacher.

    Only an adapter for a pretrained T5 learns, so the model's vectors stay as they are.
    """
    settings = options.all_settings(given, rae.TreeRAE.train_writer)
    model = reader.load(model_path, rae.TreeRAE)
    texts = itertools.chain.from_iterable(map(reader.texts, paths))
    job.save(model.train_writer(texts, **job.run, **settings))
