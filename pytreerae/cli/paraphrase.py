from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import pytreerae as rae
from pytreerae.cli import options, printing

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader


@click.command("paraphrase")
@options.model_argument
@options.input_argument
@options.count_option
@click.option(
    "--method",
    type=click.Choice(["best", "random-tree"]),
    help="Search edits of the sentence's own tree, or decode through a random training tree as "
    "the paper does  [default: best, if the model has a fluency model]",
)
@click.option(
    "--like", metavar="SENTENCE", help="Come nearer to this one's syntax. Needs --parser."
)
@click.option("--max-words", type=click.IntRange(min=1), metavar="N", help="Counting punctuation.")
@click.option("--keep", multiple=True, metavar="WORD", help="Carry this word over unchanged.")
@click.option(
    "--fallback",
    type=click.Choice(["empty", "copy"]),
    default="empty",
    show_default=True,
    help="What a sentence with no good paraphrase gives.",
)
@click.option("--rescorer", metavar="RCTM_MODEL", help="Also rank by this model.")
@options.seed_option
@options.tokens_option
@options.json_option
@options.threads_option
@options.reader_options
def command(
    model_path: str,
    input_path: str,
    count: int,
    like: str | None,
    rescorer: str | None,
    tokens: bool,
    as_json: bool,
    reader: TreeReader,
    **choices: Any,
) -> None:
    """Say each sentence another way. With no good paraphrase, the line is blank.

    \b
    Example:
      pytreerae paraphrase m.safetensors test.txt -n 3 --keep red
    """
    model = options.load_as(model_path, rae.TreeRAE)
    choices["like"] = None if like is None else reader.parse([like], "--like")[0]
    choices["rescorer"] = None if rescorer is None else options.load_as(rescorer, rae.RCTM)
    for part in reader.parts(input_path):
        printing.print_choices(
            model.paraphrase(part, count, **choices), "paraphrases", tokens, as_json
        )
