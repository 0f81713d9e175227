from __future__ import annotations

from typing import TYPE_CHECKING

import click

import pytreerae as rae
from pytreerae.cli import options, printing

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader


@click.command("paraphrase")
@options.model_argument
@options.input_argument
@click.option(
    "-n",
    "count",
    type=click.IntRange(min=1),
    default=1,
    metavar="K",
    help="Give up to K, with tabs between.",
)
@click.option(
    "--method",
    type=click.Choice(["random-tree"]),
    default="random-tree",
    show_default=True,
    help="The paper's: a random training tree with no more words than the input.",
)
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Draw other trees."
)
@options.tokens_option
@options.json_option
@options.threads_option
@options.reader_options
def command(
    model_path: str,
    input_path: str,
    count: int,
    method: str,
    seed: int,
    tokens: bool,
    as_json: bool,
    threads: int | None,
    reader: TreeReader,
) -> None:
    """Decode each sentence through another tree. With no paraphrase, the line is blank.

    \b
    Example:
      pytreerae paraphrase m.safetensors test.conllu -n 3
    """
    model = options.load_as(model_path, rae.TreeRAE)
    for part in reader.parts(input_path):
        printing.print_lines(
            printing.json_line({"paraphrases": [printing.as_record(s) for s in sentences]})
            if as_json
            else "\t".join(printing.as_text(s, tokens) for s in sentences)
            for sentences in model.paraphrase(
                part, count, method=method, seed=seed, threads=threads
            )
        )
