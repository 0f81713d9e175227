"""The `rctm` commands."""

import click

from pytreerae.cli.rctm import perplexity, rescore, score, train, translate, tune


@click.group(
    "rctm",
    commands=[module.command for module in (train, perplexity, score, translate, tune, rescore)],
)
def command() -> None:
    """Language and translation models: train, score, translate and rescore.

    \b
    Example:
      pytreerae rctm train train.en train.fr -o en-fr.safetensors
    """
