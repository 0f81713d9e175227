from __future__ import annotations

from typing import Any

import click

import pytreerae as rae
from pytreerae.cli import options, printing
from pytreerae.cli.rctm import inputs

_PART_LINES = 4096


@click.command("score")
@options.model_argument
@inputs.sides_argument
@click.option("--words", is_flag=True, help="A score for each word, then for the sentence's end.")
@inputs.labels_option
@options.json_option
@options.threads_option
@options.text_options
def command(
    model_path: str,
    sides: tuple[str, ...],
    words: bool,
    labels: str | None,
    as_json: bool,
    threads: int | None,
    **reading: Any,
) -> None:
    """Print the natural log-probability of each target line.

    \b
    Example:
      pytreerae rctm score en-fr.safetensors test.en test.fr --words
    """
    from pytreerae.arrays import in_lists

    def line(score: rae.Score) -> str:
        if as_json:
            return printing.json_line(vars(score))
        return " ".join(
            f"{v:.4f}" for v in (score.word_scores if words else [score.log_probability])
        )

    model = options.load_as(model_path, rae.RCTM)
    size = inputs.part_size(sides, _PART_LINES)
    with inputs.naming_line(sides, **reading):
        for part in in_lists(inputs.read_pairs(sides, labels, **reading), size):
            printing.print_lines(map(line, model.score(part, threads=threads)))
