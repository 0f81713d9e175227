"""Options that several commands share."""

from __future__ import annotations

import functools
import inspect
import json
import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from pytreerae.errors import UsageError

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
_Model = TypeVar("_Model")

model_argument = click.argument("model_path", metavar="MODEL")
input_argument = click.argument("input_path", metavar="INPUT")
threads_option = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="Threads  [default: all cores]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, an object a line.")
count_option = click.option(
    "-n",
    "count",
    type=click.IntRange(min=1),
    default=1,
    metavar="K",
    help="Give up to K, with tabs between.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Draw other trees."
)
tokens_option = click.option("--tokens", is_flag=True, help="Print tokens with spaces between.")


def together(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(
        lambda inner, add: add(inner), reversed(decorators), command
    )


def _read_settings(_: click.Context, __: click.Parameter, pairs: list[str]) -> dict[str, object]:
    settings: dict[str, object] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE")
        name = name.strip().replace("-", "_")
        try:
            settings[name] = json.loads(value.lower())
        except ValueError:
            settings[name] = value
    return settings


text_options = together(
    click.option("--encoding", metavar="NAME", help="The input's encoding, if it is not UTF-8."),
    click.option("--skip-invalid", is_flag=True, help="Read a broken sentence as a blank line."),
)
output_option = click.option(
    "-o", "--output", required=True, metavar="MODEL", help="The model file to write."
)
hidden_option = click.option(
    "--hidden", type=int, metavar="N", help="The size of the model's states."
)
vectors_option = click.option(
    "--vectors", metavar="FILE", help="Word vectors: GloVe, word2vec or fastText .vec."
)
learning_options = together(
    click.option("--epochs", type=int, metavar="N", help="Passes over the input."),
    click.option("--batch-size", type=int, metavar="N", help="Sentences in a batch."),
    click.option("--seed", type=int, metavar="N", help="One seed gives one model  [default: 0]"),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_read_settings,
        help="Change any other setting; `pytreerae info MODEL` lists them.",
    ),
    click.option("-q", "--quiet", is_flag=True, help="Show no progress."),
    threads_option,
)
training_options = together(output_option, hidden_option, learning_options)
_parser_options = together(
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
)


def column_option(name: str) -> Decorator:
    flag = f"--{name.replace('_', '-')}-column"
    return click.option(
        flag, default=name, show_default=True, metavar="NAME", help="In the header."
    )


def load_as(path: str, kind: type[_Model]) -> _Model:
    from pytreerae.api import loading

    return loading.load_as(path, kind)


def all_settings(
    settings: dict[str, Any], named: dict[str, Any], train: Callable[..., object]
) -> dict[str, Any]:
    """For `train`: those of `--set`, and those with an option of their own that was given."""
    for name in settings.keys() & {"cls", *inspect.signature(train).parameters} - named.keys():
        raise UsageError(f"there is no setting {name!r}; --help lists the other options")
    return settings | {name: value for name, value in named.items() if value is not None}


def training_arguments(given: dict[str, Any], train: Callable[..., object]) -> dict[str, Any]:
    """The keywords of `train`, from the `learning_options` and others named as those are."""
    named = dict(given)
    settings, quiet = named.pop("settings", {}), named.pop("quiet", False)
    return all_settings(settings, named, train) | {"progress": not quiet}


def check_files(output: str, *inputs: str | os.PathLike[str] | None) -> None:
    """Training takes minutes, so every mistake in a path is found before it."""
    from pytreerae.formats.output import check_writable
    from pytreerae.formats.source import check_readable

    paths = [path for path in inputs if path is not None]
    for path in paths:
        check_readable(path)
    check_writable(output, paths)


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

    return _parser_options(text_options(with_reader))
