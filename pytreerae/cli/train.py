from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import pytreerae as rae
from pytreerae.cli import options

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader


@click.command("train")
@click.argument("input_paths", metavar="INPUT...", nargs=-1, required=True)
@options.training_options
@click.option("--vectors", metavar="FILE", help="Word vectors: GloVe, word2vec or fastText .vec.")
@click.option("--dev", metavar="INPUT", help="Show word accuracy on this after each epoch.")
@click.option(
    "--preset", type=click.Choice(["default", "paper"]), default="default", show_default=True
)
@click.option(
    "--train-embeddings/--freeze-embeddings",
    default=None,
    help="Whether the word vectors learn. The paper preset freezes them.",
)
@click.option("--join-names", is_flag=True, default=None, help="Make one word of a name.")
@options.reader_options
def command(
    input_paths: tuple[str, ...],
    output: str,
    vectors: str | None,
    dev: str | None,
    preset: str,
    settings: dict[str, Any],
    quiet: bool,
    threads: int | None,
    reader: TreeReader,
    **named_settings: Any,
) -> None:
    """Train an autoencoder.

    \b
    Example:
      pytreerae train train.conllu --vectors glove.6B.100d.txt --dev dev.conllu -o m.safetensors
    """
    from pytreerae.autoencoder.config import make_config

    settings = options.all_settings(settings, named_settings)
    make_config(preset, settings)
    options.check_files(output, *input_paths, vectors, dev)
    reader.progress = not quiet
    model = rae.TreeRAE.train(
        dev=None if dev is None else reader.whole([dev]),
        trees=reader.whole(input_paths),
        vectors=vectors,
        preset=preset,
        threads=threads,
        progress=not quiet,
        **settings,
    )
    model.save(output)
