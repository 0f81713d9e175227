"""The `pytreerae` command: its subcommands, and how a failure reaches the user."""

import functools
import io
import os
import shlex
import signal
import sys
import warnings
from pathlib import Path
from typing import Any

import click

from pytreerae.cli import (
    audit,
    augment,
    bridge,
    compare,
    decode,
    demo,
    duplicates,
    encode,
    evaluate,
    fetch,
    images,
    info,
    interpolate,
    labelling,
    paraphrase,
    parse,
    passages,
    printing,
    rctm,
    reconstruct,
    respond,
    search,
    settings,
    setup,
    show,
    similarity,
    topics,
    train,
    train_writer,
)
from pytreerae.errors import Error, PytreeraeWarning, argument_style, is_closed_pipe
from pytreerae.progress import say
from pytreerae.text.counted_warnings import counting_warnings


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of use, not of the alphabet."""
        return list(self.commands)

    def main(self, *args: Any, **options: Any) -> Any:
        if sys.stderr is None:  # as under a scheduler that has closed it
            sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
        with printing.guarded_output():
            return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        """Runs a subcommand, and turns what it raises into one message and a status."""
        old_style = argument_style.set(_as_flag)
        ctx.call_on_close(functools.partial(argument_style.reset, old_style))
        with warnings.catch_warnings():
            warnings.simplefilter("default", PytreeraeWarning)
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            try:
                with counting_warnings():
                    result = super().invoke(ctx)
                sys.stdout.flush()
                return result
            except KeyboardInterrupt:
                ctx.exit(128 + signal.SIGINT)
            except click.ClickException as error:
                text = io.StringIO()
                error.show(text)  # click would pass on a user's escapes
                say(text.getvalue().rstrip())
                ctx.exit(error.exit_code)
            except Error as error:
                raise click.ClickException(str(error)) from None
            except MemoryError:
                raise click.ClickException("out of memory; try a smaller model or batch") from None
            except OSError as error:
                if is_closed_pipe(error):
                    ctx.exit(0)
                raise click.ClickException(str(error)) from None


def _as_flag(name: str, value: object) -> str:
    flag = f"--{name.replace('_', '-')}"
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"


@click.group(
    cls=_Commands,
    commands=[
        *(m.command for m in (demo, setup, train, train_writer)),
        *(m.command for m in (encode, decode, search, duplicates, passages)),
        *(m.command for m in (interpolate, topics, bridge, audit, images, reconstruct, evaluate)),
        *(m.command for m in (compare, show, paraphrase, augment, respond)),
        *(m.command for m in (parse, rctm, similarity)),
        *labelling.commands,
        *(m.command for m in (fetch, info, settings)),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="pytreerae", prog_name="pytreerae")
def main() -> None:
    """Turn sentences into vectors, and vectors back into sentences.

    An INPUT is text with one sentence a line, a table (CSV, TSV, JSON lines, Parquet or Excel)
    with a column `text`, or CoNLL-U. Text needs --parser, or a model that carries one. `-` is
    standard input, and a .gz file reads like its content.

    \b
    Example:
      pytreerae demo
      pytreerae encode english lines.txt -o lines.npy
    """
