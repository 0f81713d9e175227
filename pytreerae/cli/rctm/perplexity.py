from __future__ import annotations

import dataclasses
from typing import Any

import click

import pytreerae as rae
from pytreerae.cli import options, printing
from pytreerae.cli.rctm import inputs


@click.command("perplexity")
@options.model_argument
@inputs.sides_argument
@inputs.labels_option
@options.json_option
@options.threads_option
@options.text_options
def command(
    model_path: str,
    sides: tuple[str, ...],
    labels: str | None,
    as_json: bool,
    threads: int | None,
    **reading: Any,
) -> None:
    """Measure perplexity for each word, counting the end of each sentence.

    \b
    Example:
      pytreerae rctm perplexity en-fr.safetensors test.en test.fr --json
    """
    model = options.load_as(model_path, rae.RCTM)
    pairs = inputs.read_pairs(sides, labels, **reading)
    with inputs.naming_line(sides, **reading):
        figures = dataclasses.asdict(model.perplexity(pairs, threads=threads))
    if as_json:
        printing.print_lines([printing.json_line(figures)])
    else:
        printing.print_table(
            (name.replace("_", " "), f"{round(v, 3):,}") for name, v in figures.items()
        )
