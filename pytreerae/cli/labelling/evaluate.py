from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

import pytreerae as rae
from pytreerae.cli import options, printing
from pytreerae.cli.labelling.tools import LabelledRows, RowsAt, Tool


def command_of(tool: Tool) -> click.Command:
    text = "Score a model on a labelled table."
    usage = "[MODEL] TABLE" if tool.has_folds else "MODEL TABLE"
    training_options = tool.training_options if tool.has_folds else options.threads_option

    @click.command("evaluate", help=tool.with_example(text, "evaluate m.safetensors test.tsv"))
    @click.argument("paths", metavar=usage, nargs=-1, required=True)
    @options.json_option
    @training_options
    @tool.table_options(labelled=True)
    def command(
        paths: tuple[str, ...],
        as_json: bool,
        table_at: RowsAt,
        folds: int | None = None,
        **given: Any,
    ) -> None:
        if len(paths) != 2 and not (folds and len(paths) == 1):
            or_folds = ", or a table and --folds" if tool.has_folds else ""
            raise click.UsageError(f"Expected a model and a table{or_folds}.")
        model = options.load_as(paths[0], tool.kind) if len(paths) == 2 else None
        train = tool.kind.cross_validate if folds else tool.kind.train
        table, arguments = table_at(paths[-1]), options.training_arguments(given, train)
        if folds:
            arguments = (model.info()["settings"] if model else {}) | arguments
            result = train(*table.whole(arguments), folds, **arguments)
        elif arguments.keys() - {"threads", "progress"}:
            raise click.UsageError("The options for training need --folds.")
        else:
            result = _score(model, table, given["threads"])
        printing.print_accuracy(result, as_json)

    return command


def _score(model: Any, table: LabelledRows, threads: int | None) -> rae.Accuracy:
    from pytreerae.api.labellers import Pass
    from pytreerae.tasks.classify.labels import label_texts
    from pytreerae.tasks.classify.scoring import accuracy_of

    def outcomes() -> Iterator[tuple[str, str]]:
        labelling = Pass(model, threads)
        for rows, labels in table.parts(model.info()["settings"]):
            yield from zip(labelling.label(rows)[0], label_texts(labels, len(rows)), strict=True)

    return accuracy_of(outcomes())
