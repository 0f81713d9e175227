from __future__ import annotations

import click

import pytreerae as rae
from pytreerae.cli import base, options, printing
from pytreerae.progress import say

_LINES = [
    "My card never arrived.",
    "How do I change my PIN?",
    "The flight to Lisbon was cancelled because of the storm.",
    "Take two tablets a day, with food.",
    "The dog chased the cat.",
    "The cat chased the dog.",
    "The cat was chased by the dog.",
    "Our puppy chewed through the sofa again.",
    "Shares fell sharply after the bank raised interest rates.",
    "She scored twice in the final minutes of the match.",
]
_QUERIES = ["bad weather grounded the plane", "what dose of this medicine should I have"]
_COMPARED = _LINES[4:7]
_REWORDED = "The poet opened the parcel after Greta arrived."
_MESSY = "Order A7X-99231 is  LATE 😡 (naïve café, 東京)"
_CLUSTER = [
    "What will the weather be like tomorrow?",
    "Is it going to rain tomorrow?",
    "Give me tomorrow's weather forecast.",
    "Will it be sunny tomorrow?",
]
_SYNTHETIC_TREES = 20_000


@base.command("demo", example='"Any line of your own."')
@click.argument("lines", metavar="[LINE]...", nargs=-1)
@click.option("--write", is_flag=True, help="Also write and paraphrase, which needs a download.")
@click.option(
    "-o",
    "--output",
    type=base.OUTPUT,
    metavar="MODEL",
    help="Also train the default preset on a synthetic corpus, and keep it in this file.",
)
@options.threads_option
def command(lines: tuple[str, ...], write: bool, output: str | None, threads: int | None) -> None:
    """Show `english` at work.

    It needs no download. Given a LINE, it shows only what comes back from that line's vector.
    """
    from pytreerae.api import load_as

    model = load_as("english", rae.TreeRAE)
    if not lines:
        _show_tasks(model, threads)
    for line in lines or [_MESSY]:
        _show_round_trip(model, line, threads)
    if write:
        _show_writing(model, threads)
    if output:
        _train_autoencoder(model, output, threads)
    if not write:
        say("`pytreerae demo --write` also writes and paraphrases. It fetches 330 MB, once.")


def _show(title: str, rows: dict[str, str]) -> None:
    printing.print_line(title)
    printing.print_table({f"  {name:14}": text for name, text in rows.items()})
    printing.print_line("")


def _show_tasks(model: rae.TreeRAE, threads: int | None) -> None:
    vectors = model.encode(_LINES, threads=threads)
    rows = {}
    for number, query in enumerate(_QUERIES, 1):
        (row,) = model.search(query, vectors, 1, threads=threads).rows
        rows[f"query {number}"] = query
        rows[f"hit {number}"] = model.decode(vectors[row], threads=threads)[0]
    _show(f"Search among the vectors of {len(_LINES)} lines", rows)

    compared = model.encode(_COMPARED, threads=threads)
    cosines = compared @ compared[0]
    rows = {f"{cosine:.3f}": line for cosine, line in zip(cosines, _COMPARED, strict=True)}
    _show("Who did what counts: cosines with the first line", rows)


def _show_writing(model: rae.TreeRAE, threads: int | None) -> None:
    centroid = model.encode(_CLUSTER, threads=threads).mean(axis=0)
    (written,) = model.decode(centroid, threads=threads)
    members = {f"line {number}": line for number, line in enumerate(_CLUSTER, 1)}
    _show("A sentence for the mean of their vectors", members | {"written": written})

    (paraphrases,) = model.paraphrase([_REWORDED], threads=threads)
    _show("The same, put another way", {"sentence": _REWORDED, "paraphrase": "".join(paraphrases)})


def _show_round_trip(model: rae.TreeRAE, line: str, threads: int | None) -> None:
    (vector,) = model.encode([line], threads=threads)
    (back,) = model.decode([vector], method="exact", threads=threads)
    numbers = " ".join(f"{number:.3f}" for number in vector[:5])
    _show(
        "An exact round trip" if back == line else "A round trip, not exact",
        {"original": line, "vector": f"{numbers} ... ({model.hidden} numbers)", "decoded": back},
    )


def _train_autoencoder(english: rae.TreeRAE, output: str, threads: int | None) -> None:
    from pytreerae.text.synthetic import synthetic_corpus

    say(f"Training the default preset on {_SYNTHETIC_TREES:,} trees of a synthetic grammar.")
    model = rae.TreeRAE.train(
        synthetic_corpus(_SYNTHETIC_TREES),
        parser=english.parser,
        hidden=256,
        word_size=32,
        batch_size=64,
        threads=threads,
    )
    model.save(output)
