from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import click

import pytreerae as rae
from pytreerae.cli import options, training
from pytreerae.cli.rctm import inputs

_KINDS = "attention rctm2 rctm1 additive rlm nlm lbl kn ibm1 fast-align".split()


class _Train(training.TrainCommand):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Lets `--dev` take one file, for a language model."""
        if "--dev" in args:
            second = args.index("--dev") + 2
            if second == len(args) or (second < len(args) and args[second][:-1].startswith("-")):
                args = [*args[: second - 1], "", *args[second - 1 :]]
        return super().parse_args(ctx, args)


@click.command("train", cls=_Train)
@inputs.sides_argument
@click.option("--kind", type=click.Choice(_KINDS), help="[default: attention]")
@click.option("--dev", nargs=2, metavar="[SOURCE] TARGET", help="Show perplexity after each epoch.")
@inputs.labels_option
@click.option("--dev-labels", metavar="FILE", help="The labels of the dev set.")
@click.option(
    "--subwords", type=int, metavar="N", help="Learn N pieces, so that no word is unknown."
)
@click.option("--min-count", type=int, metavar="N", help="A rarer word is unknown  [default: 3]")
@click.option("--lowercase", is_flag=True, default=None, help="Ignore case.")
@click.option("--softmax", type=click.Choice(["classes", "full"]), help="[default: classes]")
@options.training_options
@training.run_options
@options.text_options
def command(
    sides: tuple[str, ...],
    dev: tuple[str, str] | None,
    labels: str | None,
    dev_labels: str | None,
    output: str,
    settings: dict[str, Any],
    init_path: str | None,
    encoding: str | None,
    skip_invalid: bool,
    **given: Any,
) -> None:
    """Train on line-aligned text, raw or tokenised. A language model needs only one file.

    \b
    Example:
      pytreerae rctm train train.en train.fr --dev dev.en dev.fr -o en-fr.safetensors
    """
    dev_sides = [path for path in dev or () if path]
    texts = [*sides, *dev_sides]
    with (
        training.training_job(output, given, [*texts, labels, dev_labels, init_path]) as job,
        inputs.naming_line(texts, encoding, skip_invalid),
    ):

        def share(paths: Sequence[str], labels: str | None) -> Iterator[str | tuple[str, ...]]:
            pairs = inputs.read_pairs(paths, labels, encoding, skip_invalid)
            return itertools.islice(pairs, job.group.rank, None, job.group.size)

        job.model = rae.RCTM.train(
            share(sides, labels),
            dev=share(dev_sides, dev_labels) if dev else None,
            init=None if init_path is None else options.load_as(init_path, rae.RCTM),
            **job.arguments,
            **options.all_settings(settings, given, rae.RCTM.train),
        )
