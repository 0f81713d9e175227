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
    precise: bool,
    prompt: str | None,
    prompt_name: str | None,
    as_json: bool,
    reader: jobs.TreeReader,
    threads: int | None,
) -> None:
    """Find the nearest stored vectors. A query's line has their rows, from 0, and cosines."""
    model = prompts.prompted(reader.load(model_path, api.Embedder), prompt, prompt_name)
    if precise:
        model = api.precisely(model)
    stored = jobs.StoredVectors(model, path, with_texts=decode, threads=threads)
    for hits in stored.search(reader, queries, k):
        texts = stored.texts(hits.rows) if decode else None
        if as_json and texts is not None:
            scores = [round(score, 6) for score in hits.scores]
            record = {"rows": hits.rows, "scores": scores, "texts": texts}
            exact = [text.exact for text in texts]
            printing.print_line(printing.json_line(record | {"exact": exact}))
        else:
            printing.print_hits(hits, texts, as_json)
