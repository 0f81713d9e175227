"""The `rctm` commands."""

from pytreerae.cli import base
from pytreerae.cli.rctm import perplexity, rescore, score, train, translate, tune

command = base.Group(
    "rctm",
    commands=[module.command for module in (train, perplexity, score, translate, tune, rescore)],
    help="Score, translate and rescore with translation models. It also has language models.",
    example="train train.en train.fr -o en-fr.safetensors",
)
