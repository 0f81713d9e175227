"""`classify`, `pairs` and `acts`: each is `train`, `predict` and `evaluate` over a table."""

import click

from pytreerae.cli.labelling import evaluate, predict, train
from pytreerae.cli.labelling.tools import TOOLS

commands = [
    click.Group(
        tool.name,
        [module.command_of(tool) for module in (train, predict, evaluate)],
        help=tool.with_example(tool.summary, "train train.tsv -o m.safetensors"),
    )
    for tool in TOOLS
]
