"""The `similarity` commands."""

from __future__ import annotations

from typing import Any

import click

import pytreerae as rae
from pytreerae import api, jobs
from pytreerae.cli import base, options, printing, training

_COMPOSITIONS = "sum product kronecker linear tensor matrix-vector".split()
_COLUMNS = ("text_a", "text_b", "score")


command = base.Group(
    "similarity",
    help="How near in meaning words and sentences are. "
    "MODEL is from `similarity train` or `train`.",
    example='compare m.safetensors "A dog runs." "A puppy is running."',
)


@command.command(
    cls=training.TrainCommand, example="corpus.txt --vectors glove.6B.100d.txt -o m.safetensors"
)
@click.argument("paths", type=base.INPUT, metavar="INPUT...", nargs=-1, required=True)
@options.vectors_option
@click.option("--composition", type=click.Choice(_COMPOSITIONS), help="[default: sum]")
@click.option(
    "--extras/--no-extras", default=None, help="Whether spelling counts too  [default: it does]"
)
@options.output_option()
@options.learning_options
@training.run_options
@options.text_options
def train(
    paths: tuple[str, ...], job: jobs.TrainingJob, reader: jobs.TreeReader, **given: Any
) -> None:
    """Make a sentence encoder from text, which needs no labels and no parser."""
    texts = reader.share(line for path in paths for line in reader.sentences(path))
    train = rae.SentenceEncoder.train
    job.save(train(texts, **job.run, **options.all_settings(given, train)))


@command.command(example='m.safetensors "A dog runs." "A puppy is running."')
@options.model_argument
@click.argument("a")
@click.argument("b")
def compare(model_path: str, a: str, b: str) -> None:
    """Print the cosine of two sentences. Spelling counts, unless the model had --no-extras."""
    (cosine,) = api.load_encoder(model_path).similarity([a], [b])
    printing.print_line(f"{cosine:.4f}")


@command.command(example="m.safetensors pairs.tsv")
@options.model_argument
@click.argument("path", metavar="TABLE")
@click.option("--evaluate", is_flag=True, help="Print only Spearman's correlation with the scores.")
@options.together(*map(options.column_option, _COLUMNS))
@options.threads_option
@options.encoding_options
def table(model_path: str, path: str, evaluate: bool, **given: Any) -> None:
    """Print the cosine of the two texts in each row of a TSV or CSV table."""
    columns = [given.pop(f"{name}_column") for name in _COLUMNS][: 3 if evaluate else 2]
    parts = jobs.compare_table(api.load_encoder(model_path), path=path, columns=columns, **given)
    if evaluate:
        rows, correlation = jobs.correlate_table(path, parts)
        printing.print_table({"rows": rows, "Spearman": f"{correlation:.4f}"})
    else:
        for _, cosines in parts:
            printing.print_lines(f"{cosine:.4f}" for cosine in cosines)


@command.command(example='m.safetensors corpus.txt "A dog runs." -k 3')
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
    as_json: bool,
    reader: jobs.TreeReader,
    **given: Any,
) -> None:
    """Print the corpus's nearest sentences: cosine, number and text, with tabs between."""
    found = api.load_encoder(model_path).nearest(queries, reader.sentences(corpus), **given)
    for number, (query, matches) in enumerate(zip(queries, found, strict=True)):
        if as_json:
            records = [
                {"cosine": round(c, 4), "row": n, "line": n + 1, "text": text}
                for n, c, text in matches
            ]
            printing.print_line(printing.json_line({"query": query, "nearest": records}))
        else:
            lines = [printing.columns([f"{c:.4f}", n + 1, text]) for n, c, text in matches]
            printing.print_lines([""] * (number > 0) + lines)
