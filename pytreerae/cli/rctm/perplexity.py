from typing import Any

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
def command(model_path: str, as_json: bool, threads: int | None, **text: Any) -> None:
    """Measure perplexity for each word, counting the end of each sentence."""
    model = api.load_as(model_path, rae.RCTM)
    with jobs.read_pairs(**text) as pairs:
        figures = vars(model.perplexity(pairs, threads=threads))
    rows = {name.replace("_", " "): f"{round(value, 3):,}" for name, value in figures.items()}
    printing.print_result(figures, rows, as_json)
