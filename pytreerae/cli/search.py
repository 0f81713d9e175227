from __future__ import annotations

import click

from pytreerae import api, jobs
from pytreerae.cli import base, options, printing, prompts


@base.command(
    "search", example='echo "where is my card" | {} m.safetensors test.npy - -k 3 --decode'
)
@options.model_argument
@options.vectors_argument
@click.argument("queries", type=base.INPUT, metavar="QUERIES")
@options.nearest_option
@options.decode_option
@options.file_option("--table", "TABLE", "What was encoded. Print each hit's own columns too.")
@options.precise_option
@prompts.prompt_options
@options.json_option
@options.threads_option
@options.reader_options
def command(
    model_path: str,
    path: str,
    queries: str,
    k: int,
    decode: bool,
    table: str | None,
    precise: bool,
    prompt: str | None,
    prompt_name: str | None,
    as_json: bool,
    reader: jobs.TreeReader,
    threads: int | None,
) -> None:
    """Find the nearest stored vectors. A query's line has their rows, from 0, and cosines."""
    if table == queries == "-":
        raise click.UsageError("The queries and --table cannot both come from standard input.")
    model = prompts.prompted(reader.load(model_path, api.Embedder), prompt, prompt_name)
    if precise:
        model = api.precisely(model)
    stored = jobs.StoredVectors(model, path, with_texts=decode, threads=threads)
    records = None
    if table is not None:
        records = stored.records(reader, table)
        reader = jobs.reader_beside_table(reader, queries)
    for hits in stored.search(reader, queries, k):
        texts = stored.texts(hits.rows) if decode else None
        hit_records = None if records is None else [records[row] for row in hits.rows]
        printing.print_hits(hits, as_json, texts, hit_records)
