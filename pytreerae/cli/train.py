from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import click

import pytreerae as rae
from pytreerae.cli import options

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader


def _read_settings(_: click.Context, __: click.Parameter, pairs: list[str]) -> dict[str, object]:
    settings = {}
    for pair in pairs:
        name, _equals, value = pair.partition("=")
        try:
            settings[name.strip().replace("-", "_")] = json.loads(value.lower())
        except ValueError:
            raise click.BadParameter(
                f"{pair!r} is not NAME=NUMBER, NAME=true or NAME=false"
            ) from None
    return settings


@click.command("train")
@click.argument("input_paths", metavar="INPUT...", nargs=-1, required=True)
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--vectors", metavar="FILE", help="Word vectors: GloVe, word2vec or fastText .vec.")
@click.option("--dev", metavar="INPUT", help="Show word accuracy on this after each epoch.")
@click.option(
    "--preset", type=click.Choice(["default", "paper"]), default="default", show_default=True
)
@click.option("--hidden", type=int, metavar="N", help="The length of a sentence vector.")
@click.option("--epochs", type=int, metavar="N", help="Passes over the input.")
@click.option("--batch-size", type=int, metavar="N", help="Sentences in a batch.")
@click.option("--seed", type=int, metavar="N", help="One seed gives one model  [default: 0]")
@click.option(
    "--train-embeddings/--freeze-embeddings",
    default=None,
    help="Whether the word vectors learn. The paper preset freezes them.",
)
@click.option("--join-names", is_flag=True, default=None, help="Make one word of a name.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_read_settings,
    help="Change any other setting; `pytreerae info MODEL` lists them.",
)
@click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
@options.threads_option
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
    from pytreerae.formats.output import check_writable
    from pytreerae.formats.source import check_readable

    settings |= {name: value for name, value in named_settings.items() if value is not None}
    # Parsing and training take minutes, so every mistake that can be found now is.
    make_config(preset, settings)
    sources = [path for path in (*input_paths, vectors, dev) if path is not None]
    for path in sources:
        check_readable(path)
    check_writable(output, sources)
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
