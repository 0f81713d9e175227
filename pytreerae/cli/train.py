from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

import click

import pytreerae as rae
from pytreerae.cli import options, training

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader


class _Train(training.TrainCommand):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Lets `--paraphrases` take every file up to the next option."""
        spread: list[str] = []
        for arg in args:
            follows_file = spread[-2:-1] == ["--paraphrases"] and not arg.startswith("-")
            spread += ["--paraphrases", arg] if follows_file else [arg]
        return super().parse_args(ctx, spread)


@click.command("train", cls=_Train)
@click.argument("input_paths", metavar="INPUT...", nargs=-1)
@options.training_options
@options.vectors_option
@click.option("--dev", metavar="INPUT", help="Show word accuracy on this after each epoch.")
@click.option(
    "--paraphrases",
    multiple=True,
    metavar="FILE...",
    help="Line-aligned inputs that say the same, to learn wordings from.",
)
@click.option("--dialogue", metavar="TABLE", help="Columns `prompt` and `response`, for `respond`.")
@click.option("--preset", type=click.Choice(["default", "paper"]), help="[default: default]")
@click.option(
    "--train-embeddings/--freeze-embeddings",
    default=None,
    help="Whether the word vectors learn. The paper preset freezes them.",
)
@click.option("--join-names", is_flag=True, default=None, help="Make one word of a name.")
@training.run_options
@options.reader_options
def command(
    input_paths: tuple[str, ...],
    output: str,
    vectors: str | None,
    dev: str | None,
    paraphrases: tuple[str, ...],
    dialogue: str | None,
    preset: str | None,
    init_path: str | None,
    settings: dict[str, Any],
    reader: TreeReader,
    **given: Any,
) -> None:
    """Train an autoencoder. With no INPUT, it trains on the paraphrases or the responses.

    \b
    Example:
      pytreerae train train.conllu --vectors glove.6B.100d.txt --dev dev.conllu -o m.safetensors
    """
    from pytreerae.models.tree_rae.config import make_config

    inputs = [*input_paths, vectors, dev, *paraphrases, dialogue, init_path]
    with training.training_job(output, given, inputs) as job:
        settings = options.all_settings(settings, given, rae.TreeRAE.train)
        init = None if init_path is None else options.load_as(init_path, rae.TreeRAE)
        if init is None:
            make_config(preset or "default", settings)
        if not (input_paths or paraphrases or dialogue):
            raise click.UsageError("Missing argument 'INPUT...'.")
        cores, group = job.group.cores(), job.group
        reader = dataclasses.replace(
            reader,
            jobs=reader.jobs or cores,
            progress=job.arguments["progress"] and group.leads,
            rank=group.rank,
            ranks=group.size,
        )
        dev_trees = None if dev is None else reader.whole([dev])
        aligned = reader.aligned(paraphrases)
        turns = reader.dialogue(dialogue) if dialogue else None
        sentences = reader.whole(input_paths or paraphrases)
        job.model = rae.TreeRAE.train(
            turns[1] if turns and not (input_paths or paraphrases) else sentences,
            dev=dev_trees,
            paraphrases=aligned,
            dialogue=turns,
            vectors=vectors,
            preset=preset,
            init=init,
            **job.arguments,
            **settings,
        )
