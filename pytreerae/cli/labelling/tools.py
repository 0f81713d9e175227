"""What sets the three tools apart, and how each reads its table."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

import pytreerae as rae
from pytreerae.cli import options
from pytreerae.cli.options import Command, Decorator

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader

_PART_ROWS = 2048


@dataclass(frozen=True)
class LabelledRows:
    path: str
    columns: list[str]  # those that make a row
    label_column: str | None
    reader: TreeReader

    def parts(
        self, settings: dict[str, Any], size: int | None = None
    ) -> Iterator[tuple[list[Any], list[str]]]:
        """Rows as a model of these settings takes them, and their labels, if those are read."""
        from pytreerae.arrays import in_lists

        width, label = len(self.columns), [] if self.label_column is None else [self.label_column]
        for cells in in_lists(
            self.reader.table(self.path, self.columns + label, label), size or _PART_ROWS
        ):
            rows: list[Any] = [row[:width] if width > 1 else row[0] for row in cells]
            if settings.get("encoder") == "tree":
                rows = list(self.reader.parse(rows, self.path))
            yield rows, [row[-1] for row in cells if label]

    def whole(self, settings: dict[str, Any]) -> tuple[list[Any], list[str]]:
        return next(self.parts(settings, sys.maxsize), ([], []))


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

    def with_example(self, text: str, arguments: str) -> str:
        return f"{text}\n\n\b\nExample:\n  pytreerae {self.name} {arguments}"

    def table_options(self, labelled: bool) -> Decorator:
        """Adds the options for reading a table, and passes on `table_at`, which takes its path."""

        def decorate(command: Command) -> Command:
            @functools.wraps(command)
            def with_table(
                reader: TreeReader, label_column: str | None = None, **given: Any
            ) -> None:
                columns = [given.pop(f"{name}_column") for name in self.columns]
                command(
                    table_at=lambda path: LabelledRows(path, columns, label_column, reader), **given
                )

            return with_table

        names = (*self.columns, "label") if labelled else self.columns
        return options.together(
            *map(options.column_option, names), options.reader_options, decorate
        )


RowsAt = Callable[[str], LabelledRows]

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
_folds = click.option(
    "--folds", type=click.IntRange(min=2), metavar="K", help="Cross-validate in K folds."
)


def _for_training(*own: Decorator) -> Decorator:
    return options.together(options.vectors_option, *own, _extras, options.learning_options)


TOOLS = (
    Tool(
        "classify",
        "Classifier",
        "Label sentences, as by their sentiment.",
        ("text",),
        _for_training(_folds, _encoder, _composition),
        has_folds=True,
    ),
    Tool(
        "pairs",
        "PairClassifier",
        "Tell whether two sentences are paraphrases.",
        ("text_a", "text_b"),
        _for_training(_composition),
    ),
    Tool(
        "acts",
        "ActTagger",
        "Tag the turns of conversations with dialogue acts.",
        ("conversation", "speaker", "text"),
        _for_training(options.hidden_option),
    ),
)
