"""The `bridge` commands."""

from __future__ import annotations

from typing import Any

import click

import pytreerae as rae
from pytreerae import api, jobs
from pytreerae.cli import base, options, printing, training

command = base.Group(
    "bridge",
    help="Link sentences to other vectors. Those may be of images, or of another encoder.",
    example="write b.safetensors images.npy",
)
_bridge = click.argument("model_path", type=base.INPUT, metavar="BRIDGE")
_outside = click.argument("outside", type=base.INPUT, metavar="OUTSIDE.npy")
_gallery = options.together(
    options.page_option("Write a gallery, and print nothing."),
    click.option(
        "--images", metavar="FOLDER_OR_ZIP", help="For the gallery: what `images embed` read."
    ),
)


def _check_gallery(output: str | None, images: str | None) -> None:
    if bool(output) != bool(images):
        raise click.UsageError("A gallery needs both -o and --images.")


@command.command(
    cls=training.TrainCommand, example="m.safetensors captions.tsv images.npy -o b.safetensors"
)
@options.model_argument
@click.argument("path", type=base.INPUT, metavar="TABLE")
@click.argument("outside", type=base.INPUT, metavar="[OUTSIDE.npy]", required=False)
@click.option(
    "--encoder",
    metavar="NAME",
    help="In place of OUTSIDE: a pretrained encoder's hub name or folder.",
)
@click.option("--prompt", metavar="TEXT", help="What that encoder reads before each text.")
@options.output_option()
@options.hidden_option
@options.learning_options
@training.run_options
@options.reader_options
def train(
    model_path: str,
    path: str,
    outside: str | None,
    encoder: str | None,
    prompt: str | None,
    job: jobs.TrainingJob,
    reader: jobs.TreeReader,
    **given: Any,
) -> None:
    """Learn from a table with the columns `text` and `row`, a row of OUTSIDE from 0. With no such
    column, the rows go in order.

    With --encoder, TABLE is any text, best some thousands of lines like those that you will read.
    The bridge then encodes what it writes, and corrects it.
    """
    if (outside is None) == (encoder is None):
        raise click.UsageError("Give either OUTSIDE.npy or --encoder.")
    if prompt is not None and encoder is None:
        raise click.UsageError("--prompt needs --encoder.")
    settings = options.all_settings(given, rae.Bridge.train)
    model = reader.load(model_path, rae.TreeRAE)
    settings |= job.run
    if outside is None:
        settings |= {"encoder": encoder, "prompt": prompt}
        job.save(jobs.train_bridge_on_text(model, reader, path, **settings))
    else:
        job.save(jobs.train_bridge_on_table(model, reader, path, outside, **settings))


@command.command(example="b.safetensors images.npy queries.txt -k 5")
@_bridge
@_outside
@click.argument("queries", type=base.INPUT, metavar="QUERIES")
@options.nearest_option
@_gallery
@options.json_option
@options.threads_option
@options.reader_options
def search(
    model_path: str, output: str | None, images: str | None, as_json: bool, **given: Any
) -> None:
    """Print a line for each query: the row, from 0, and the score of the vectors that fit it."""
    _check_gallery(output, images)
    bridge = given["reader"].load(model_path, rae.Bridge)
    found = jobs.search_across(bridge, **given)
    if output and images:
        jobs.search_gallery(bridge, found, outside=given["outside"], images=images, output=output)
    for _, hits in found:
        printing.print_hits(hits, as_json)


@command.command(example="b.safetensors images.npy")
@_bridge
@_outside
@options.count_option
@options.rounds_option
@_gallery
@options.json_option
@options.threads_option
def write(
    model_path: str, output: str | None, images: str | None, as_json: bool, **given: Any
) -> None:
    """Print a sentence for each vector."""
    _check_gallery(output, images)
    bridge = api.load_as(model_path, rae.Bridge)
    found = jobs.write_across(bridge, **given)
    if output and images:
        jobs.caption_gallery(bridge, found, outside=given["outside"], images=images, output=output)
    for sentences in found:
        printing.print_choices([sentences], "sentences", False, as_json)
