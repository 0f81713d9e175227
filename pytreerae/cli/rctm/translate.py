from __future__ import annotations

from typing import Any

import click

import pytreerae as rae
from pytreerae.cli import options, printing
from pytreerae.cli.rctm import inputs

_PART_LINES = 512


@click.command("translate")
@options.model_argument
@inputs.source_argument
@click.option(
    "-n",
    "count",
    type=int,
    metavar="K",
    help="Print a Moses n-best list, with up to K for each line.",
)
@click.option(
    "--beam", type=int, default=5, show_default=True, metavar="N", help="The beam's width."
)
@click.option("--sample", is_flag=True, help="Draw at random, instead of searching.")
@click.option("--temperature", type=float, metavar="T", help="Implies --sample  [default: 1]")
@click.option("--seed", type=int, default=0, metavar="N", help="Draw other samples.")
@inputs.labels_option
@options.json_option
@options.threads_option
@options.text_options
def command(
    model_path: str,
    source_path: str,
    count: int | None,
    beam: int,
    sample: bool,
    temperature: float | None,
    seed: int,
    labels: str | None,
    as_json: bool,
    threads: int | None,
    **reading: Any,
) -> None:
    """Translate each line.

    \b
    Example:
      pytreerae rctm translate en-fr.safetensors test.en
    """
    from pytreerae.arrays import in_lists

    model, n = options.load_as(model_path, rae.RCTM), 1 if count is None else count
    temperature = 1.0 if sample and temperature is None else temperature
    size = inputs.part_size([source_path], _PART_LINES)
    parts = in_lists(inputs.read_sources(source_path, labels, **reading), size)
    for number, part in enumerate(parts):
        with inputs.naming_line([source_path], **reading):
            lists = model.translate(
                part, n, beam=beam, temperature=temperature, seed=seed, threads=threads
            )
        for entry in (entry for entries in lists for entry in entries):
            entry.id += number * size
        printing.print_hypotheses(lists, count is not None, as_json)
