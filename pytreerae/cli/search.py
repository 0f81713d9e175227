from __future__ import annotations

import click

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import base, options, printing


@base.command(
    "search", example='echo "where is my card" | {} m.safetensors test.npy - -k 3 --decode'
)
@options.model_argument
@options.vectors_argument
@click.argument("queries", type=base.INPUT, metavar="QUERIES")
@options.nearest_option
@options.decode_option
@options.json_option
@options.threads_option
@options.reader_options
def command(
    model_path: str,
    path: str,
    queries: str,
    k: int,
    decode: bool,
    as_json: bool,
    reader: jobs.TreeReader,
    threads: int | None,
) -> None:
    """Find the nearest stored vectors. A query's line has their rows, from 0, and cosines."""
    stored = jobs.StoredVectors(reader.load(model_path, rae.TreeRAE), path, threads)
    for hits in stored.search(reader, queries, k):
        printing.print_hits(hits, stored.texts(hits.rows) if decode else None, as_json)
