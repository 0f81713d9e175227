from __future__ import annotations

from typing import Any

import click

import pytreerae as rae
from pytreerae import api, jobs
from pytreerae.cli import base, options, printing
from pytreerae.cli.rctm import inputs


@base.command("translate", example="en-fr.safetensors test.en")
@options.model_argument
@inputs.source_argument
@click.option(
    "-n",
    "count",
    type=int,
    metavar="K",
    help="Print a Moses n-best list, with up to K for each line.",
)
@options.number_option("--beam", "The beam's width.", default=5, show_default=True)
@click.option("--shortlist", is_flag=True, help="Weigh only likely words, which is faster.")
@click.option(
    "--precision",
    type=click.Choice(["float32", "int8"]),
    default="float32",
    show_default=True,
    help="int8 is faster, and moves the scores a little.",
)
@click.option("--sample", is_flag=True, help="Draw at random, instead of searching.")
@click.option("--temperature", type=float, metavar="T", help="Implies --sample  [default: 1]")
@options.number_option("--seed", "Draw other samples.", default=0)
@inputs.labels_option
@options.json_option
@options.threads_option
@options.text_options
def command(
    model_path: str,
    count: int | None,
    sample: bool,
    temperature: float | None,
    as_json: bool,
    reader: jobs.TreeReader,
    **given: Any,
) -> None:
    """Translate each line."""
    model = api.load_as(model_path, rae.RCTM)
    if sample and temperature is None:
        temperature = 1.0
    n = 1 if count is None else count
    for lists in jobs.translate_file(model, reader, n=n, temperature=temperature, **given):
        printing.print_hypotheses(lists, whole=count is not None, as_json=as_json)
