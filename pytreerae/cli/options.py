"""Options that several commands share."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., None]

model_argument = click.argument("model_path", metavar="MODEL")
input_argument = click.argument("input_path", metavar="INPUT")
threads_option = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="Threads  [default: all cores]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, an object a line.")
tokens_option = click.option("--tokens", is_flag=True, help="Print tokens with spaces between.")

_READER_OPTIONS = [
    click.option(
        "--parser",
        metavar="FILE",
        envvar="PYTREERAE_PARSER",
        show_envvar=True,
        help="A UDPipe model, for input that is text.",
    ),
    click.option(
        "--jobs",
        type=click.IntRange(min=1),
        metavar="N",
        help="Parser processes  [default: all cores]",
    ),
    click.option("--no-cache", is_flag=True, help="Neither read nor keep cached parses."),
    click.option("--encoding", metavar="NAME", help="The input's encoding, if it is not UTF-8."),
    click.option("--skip-invalid", is_flag=True, help="Read a broken sentence as a blank line."),
]


def reader_options(command: Command) -> Command:
    """Adds the options for reading trees, and passes them on as one `reader`."""

    @functools.wraps(command)
    def with_reader(
        parser: str | None,
        jobs: int | None,
        no_cache: bool,
        encoding: str | None,
        skip_invalid: bool,
        **others: Any,
    ) -> None:
        from pytreerae.api.inputs import TreeReader

        jobs = jobs or others.get("threads")
        reader = TreeReader(parser, jobs, not no_cache, encoding, skip_invalid, sys.stderr.isatty())
        command(reader=reader, **others)

    decorated: Command = with_reader
    for option in reversed(_READER_OPTIONS):
        decorated = option(decorated)
    return decorated
