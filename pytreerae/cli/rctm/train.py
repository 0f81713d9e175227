from __future__ import annotations

from typing import Any

import click

import pytreerae as rae
from pytreerae import api, jobs
from pytreerae.cli import base, options, training
from pytreerae.cli.rctm import inputs

_KINDS = "attention rctm2 rctm1 additive rlm nlm lbl kn ibm1 fast-align".split()


@base.command(
    "train",
    cls=training.TrainCommand,
    example="train.en train.fr --dev dev.en dev.fr -o en-fr.safetensors",
)
@inputs.sides_argument
@click.option("--kind", type=click.Choice(_KINDS), help="[default: attention]")
@options.file_option(
    "--dev", "[SOURCE] TARGET", "Show perplexity after each epoch.", cls=base.SeveralNames, nargs=2
)
@inputs.labels_option
@options.file_option("--dev-labels", "FILE", "The labels of the dev set.")
@options.number_option("--subwords", "Learn N pieces, so that no word is unknown.")
@options.number_option("--min-count", "A rarer word is unknown  [default: 3]")
@click.option("--lowercase", is_flag=True, default=None, help="Ignore case.")
@click.option("--softmax", type=click.Choice(["classes", "full"]), help="[default: classes]")
@options.output_option()
@options.hidden_option
@options.learning_options
@training.continuing_options
@training.run_options
@options.text_options
def command(
    sides: tuple[str, ...],
    labels: str | None,
    dev: tuple[str, str] | None,
    dev_labels: str | None,
    init: str | None,
    job: jobs.TrainingJob,
    reader: jobs.TreeReader,
    **given: Any,
) -> None:
    """Train on line-aligned text, raw or tokenised. A language model needs only one file."""
    dev_sides = [path for path in dev or () if path]
    with (
        jobs.read_pairs(reader, dev_sides, dev_labels) as dev_pairs,
        jobs.read_pairs(reader, sides, labels) as pairs,
    ):
        model = rae.RCTM.train(
            pairs,
            dev=dev_pairs if dev_sides else None,
            init=None if init is None else api.load_as(init, rae.RCTM),
            **job.run,
            **options.all_settings(given, rae.RCTM.train),
        )
    job.save(model)
