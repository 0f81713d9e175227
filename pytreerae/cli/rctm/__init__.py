"""The `rctm` commands."""

import click

from pytreerae.cli.rctm import perplexity, rescore, score, train, translate, tune


@click.group(
    "rctm",
    commands=[module.command for module in (train, perplexity, score, translate, tune, rescore)],
)
def command() -> None:
    """Score, translate and rescore with translation models. It also has language models.

    \b
    Example:
      pytreerae rctm train train.en train.fr -o en-fr.safetensors
    """
