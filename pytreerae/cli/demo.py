from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import click

import pytreerae as rae
from pytreerae.cli import base, options, printing
from pytreerae.progress import say

_TREEBANK, _TEXT, _UNSEEN, _AUTOENCODED = 1500, 4000, 300, 20_000
_PARSER: dict[str, Any] = {"hidden": 48, "word_size": 32, "epochs": 6, "tokenizer_epochs": 2}
_MODEL: dict[str, Any] = {"meaning_size": 256, "ngram_rows": 4096, "writer_hidden": 128}
_QUERY = "the fiddler mended a violin"
_ENDS = "The baker carried a red lantern.", "The tired sailor slept near the bridge."
_REWORDED = "The poet opened the parcel after Greta arrived."
_MESSY = "Order A7X-99231 is  LATE 😡 (naïve café, 東京)"


@base.command("demo", example='"Any line of your own."')
@click.argument("lines", metavar="[LINE]...", nargs=-1)
@click.option(
    "-o",
    "--output",
    type=base.OUTPUT,
    metavar="MODEL",
    help="Also train the default preset on the synthetic corpus, and keep it in this file.",
)
@options.threads_option
def command(lines: tuple[str, ...], output: str | None, threads: int | None) -> None:
    """Train on a synthetic corpus, and show the model at work.

    It needs no download. Given a LINE, it shows only what comes back from that line's vector.
    """
    from pytreerae.text.synthetic import synthetic_corpus

    corpus = synthetic_corpus(_AUTOENCODED if output else _TEXT + _UNSEEN)
    texts = [tree.text for tree in corpus[: _TEXT + _UNSEEN]]
    with tempfile.TemporaryDirectory() as folder:
        say(f"Training a parser on {_TREEBANK:,} trees of a synthetic grammar.")
        path = Path(folder, "parser.safetensors")
        parser = rae.Parser.train(corpus[:_TREEBANK], path, threads=threads, **_PARSER)
        shared: dict[str, Any] = {"parser": parser, "threads": threads}
        say(f"Training a model on {_TEXT:,} plain sentences of that grammar.")
        settings = _for_lines(lines) if lines else {"writer_epochs": 5, "writer_batch_size": 32}
        model = rae.TreeRAE.train(texts[:_TEXT], preset="semantic", **_MODEL, **settings, **shared)
        if output:
            say(f"Training the default preset on {_AUTOENCODED:,} of its trees.")
            rae.TreeRAE.train(corpus, hidden=256, word_size=32, batch_size=64, **shared).save(
                output
            )
        if not lines:
            _show_tasks(model, texts[_TEXT:], threads)
        for line in lines or [_MESSY]:
            _show_round_trip(model, line, threads)
    say("This model knows 200 words. For one that knows English, run `pytreerae setup english`.")


def _for_lines(lines: tuple[str, ...]) -> dict[str, Any]:
    """Real text compresses badly under a model of the synthetic one, so the form gets more room."""
    size = 256 * min(14, 1 + max(len(line.encode(errors="replace")) for line in lines) // 160)
    return {"form_size": size, "writer_epochs": 0, "paraphraser": False}


def _show(title: str, rows: dict[str, str]) -> None:
    printing.print_line(title)
    printing.print_table({f"  {name:14}": text for name, text in rows.items()})
    printing.print_line("")


def _show_tasks(model: rae.TreeRAE, unseen: list[str], threads: int | None) -> None:
    vectors = model.encode(unseen, threads=threads)
    back = model.decode(vectors, threads=threads)
    hits = model.search(_QUERY, vectors, 2, threads=threads)
    found = {f"hit {n}": back[row] for n, row in enumerate(hits.rows, 1)}
    _show(f"Search among the vectors of {len(unseen)} new sentences", {"query": _QUERY} | found)
    path = model.interpolate(_ENDS[0], _ENDS[1], 3, threads=threads)
    _show("A sentence between two", dict(zip(("from", "midpoint", "to"), path, strict=True)))
    (others,) = model.paraphrase([_REWORDED], threads=threads)
    _show("The same, put another way", {"sentence": _REWORDED, "paraphrase": "".join(others)})
    exact = sum(line == decoded for line, decoded in zip(unseen, back, strict=True))
    printing.print_lines(
        [f"{exact} of the {len(unseen)} come back exactly from their vectors.", ""]
    )


def _show_round_trip(model: rae.TreeRAE, line: str, threads: int | None) -> None:
    (vector,) = model.encode([line], threads=threads)
    (back,) = model.decode([vector], threads=threads)
    numbers = " ".join(f"{number:.3f}" for number in vector[:5])
    _show(
        "An exact round trip" if back == line else "A round trip, not exact",
        {"original": line, "vector": f"{numbers} ... ({model.hidden} numbers)", "decoded": back},
    )
