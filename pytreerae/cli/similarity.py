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
    settings = options.all_settings(given, rae.SentenceEncoder.train)
    job.save(rae.SentenceEncoder.train(texts, **job.run, **settings))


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
def table(
    model_path: str,
    path: str,
    evaluate: bool,
    text_a_column: str,
    text_b_column: str,
    score_column: str,
    reader: jobs.TreeReader,
    threads: int | None,
) -> None:
    """Print the cosine of the two texts in each row of a TSV or CSV table."""
    columns = [text_a_column, text_b_column]
    if evaluate:
        columns.append(score_column)
    model = api.load_encoder(model_path)
    parts = jobs.compare_table(model, reader, path=path, columns=columns, threads=threads)
    if evaluate:
        rows, correlation = jobs.correlate_table(path, parts)
        printing.print_table({"rows": rows, "Spearman": f"{correlation:.4f}"})
    else:
        for part in parts:
            printing.print_lines(f"{cosine:.4f}" for cosine in part.cosines)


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
    k: int,
    as_json: bool,
    reader: jobs.TreeReader,
    threads: int | None,
) -> None:
    """Print the corpus's nearest sentences: cosine, number and text, with tabs between.

    The number counts sentences from 1, so in plain text it is the line. JSON also has the row,
    from 0.
    """
    model = api.load_encoder(model_path)
    found = model.nearest(queries, jobs.texts_for(model, reader, corpus), k, threads=threads)
    for place, (query, matches) in enumerate(zip(queries, found, strict=True)):
        if as_json:
            records = [
                {"cosine": round(cosine, 4), "row": row, "line": row + 1, "text": text}
                for row, cosine, text in matches
            ]
            printing.print_line(printing.json_line({"query": query, "nearest": records}))
            continue
        if place > 0:
            printing.print_line("")
        printing.print_lines(
            printing.columns([f"{cosine:.4f}", row + 1, text]) for row, cosine, text in matches
        )
