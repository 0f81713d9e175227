from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import click

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import base, options, printing


@base.command("compare", example="m.safetensors test.txt -o table.html")
@options.model_argument
@options.input_argument
@options.page_option("Write the table as a page, and print nothing.")
@options.paraphrase_method_option
@options.seed_option
@options.json_option
@options.threads_option
@options.reader_options
def command(model_path: str, output: str | None, as_json: bool, **given: Any) -> None:
    """Show each sentence, its reconstruction and a paraphrase.

    This is the paper's Table 1. The reconstruction copies nothing from the input: an autoencoder
    decodes it through the sentence's tree, and a semantic model writes it from the meaning alone.
    """
    if output and as_json:
        raise click.UsageError("-o writes a page, so it cannot go with --json.")
    model = given["reader"].load(model_path, rae.TreeRAE)
    parts = jobs.compare_file(model, **given)
    if output:
        jobs.write_comparisons(itertools.chain.from_iterable(parts), output)
        return
    for rows in parts:
        if as_json:
            printing.print_lines(printing.json_line(row._asdict()) for row in rows)
        else:
            printing.print_lines(line for row in rows for line in _labelled_lines(row))


def _labelled_lines(row: jobs.Comparison) -> Iterator[str]:
    """One sentence above another, as in the paper, and then a gap. A blank line gives none."""
    if row.original:
        width = max(map(len, row._fields))
        for name, text in row._asdict().items():
            yield f"{name:<{width}}  {text}".rstrip()
        yield ""
