"""`classify`, `pairs` and `acts`: each is `train`, `predict` and `evaluate` over a table."""

from __future__ import annotations

import dataclasses
from typing import Any

import click

from pytreerae import jobs
from pytreerae.cli import base, options, printing, training
from pytreerae.cli.labelling.tools import TOOLS, Tool


def _group_of(tool: Tool) -> click.Group:
    group = base.Group(tool.name, help=tool.summary, example="train train.tsv -o m.safetensors")

    @group.command(
        cls=training.TrainCommand,
        example="train.tsv --vectors glove.6B.100d.txt -o m.safetensors",
    )
    @click.argument("path", type=base.INPUT, metavar="TABLE")
    @options.output_option()
    @tool.training_options
    @training.run_options
    @tool.table_options("label")
    def train(path: str, job: jobs.TrainingJob, folds: int | None = None, **given: Any) -> None:
        """Train on a TSV or CSV table with a header. Rows may lack a label."""
        table = tool.table(path, given)
        settings = table.training_settings(options.all_settings(given, tool.kind.train))
        rows = table.whole(settings)
        job.save(tool.kind.train(*rows, parser=table.parser_for(settings), **job.run, **settings))
        if folds and job.leads:
            if table.reader.group.size > 1:
                alone = table.reader.unshared()
                rows = dataclasses.replace(table, reader=alone).whole(settings)
            settings["progress"] = job.run["progress"]
            printing.print_accuracy(tool.kind.cross_validate(*rows, folds, **settings))

    @group.command(example="m.safetensors test.tsv")
    @options.model_argument
    @click.argument("path", metavar="TABLE")
    @options.json_option
    @options.threads_option
    @tool.table_options()
    def predict(model_path: str, path: str, as_json: bool, **given: Any) -> None:
        """Print a label for each row of a table, which needs no label column."""
        model = given["reader"].load(model_path, tool.kind)

        def record(label: str, shares: list[float]) -> str:
            by_label = dict(zip(model.labels, shares, strict=True))
            return printing.json_line({"label": label, "probabilities": by_label})

        for labels, probabilities, _ in tool.table(path, given).predict(model, given["threads"]):
            shares = probabilities.astype(float).round(6).tolist()
            printing.print_lines(map(record, labels, shares) if as_json else labels)

    usage = "[MODEL] TABLE" if tool.has_folds else "MODEL TABLE"

    @group.command(example="m.safetensors test.tsv")
    @click.argument("paths", metavar=usage, nargs=-1, required=True)
    @options.json_option
    @(tool.training_options if tool.has_folds else options.threads_option)
    @tool.table_options("label")
    def evaluate(paths: tuple[str, ...], as_json: bool, **given: Any) -> None:
        """Score a model on a labelled table."""
        folds, progress = given.pop("folds", None), not given.pop("quiet", False)
        if len(paths) != 2 and not (folds and len(paths) == 1):
            or_folds = ", or a table and --folds" if tool.has_folds else ""
            raise click.UsageError(f"Expected a model and a table{or_folds}.")
        model: Any = given["reader"].load(paths[0], tool.kind) if len(paths) == 2 else None
        table = tool.table(paths[-1], given)
        settings = options.all_settings(given, tool.kind.train, "folds")
        if folds:
            held = model.info()["settings"] if model else {}
            if model and not held and "init" not in settings:
                raise click.UsageError("This model started from another; name that by --init.")
            settings = table.training_settings(held | settings | {"progress": progress})
            result = tool.kind.cross_validate(*table.whole(settings), folds, **settings)
        elif settings.keys() - {"threads"}:
            raise click.UsageError("The options for training need --folds.")
        else:
            result = table.score(model, given["threads"])
        printing.print_accuracy(result, as_json)

    return group


commands = list(map(_group_of, TOOLS))
