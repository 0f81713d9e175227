"""`classify`, `pairs` and `acts`: each is `train`, `predict` and `evaluate` over a table."""

from __future__ import annotations

import dataclasses
from typing import Any

import click

from pytreerae import jobs
from pytreerae.cli import base, options, printing, training
from pytreerae.cli.labelling.tools import TOOLS, Tool


def _train_command(tool: Tool) -> Any:
    @base.command(
        cls=training.TrainCommand, example="train.tsv --vectors glove.6B.100d.txt -o m.safetensors"
    )
    @click.argument("path", type=base.INPUT, metavar="TABLE")
    @options.output_option()
    @tool.training_options
    @training.run_options
    @tool.table_options(with_labels=True)
    def train(path: str, job: jobs.TrainingJob, folds: int | None = None, **given: Any) -> None:
        """Train on a TSV or CSV table with a header. Rows may lack a label."""
        table = tool.take_table(path, given)
        settings = table.training_settings(options.all_settings(given, tool.kind.train))
        rows, labels = table.whole(settings)
        parser = table.parser_for(settings)
        job.save(tool.kind.train(rows, labels, parser=parser, **job.run, **settings))
        if not folds or not job.leads:
            return
        if table.reader.group.size > 1:  # the leader cross-validates alone, on every row
            unshared = dataclasses.replace(table, reader=table.reader.unshared())
            rows, labels = unshared.whole(settings)
        settings["progress"] = job.run["progress"]
        printing.print_accuracy(tool.kind.cross_validate(rows, labels, folds, **settings))

    return train


def _predict_command(tool: Tool) -> Any:
    @base.command(example="m.safetensors test.tsv")
    @options.model_argument
    @click.argument("path", metavar="TABLE")
    @options.json_option
    @options.threads_option
    @tool.table_options(with_labels=False)
    def predict(
        model_path: str, path: str, as_json: bool, threads: int | None, **given: Any
    ) -> None:
        """Print a label for each row of a table, which needs no label column."""
        table = tool.take_table(path, given)
        model = table.reader.load(model_path, tool.kind)

        def record(label: str, probabilities: list[float]) -> str:
            by_label = dict(zip(model.labels, probabilities, strict=True))
            return printing.json_line({"label": label, "probabilities": by_label})

        for part in table.predict(model, threads):
            if as_json:
                rounded = part.probabilities.astype(float).round(6).tolist()
                printing.print_lines(map(record, part.labels, rounded))
            else:
                printing.print_lines(part.labels)

    return predict


def _evaluate_command(tool: Tool) -> Any:
    usage = "[MODEL] TABLE" if tool.has_folds else "MODEL TABLE"

    @base.command(example="m.safetensors test.tsv")
    @click.argument("paths", metavar=usage, nargs=-1, required=True)
    @options.json_option
    @(tool.training_options if tool.has_folds else options.threads_option)
    @tool.table_options(with_labels=True)
    def evaluate(
        paths: tuple[str, ...],
        as_json: bool,
        folds: int | None = None,
        quiet: bool = False,
        **given: Any,
    ) -> None:
        """Score a model on a labelled table."""
        has_model = len(paths) == 2
        if not has_model and not (folds and len(paths) == 1):
            or_folds = ", or a table and --folds" if tool.has_folds else ""
            raise click.UsageError(f"Expected a model and a table{or_folds}.")
        table = tool.take_table(paths[-1], given)
        model: Any = table.reader.load(paths[0], tool.kind) if has_model else None
        settings = options.all_settings(given, tool.kind.train, "folds")
        if folds:
            model_settings = model.info()["settings"] if model else {}
            if model and not model_settings and "init" not in settings:
                raise click.UsageError("This model started from another; name that by --init.")
            settings = table.training_settings(model_settings | settings | {"progress": not quiet})
            rows, labels = table.whole(settings)
            result = tool.kind.cross_validate(rows, labels, folds, **settings)
        elif settings.keys() - {"threads"}:
            raise click.UsageError("The options for training need --folds.")
        else:
            result = table.score(model, given["threads"])
        printing.print_accuracy(result, as_json)

    return evaluate


commands = [
    base.Group(
        tool.name,
        commands=[_train_command(tool), _predict_command(tool), _evaluate_command(tool)],
        help=tool.summary,
        example="train train.tsv -o m.safetensors",
    )
    for tool in TOOLS
]
