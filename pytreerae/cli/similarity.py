"""The `similarity` commands."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import pytreerae as rae
from pytreerae.cli import options, printing
from pytreerae.errors import InputError

if TYPE_CHECKING:
    from pytreerae.formats.table import TableRow

_COMPOSITIONS = "sum product kronecker linear tensor matrix-vector".split()
_PART_ROWS = 2048


@click.group("similarity")
def command() -> None:
    """How near in meaning words and sentences are. MODEL is from `similarity train` or `train`.

    \b
    Example:
      pytreerae similarity compare m.safetensors "A dog runs." "A puppy is running."
    """


def _load(path: str) -> rae.SentenceEncoder:
    from pytreerae.api.loading import load_encoder

    return load_encoder(path)


def _lines(path: str, encoding: str | None, skip_invalid: bool) -> Iterator[str]:
    from pytreerae.api.inputs import TreeReader
    from pytreerae.formats.lines import check_length

    texts = TreeReader(encoding=encoding, skip_invalid=skip_invalid).texts(path)
    for number, text in enumerate(texts, 1):
        check_length(path, number, text)
        yield text


@command.command()
@click.argument("input_paths", metavar="INPUT...", nargs=-1, required=True)
@options.vectors_option
@click.option("--composition", type=click.Choice(_COMPOSITIONS), help="[default: sum]")
@click.option(
    "--extras/--no-extras", default=None, help="Whether spelling counts too  [default: it does]"
)
@options.output_option
@options.learning_options
@options.text_options
def train(
    input_paths: tuple[str, ...],
    vectors: str | None,
    output: str,
    encoding: str | None,
    skip_invalid: bool,
    **given: Any,
) -> None:
    """Make a sentence encoder from text, which needs no labels and no parser.

    \b
    Example:
      pytreerae similarity train corpus.txt --vectors glove.6B.100d.txt -o m.safetensors
    """
    options.check_files(output, *input_paths, vectors)
    texts = (line for path in input_paths for line in _lines(path, encoding, skip_invalid))
    rae.SentenceEncoder.train(
        texts, vectors=vectors, **options.training_arguments(given, rae.SentenceEncoder.train)
    ).save(output)


@command.command()
@options.model_argument
@click.argument("a")
@click.argument("b")
def compare(model_path: str, a: str, b: str) -> None:
    """Print the cosine of two sentences. Spelling counts, unless the model had --no-extras.

    \b
    Example:
      pytreerae similarity compare m.safetensors "A dog runs." "A puppy is running."
    """
    printing.print_lines(f"{cosine:.4f}" for cosine in _load(model_path).similarity([a], [b]))


@command.command()
@options.model_argument
@click.argument("path", metavar="TABLE")
@click.option("--evaluate", is_flag=True, help="Print only Spearman's correlation with the scores.")
@options.together(*map(options.column_option, ("text_a", "text_b", "score")))
@options.threads_option
@options.text_options
def table(
    model_path: str,
    path: str,
    evaluate: bool,
    text_a_column: str,
    text_b_column: str,
    score_column: str,
    threads: int | None,
    encoding: str | None,
    skip_invalid: bool,
) -> None:
    """Print the cosine of the two texts in each row of a TSV or CSV table.

    \b
    Example:
      pytreerae similarity table m.safetensors pairs.tsv
    """
    import numpy as np

    from pytreerae.arrays import in_lists
    from pytreerae.formats.table import scan_table
    from pytreerae.tasks.classify.scoring import spearman

    model, cosines, scores = _load(model_path), [], []
    columns = [text_a_column, text_b_column, *[score_column] * evaluate]
    for rows in in_lists(scan_table(path, columns, (), encoding, skip_invalid), _PART_ROWS):
        found = model.similarity(
            [row.cells[0] for row in rows], [row.cells[1] for row in rows], threads=threads
        )
        if evaluate:
            cosines += found
            scores += [_score(path, row) for row in rows]
        else:
            printing.print_lines(f"{cosine:.4f}" for cosine in found)
    if evaluate:
        printing.print_table(
            [
                ("rows", f"{len(scores):,}"),
                ("Spearman", f"{spearman(np.array(cosines), np.array(scores)):.4f}"),
            ]
        )


def _score(path: str, row: TableRow) -> float:
    """A spreadsheet in many countries writes a decimal comma."""
    try:
        if math.isfinite(score := float(row.cells[2].replace(",", "."))):
            return score
    except ValueError:
        pass
    raise InputError(path, row.line, f"the score {row.cells[2]!r} is not a number")


@command.command()
@options.model_argument
@click.argument("corpus", metavar="CORPUS")
@click.argument("queries", metavar="QUERY...", nargs=-1, required=True)
@click.option(
    "-k", type=click.IntRange(min=1), default=5, show_default=True, help="How many for each query."
)
@options.json_option
@options.threads_option
@options.text_options
def nearest(
    model_path: str,
    corpus: str,
    queries: tuple[str, ...],
    k: int,
    as_json: bool,
    threads: int | None,
    encoding: str | None,
    skip_invalid: bool,
) -> None:
    """Print the corpus's nearest sentences: cosine, number and text, with tabs between.

    \b
    Example:
      pytreerae similarity nearest m.safetensors corpus.txt "A dog runs." -k 3
    """
    found = _load(model_path).nearest(
        queries, _lines(corpus, encoding, skip_invalid), k, threads=threads
    )
    for number, (query, matches) in enumerate(zip(queries, found, strict=True)):
        records = [
            {"cosine": round(cosine, 4), "line": index + 1, "text": text}
            for index, cosine, text in matches
        ]
        if as_json:
            printing.print_lines([printing.json_line({"query": query, "nearest": records})])
        else:
            lines = [f"{cosine:.4f}\t{index + 1}\t{text}" for index, cosine, text in matches]
            printing.print_lines([""] * (number > 0) + lines)
