from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

import pytreerae as rae
from pytreerae.cli import options
from pytreerae.text.drawing import Sketch, as_html, as_svg, as_text

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader


@click.command("show")
@click.argument("paths", metavar="[MODEL] INPUT", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    default="-",
    metavar="FILE",
    help="A name in .html gets a page, in .svg one sentence, and any other, text.",
)
@options.threads_option
@options.reader_options
def command(paths: tuple[str, ...], output: str, threads: int | None, reader: TreeReader) -> None:
    """Draw each sentence's tree. With a MODEL, add the word that comes back at each node.

    \b
    Example:
      pytreerae show m.safetensors test.conllu -o trees.html
    """
    from pytreerae.formats.output import open_output

    suffix = Path(output).suffix.lower()
    if len(paths) > 2 or paths[-1].endswith(".safetensors"):
        raise click.UsageError("Expected an input, or a model and an input.")
    if suffix in (".png", ".jpg", ".jpeg", ".pdf"):
        raise rae.UsageError(f"{output}: a picture is written as .svg or .html, not as {suffix}")
    options.check_files(output, *paths)
    model = options.load_as(paths[0], rae.TreeRAE) if len(paths) == 2 else None
    sketches = (s for part in reader.parts(paths[-1]) for s in _sketches(part, model, threads))
    if suffix in (".html", ".htm"):
        pieces = as_html(sketches)
    elif suffix == ".svg":
        first = list(itertools.islice((sketch for sketch in sketches if sketch.words), 2))
        if len(first) != 1:
            raise rae.InputError(paths[-1], None, "an SVG holds one sentence; write .html for more")
        pieces = map(as_svg, first)
    else:
        pieces = (f"{line}\n" for sketch in sketches for line in [*as_text(sketch), ""])
    with open_output(output) as file:
        file.writelines(piece.encode() for piece in pieces)


def _sketches(
    trees: rae.Corpus, model: rae.TreeRAE | None, threads: int | None
) -> Iterator[Sketch]:
    from pytreerae.text.corpus import corpus_of

    if model is None:
        return (Sketch(tree.words, tree.heads, tree.relations) for tree in trees)
    # The model's own view of each tree, in which a name may be one word.
    pairs = zip(
        corpus_of(model._prepared(trees)),
        model.reconstruct(trees, copy=False, threads=threads),
        strict=True,
    )
    return (Sketch(tree.words, tree.heads, tree.relations, back.tokens) for tree, back in pairs)
