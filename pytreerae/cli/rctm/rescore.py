from __future__ import annotations

from typing import Any

import click

import pytreerae as rae
from pytreerae.cli import options, printing
from pytreerae.cli.rctm import inputs


@click.command("rescore")
@options.model_argument
@inputs.source_argument
@click.argument("nbest_path", metavar="NBEST")
@click.option(
    "--weights", "weights_path", required=True, metavar="WEIGHTS.json", help="From `rctm tune`."
)
@inputs.more_models_option
@click.option("--nbest", is_flag=True, help="Print the whole list, reranked, in Moses format.")
@inputs.labels_option
@options.json_option
@options.threads_option
@options.text_options
def command(
    model_path: str,
    source_path: str,
    nbest_path: str,
    weights_path: str,
    more_paths: tuple[str, ...],
    nbest: bool,
    labels: str | None,
    as_json: bool,
    threads: int | None,
    **reading: Any,
) -> None:
    """Print the best hypothesis for each source line; a blank line if it has none.

    \b
    Example:
      pytreerae rctm rescore en-fr.safetensors test.en test.nbest --weights weights.json
    """
    from pytreerae.api.rescoring import rescored_parts
    from pytreerae.formats.nbest import scan_nbest
    from pytreerae.formats.nbest_order import sorted_by_id
    from pytreerae.formats.weights import read_weights
    from pytreerae.threads import use_threads

    parts = rescored_parts(
        [options.load_as(path, rae.RCTM) for path in (model_path, *more_paths)],
        inputs.read_sources(source_path, labels, **reading),
        sorted_by_id(scan_nbest(nbest_path, **reading)),
        read_weights(weights_path),
    )
    with (
        use_threads(threads),
        inputs.naming_list(nbest_path),
        inputs.naming_line([source_path, nbest_path], **reading),
    ):
        for lists in parts:
            printing.print_hypotheses(lists, nbest, as_json)
