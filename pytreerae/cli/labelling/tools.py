"""What sets the three tools apart."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import click

import pytreerae as rae
from pytreerae import jobs
from pytreerae.cli import options
from pytreerae.cli.options import Decorator

_PART_ROWS = 2048


@dataclass(frozen=True)
class Tool:
    name: str
    class_name: str
    summary: str
    columns: tuple[str, ...]  # the default names of those that make a row
    training_options: Decorator
    has_folds: bool = False

    @property
    def kind(self) -> Any:
        return getattr(rae, self.class_name)

    def table_options(self, *label: str) -> Decorator:
        columns = map(options.column_option, (*self.columns, *label))
        return options.together(*columns, options.parser_options)

    def table(self, path: str, given: dict[str, Any]) -> jobs.LabelledRows:
        """Takes the `table_options` out of `given`."""
        reader = given.pop("reader")
        given["text_column"] = reader.text_column
        columns = [given[f"{name}_column"] for name in self.columns]
        for name in {"text", *self.columns}:
            del given[f"{name}_column"]
        label = [given.pop("label_column")] if "label_column" in given else []
        return jobs.LabelledRows(reader, path, columns, label, _PART_ROWS)


_extras = click.option(
    "--extras/--no-extras",
    default=None,
    help="Whether extra features join the model  [default: they do]",
)
_composition = click.option(
    "--composition",
    type=click.Choice(["linear", "tensor", "matrix-vector"]),
    help="[default: linear]",
)
_encoder = click.option(
    "--encoder",
    type=click.Choice(["binary", "tree"]),
    help="Greedy binary trees, or dependency trees, which need --parser  [default: binary]",
)
_init = options.file_option("--init", "MODEL", "Start from this semantic model.")
_folds = options.number_option("--folds", "Cross-validate in K folds.", least=2, metavar="K")


def _for_training(*own: Decorator) -> Decorator:
    return options.together(options.vectors_option, *own, _extras, options.learning_options)


TOOLS = (
    Tool(
        "classify",
        "Classifier",
        "Label sentences, as by their sentiment.",
        ("text",),
        _for_training(_init, _folds, _encoder, _composition),
        has_folds=True,
    ),
    Tool(
        "pairs",
        "PairClassifier",
        "Tell whether two sentences are paraphrases.",
        ("text_a", "text_b"),
        _for_training(_init, _composition),
    ),
    Tool(
        "acts",
        "ActTagger",
        "Tag the turns of conversations with dialogue acts.",
        ("conversation", "speaker", "text"),
        _for_training(options.hidden_option),
    ),
)
