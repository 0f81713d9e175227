import click

import pytreerae as rae
from pytreerae.cli import base, options, printing
from pytreerae.progress import say

_TRAINING, _UNSEEN, _SHOWN = 20_000, 300, 5


@base.command("demo", example="")
@click.option(
    "-o", "--output", type=base.OUTPUT, metavar="MODEL", help="Keep the model in this file."
)
@options.threads_option
def command(output: str | None, threads: int | None) -> None:
    """Train on a small synthetic corpus, and show what comes back. Needs no download."""
    from pytreerae.text.synthetic import synthetic_corpus

    say(f"Training on {_TRAINING:,} synthetic sentences from a seeded grammar.")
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
        rows = {"original": tree.text, "reconstruction": reconstruction, "vector alone": alone}
        printing.print_table(rows | {"paraphrase": "".join(paraphrases) or "(none found)"})
        printing.print_line("")
    result = model.evaluate(unseen, given_trees=False, threads=threads)
    printing.print_line(
        f"From {model.hidden} numbers each and no tree, {result.exact_text:.1%} of "
        f"{result.sentences} unseen synthetic sentences come back exactly."
    )
