from __future__ import annotations

import click

import pytreerae as rae
from pytreerae.cli import options, printing

_TRAINING, _UNSEEN, _SHOWN = 20_000, 300, 5


@click.command("demo")
@click.option("-o", "--output", metavar="MODEL", help="Keep the model in this file.")
@options.threads_option
def command(output: str | None, threads: int | None) -> None:
    """Train on a small synthetic corpus, and show what comes back. Needs no download.

    \b
    Example:
      pytreerae demo
    """
    from pytreerae.text.synthetic import synthetic_corpus

    if output:
        options.check_files(output)
    click.echo(f"Training on {_TRAINING:,} synthetic sentences from a seeded grammar.", err=True)
    corpus = synthetic_corpus(_TRAINING + _UNSEEN)
    unseen, shown = corpus[_TRAINING:], corpus[-_SHOWN:]
    model = rae.TreeRAE.train(
        corpus[:_TRAINING], hidden=256, word_size=32, batch_size=64, threads=threads, progress=True
    )
    if output:
        model.save(output)
    for tree, reconstruction, alone, paraphrases in zip(
        shown,
        model.reconstruct(shown, copy=False, threads=threads),
        model.decode(model.encode(shown), threads=threads),
        model.paraphrase(shown, threads=threads),
        strict=True,
    ):
        printing.print_table(
            [
                ("original", tree.text),
                ("reconstruction", reconstruction),
                ("vector alone", alone),
                ("paraphrase", "".join(paraphrases) or "(none found)"),
            ]
        )
        printing.print_lines([""])
    result = model.evaluate(unseen, given_trees=False, threads=threads)
    printing.print_lines(
        [
            f"From {model.hidden} numbers each and no tree, {result.exact_text:.1%} of "
            f"{result.sentences} unseen synthetic sentences come back exactly.",
        ]
    )
