"""The arguments that the `rctm` commands share."""

import click

from pytreerae.cli import base, options


def _at_most_two(_: click.Context, __: click.Parameter, sides: tuple[str, ...]) -> tuple[str, ...]:
    if len(sides) > 2:
        raise click.UsageError(
            f"expected a source and a target, or one text, not {len(sides)} files"
        )
    return sides


sides_argument = click.argument(
    "sides",
    type=base.INPUT,
    metavar="[SOURCE] TARGET",
    nargs=-1,
    required=True,
    callback=_at_most_two,
)
source_argument = click.argument("source", type=base.INPUT)
nbest_argument = click.argument("nbest", type=base.INPUT)
labels_option = options.file_option(
    "--labels", "FILE", "A label for each line, such as a domain or a speaker."
)
more_models_option = click.option(
    "--with",
    "more_paths",
    type=base.INPUT,
    multiple=True,
    metavar="MODEL",
    help="Another model. May be repeated.",
)
