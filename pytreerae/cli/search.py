from __future__ import annotations

import json
from typing import Any

import click

import pytreerae as rae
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
@click.option("--precise", is_flag=True, help="Let the model's teacher compute the dense part.")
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
    line_of = _json_line if as_json else _plain_line
    for hits in stored.search(reader, queries, k):
        texts = stored.texts(hits.rows) if decode else None
        hit_records = None if records is None else [records[row] for row in hits.rows]
        printing.print_line(line_of(hits, texts, hit_records))


def _json_line(
    hits: rae.Hits, texts: list[rae.Decoded] | None, records: list[dict[str, Any]] | None
) -> str:
    fields: dict[str, Any] = {"rows": hits.rows}
    fields["scores"] = [round(score, 6) for score in hits.scores]
    if texts is not None:
        fields["texts"] = texts
        fields["exact"] = [text.exact for text in texts]
    if records is not None:
        fields["records"] = records
    return printing.json_line(fields)


def _plain_line(
    hits: rae.Hits, texts: list[rae.Decoded] | None, records: list[dict[str, Any]] | None
) -> str:
    """For each hit: its row, its cosine, any text, and any cells."""
    cells: list[object] = []
    for place, row in enumerate(hits.rows):
        cells += [row, f"{hits.scores[place]:.4f}"]
        if texts is not None:
            cells.append(texts[place])
        if records is not None:
            cells += map(_as_cell, records[place].values())
    return printing.columns(cells)


def _as_cell(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
