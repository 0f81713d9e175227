"""The arguments that the `rctm` commands share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import click

sides_argument = click.argument("sides", metavar="[SOURCE] TARGET", nargs=-1, required=True)
source_argument = click.argument("source_path", metavar="SOURCE")
labels_option = click.option(
    "--labels", metavar="FILE", help="A label for each line, such as a domain or a speaker."
)
more_models_option = click.option(
    "--with", "more_paths", multiple=True, metavar="MODEL", help="Another model. May be repeated."
)


def read_pairs(
    sides: Sequence[str], labels: str | None, encoding: str | None, skip_invalid: bool
) -> Iterator[str | tuple[str, ...]]:
    """Pairs as the API takes them. A single file gives sentences for a language model."""
    from pytreerae.formats.parallel import scan_aligned

    if len(sides) > 2:
        raise click.UsageError(
            f"expected a source and a target, or one text, not {len(sides)} files"
        )
    for lines in scan_aligned([*sides, *filter(None, [labels])], encoding, skip_invalid):
        yield lines if len(sides) == 2 else ("", *lines) if labels else lines[0]


def read_sources(
    path: str, labels: str | None, encoding: str | None, skip_invalid: bool
) -> Iterator[tuple[str, ...]]:
    from pytreerae.formats.parallel import scan_aligned

    return scan_aligned([path, *filter(None, [labels])], encoding, skip_invalid)
