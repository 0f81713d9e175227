from __future__ import annotations

from typing import Any

import click

import pytreerae as rae
from pytreerae.cli import options
from pytreerae.cli.rctm import inputs


@click.command("tune")
@options.model_argument
@inputs.source_argument
@click.argument("nbest_path", metavar="NBEST")
@click.argument("reference_path", metavar="REFERENCE")
@click.option("-o", "--output", required=True, metavar="WEIGHTS.json", help="The file to write.")
@inputs.more_models_option
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Search from other points."
)
@inputs.labels_option
@options.threads_option
@options.text_options
def command(
    model_path: str,
    source_path: str,
    nbest_path: str,
    reference_path: str,
    output: str,
    more_paths: tuple[str, ...],
    seed: int,
    labels: str | None,
    threads: int | None,
    **reading: Any,
) -> None:
    """Tune rescoring weights for BLEU on a Moses, cdec, Marian or fairseq list.

    \b
    Example:
      pytreerae rctm tune en-fr.safetensors dev.en dev.nbest dev.fr -o weights.json
    """
    from pytreerae.formats.weights import write_weights

    paths = (model_path, *more_paths)
    options.check_files(output, *paths, source_path, nbest_path, reference_path, labels)
    rows = list(inputs.read_pairs([source_path, reference_path], labels, **reading))
    with inputs.naming_list(nbest_path), inputs.naming_line([source_path, nbest_path], **reading):
        result = rae.tune(
            [options.load_as(path, rae.RCTM) for path in paths],
            [(row[0], *row[2:]) for row in rows],
            rae.read_nbest(nbest_path, **reading),
            [row[1] for row in rows],
            seed=seed,
            threads=threads,
        )
    write_weights(result.weights, output)
    click.echo(
        f"BLEU on this list: {result.bleu_before:.2f} before, {result.bleu_after:.2f} tuned",
        err=True,
    )
