from __future__ import annotations

from typing import Any

import click

import pytreerae as rae
from pytreerae import api, jobs
from pytreerae.cli import base, options, printing


@base.command("duplicates", example="m.safetensors test.npy --threshold 0.95 --decode")
@options.model_argument
@options.vectors_argument
@click.option("--threshold", default=0.9, show_default=True, metavar="T", help="The least cosine.")
@click.option("--groups", is_flag=True, help="Print a line of rows for each group, not each pair.")
@click.option(
    "--keep-opposites",
    is_flag=True,
    help="Go by the cosine alone, even where numbers, negation or roles differ.",
)
@click.option(
    "--all-pairs", is_flag=True, help="Compare every two rows even above 100,000, which is slow."
)
@options.decode_option
@options.json_option
@options.threads_option
def command(
    model_path: str,
    path: str,
    threshold: float,
    groups: bool,
    keep_opposites: bool,
    all_pairs: bool,
    decode: bool,
    as_json: bool,
    threads: int | None,
) -> None:
    """Find stored vectors that are near. Each line has two rows, from 0, and their cosine."""
    model = api.load_as(model_path, api.Embedder)
    stored = jobs.StoredVectors(
        model, path, with_texts=decode, threads=threads, all_pairs=all_pairs
    )
    if groups:
        for rows in stored.groups(threshold, keep_opposites):
            printing.print_line(_group_line(rows, stored.texts(rows) if decode else [], as_json))
        return
    for pairs in stored.duplicates(threshold, keep_opposites):
        texts = stored.texts([row for pair in pairs for row in pair[:2]]) if decode else []
        printing.print_lines(
            _pair_line(pair, texts[2 * n : 2 * n + 2], as_json) for n, pair in enumerate(pairs)
        )


def _pair_line(pair: rae.Duplicate, texts: list[rae.Decoded], as_json: bool) -> str:
    if not as_json:
        return printing.columns([*pair[:2], f"{pair.score:.4f}", *texts])
    record = {"rows": pair[:2], "score": round(pair.score, 6)}
    return printing.json_line(record | _text_fields(texts))


def _group_line(rows: list[int], texts: list[rae.Decoded], as_json: bool) -> str:
    if not as_json:
        return printing.columns([*rows, *texts])
    return printing.json_line({"rows": rows} | _text_fields(texts))


def _text_fields(texts: list[rae.Decoded]) -> dict[str, Any]:
    return {"texts": texts, "exact": [text.exact for text in texts]} if texts else {}
