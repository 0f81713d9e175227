from __future__ import annotations

import pytreerae as rae
from pytreerae import api, jobs
from pytreerae.cli import base, options, printing
from pytreerae.cli.rctm import inputs


@base.command("perplexity", example="en-fr.safetensors test.en test.fr --json")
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
    reader: jobs.TreeReader,
    threads: int | None,
) -> None:
    """Measure perplexity for each word, counting the end of each sentence."""
    model = api.load_as(model_path, rae.RCTM)
    with jobs.read_pairs(reader, sides, labels) as pairs:
        figures = vars(model.perplexity(pairs, threads=threads))
    rows = {name.replace("_", " "): f"{round(value, 3):,}" for name, value in figures.items()}
    printing.print_result(figures, rows, as_json)
