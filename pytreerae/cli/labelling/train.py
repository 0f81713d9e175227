from typing import Any

import click

from pytreerae.cli import options, printing
from pytreerae.cli.labelling.tools import RowsAt, Tool


def command_of(tool: Tool) -> click.Command:
    text = "Train on a TSV or CSV table with a header. Rows may lack a label."
    example = "train train.tsv --vectors glove.6B.100d.txt -o m.safetensors"

    @click.command("train", help=tool.with_example(text, example))
    @click.argument("path", metavar="TABLE")
    @options.output_option
    @tool.training_options
    @tool.table_options(labelled=True)
    def command(
        path: str, output: str, table_at: RowsAt, folds: int | None = None, **given: Any
    ) -> None:
        options.check_files(output, path, given["vectors"])
        arguments = options.training_arguments(given, tool.kind.train)
        rows, labels = table_at(path).whole(arguments)
        tool.kind.train(rows, labels, **arguments).save(output)
        if folds:
            printing.print_accuracy(tool.kind.cross_validate(rows, labels, folds, **arguments))

    return command
