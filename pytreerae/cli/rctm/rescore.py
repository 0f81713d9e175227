from typing import Any

import click

from pytreerae import jobs
from pytreerae.cli import base, options, printing
from pytreerae.cli.rctm import inputs


@base.command("rescore", example="en-fr.safetensors test.en test.nbest --weights weights.json")
@options.model_argument
@inputs.source_argument
@inputs.nbest_argument
@click.option("--weights", required=True, metavar="WEIGHTS.json", help="From `rctm tune`.")
@inputs.more_models_option
@click.option(
    "--nbest", "whole", is_flag=True, help="Print the whole list, reranked, in Moses format."
)
@inputs.labels_option
@options.json_option
@options.threads_option
@options.text_options
def command(
    model_path: str, more_paths: tuple[str, ...], whole: bool, as_json: bool, **given: Any
) -> None:
    """Print the best hypothesis for each source line; a blank line if it has none."""
    for lists in jobs.rescore_files([model_path, *more_paths], **given):
        printing.print_hypotheses(lists, whole, as_json)
