from __future__ import annotations

import click

import pytreerae as rae
from pytreerae import api, jobs
from pytreerae.cli import base, options, printing
from pytreerae.cli.rctm import inputs

_PART_LINES = 4096


@base.command("score", example="en-fr.safetensors test.en test.fr --words")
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
    reader: jobs.TreeReader,
    threads: int | None,
) -> None:
    """Print the natural log-probability of each target line."""

    def line(score: rae.Score) -> str:
        if as_json:
            return printing.json_line(vars(score))
        values = score.word_scores if words else [score.log_probability]
        return " ".join(f"{value:.4f}" for value in values)

    model = api.load_as(model_path, rae.RCTM)
    with jobs.read_pairs(reader, sides, labels) as pairs:
        for part in jobs.in_parts(pairs, sides, _PART_LINES):
            printing.print_lines(map(line, model.score(part, threads=threads)))
