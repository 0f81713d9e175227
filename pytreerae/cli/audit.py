"""The `audit` command."""

from __future__ import annotations

from typing import Any

import click

from pytreerae import jobs
from pytreerae.cli import base, options, printing

_NOTE = (
    "This is a lower bound: a larger model, more time or more knowledge of the text would recover "
    "more. Guard the vectors as you would the text."
)


@base.command("audit", example="english vectors.npy lines.txt")
@click.argument("model_path", type=base.INPUT, metavar="MODEL_OR_BRIDGE")
@options.vectors_argument
@click.argument("text_path", type=base.INPUT, metavar="TEXT")
@options.number_option(
    "--sample", "Lines to try, drawn at random.", least=1, default=200, show_default=True
)
@options.number_option(
    "--examples", "The worst lines to show.", least=0, default=5, show_default=True
)
@options.rounds_option
@options.json_option
@options.threads_option
@options.text_options
def command(as_json: bool, **given: Any) -> None:
    """Say how much of their text your vectors give away. TEXT has the line of each vector.

    The vectors alone are written back. The look-up beside that answers each with the line of the
    nearest other vector. Case and punctuation are ignored.
    """
    result = jobs.audit_files(**given)
    if as_json:
        record = {
            "lines": result.lines,
            **result.written._asdict(),
            "look_up": result.look_up._asdict(),
            "examples": [example._asdict() for example in result.examples],
            "note": _NOTE,
        }
        printing.print_line(printing.json_line(record))
        return

    written = result.written
    look_up = result.look_up
    lines = [
        f"{f'Of {result.lines:,} lines':<20}{'written':>8}{'look-up':>9}",
        f"{'words found':<20}{written.words:>8.1%}{look_up.words:>9.1%}",
        f"{'BLEU':<20}{written.bleu:>8.1f}{look_up.bleu:>9.1f}",
        f"{'lines exact':<20}{written.exact:>8.1%}{look_up.exact:>9.1%}",
    ]
    for example in result.examples:
        lines += ["", f"{f'row {example.row}':<12}{example.text}"]
        lines.append(f"{'written':<12}{example.written}")
    printing.print_lines([*lines, "", _NOTE])
