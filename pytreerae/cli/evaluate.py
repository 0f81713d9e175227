from __future__ import annotations

from typing import Any

import click

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import base, options, printing


@base.command("evaluate", example="m.safetensors test.conllu")
@options.model_argument
@options.input_argument
@click.option("--copy", is_flag=True, help="Carry names, numbers, dates and unknown words over.")
@click.option("--no-trees", is_flag=True, help="Decode from the vector alone.")
@click.option("--no-refine", is_flag=True, help="Score the decoder's first answer.")
@options.json_option
@options.threads_option
@options.reader_options
def command(
    model_path: str,
    path: str,
    no_trees: bool,
    no_refine: bool,
    as_json: bool,
    reader: jobs.TreeReader,
    **given: Any,
) -> None:
    """Measure how much of each sentence comes back."""
    model = reader.load(model_path, rae.TreeRAE)
    result = model.evaluate(
        reader.trees(path), given_trees=False if no_trees else None, refine=not no_refine, **given
    )
    by_length = result.accuracy_by_length.items()
    rows = {
        "sentences": result.sentences,
        "words": result.words,
        "decoded": "through the given trees" if result.given_trees else "from the vectors alone",
        "copying": "on" if result.copy else "off",
        "word accuracy": _percent(result.word_accuracy),
        "  known words": _percent(result.known_word_accuracy),
        **{f"  in sentences of {band} words": _percent(share) for band, share in by_length},
        "exact sentences": _percent(result.exact_sentences),
        "  with all words known": _percent(result.exact_known_sentences),
        "  with case and spacing": _percent(result.exact_text),
        "BLEU": f"{result.bleu:.1f}",
        "unknown words": _percent(result.unknown_words),
        "baseline: tree and mean vector": _percent(result.baseline_known_word_accuracy),
    }
    printing.print_result(vars(result), rows, as_json)


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"
