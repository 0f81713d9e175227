from typing import Any

import click

from pytreerae import jobs
from pytreerae.cli import base, options
from pytreerae.cli.rctm import inputs
from pytreerae.progress import say


@base.command("tune", example="en-fr.safetensors dev.en dev.nbest dev.fr -o weights.json")
@options.model_argument
@inputs.source_argument
@inputs.nbest_argument
@click.argument("reference", type=base.INPUT)
@options.output_option("WEIGHTS.json")
@inputs.more_models_option
@options.number_option("--seed", "Search from other points.", least=0, default=0)
@inputs.labels_option
@options.threads_option
@options.text_options
def command(model_path: str, more_paths: tuple[str, ...], **given: Any) -> None:
    """Tune rescoring weights for BLEU on a Moses, cdec, Marian or fairseq list."""
    result = jobs.tune_files([model_path, *more_paths], **given)
    figures = f"{result.bleu_before:.2f} before, {result.bleu_after:.2f} tuned"
    say(f"BLEU on this list: {figures}")
