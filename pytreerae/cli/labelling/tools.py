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
    """A group of commands around one kind of classifier.

    Attributes:
        name: The group's name.
        class_name: That of the public class, which is imported only when a command runs.
        summary: The group's help.
        columns: The default names of the columns that make a row.
        training_options: Those of `train`.
        has_folds: Whether it can cross-validate.
    """

    name: str
    class_name: str
    summary: str
    columns: tuple[str, ...]
    training_options: Decorator
    has_folds: bool = False

    @property
    def kind(self) -> Any:
        """The public class."""
        return getattr(rae, self.class_name)

    def table_options(self, with_labels: bool) -> Decorator:
        """The options that name the table's columns, and those for reading."""
        names = [*self.columns, "label"] if with_labels else self.columns
        return options.together(*map(options.column_option, names), options.parser_options)

    def take_table(self, path: str, given: dict[str, Any]) -> jobs.LabelledRows:
        """The table at `path`. Takes the `table_options` out of `given`."""
        reader = given.pop("reader")
        columns = [
            reader.text_column if name == "text" else given.pop(f"{name}_column")
            for name in self.columns
        ]
        return jobs.LabelledRows(
            reader,
            path=path,
            columns=columns,
            label_column=given.pop("label_column", None),
            part_rows=_PART_ROWS,
            is_all_text=all(name.startswith("text") for name in self.columns),
        )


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
_init = options.together(
    options.file_option("--init", "MODEL", "Start from this semantic model."),
    click.option(
        "--precise", is_flag=True, default=None, help="Let that model's teacher read each text."
    ),
)
_folds = options.number_option("--folds", "Cross-validate in K folds.", least=2, metavar="K")


def _for_training(*particular: Decorator) -> Decorator:
    return options.together(options.vectors_option, *particular, _extras, options.learning_options)


TOOLS = (
    Tool(
        name="classify",
        class_name="Classifier",
        summary="Label sentences, as by their sentiment.",
        columns=("text",),
        training_options=_for_training(_init, _folds, _encoder, _composition),
        has_folds=True,
    ),
    Tool(
        name="pairs",
        class_name="PairClassifier",
        summary="Tell whether two sentences are paraphrases.",
        columns=("text_a", "text_b"),
        training_options=_for_training(_init, _composition),
    ),
    Tool(
        name="acts",
        class_name="ActTagger",
        summary="Tag the turns of conversations with dialogue acts.",
        columns=("conversation", "speaker", "text"),
        training_options=_for_training(_init, options.hidden_option),
    ),
)
