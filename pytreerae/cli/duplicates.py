from __future__ import annotations

import click

import pytreerae as rae
from pytreerae import api, jobs
from pytreerae.cli import base, options, printing


@base.command("duplicates", example="m.safetensors test.npy --threshold 0.95 --decode")
@options.model_argument
@options.vectors_argument
@click.option("--threshold", default=0.9, show_default=True, metavar="T", help="The least cosine.")
@click.option(
    "--keep-opposites",
    is_flag=True,
    help="Go by the cosine alone, even where numbers, negation or roles differ.",
)
@options.decode_option
@options.json_option
@options.threads_option
def command(
    model_path: str,
    path: str,
    threshold: float,
    keep_opposites: bool,
    decode: bool,
    as_json: bool,
    threads: int | None,
) -> None:
    """Find stored vectors that are near. Each line has two rows, from 0, and their cosine."""
    model = api.load_as(model_path, api.Embedder)
    stored = jobs.StoredVectors(model, path, with_texts=decode, threads=threads)
    for pairs in stored.duplicates(threshold, keep_opposites):
        texts = stored.texts([row for pair in pairs for row in pair[:2]]) if decode else []
        printing.print_lines(
            _line(pair, texts[2 * n : 2 * n + 2], as_json) for n, pair in enumerate(pairs)
        )


def _line(pair: rae.Duplicate, texts: list[rae.Decoded], as_json: bool) -> str:
    if not as_json:
        return printing.columns([*pair[:2], f"{pair.score:.4f}", *texts])
    record = {"rows": pair[:2], "score": round(pair.score, 6)}
    if texts:
        record |= {"texts": texts, "exact": [text.exact for text in texts]}
    return printing.json_line(record)
