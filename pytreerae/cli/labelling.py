"""`classify`, `pairs` and `acts`: each is `train`, `predict` and `evaluate` over a table."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

import pytreerae as rae
from pytreerae.cli import options, printing

if TYPE_CHECKING:
    from pytreerae.api.inputs import TreeReader

_PART_ROWS = 2048
_table_argument = click.argument("table", metavar="TABLE")
_folds_option = click.option(
    "--folds", type=click.IntRange(min=2), metavar="K", help="Cross-validate in K folds."
)


@dataclass(frozen=True)
class Tool:
    name: str
    class_name: str
    summary: str
    columns: tuple[str, ...]  # the default names of those that make a row
    own_options: tuple[Any, ...] = ()  # of `train`, each named for a setting

    @property
    def kind(self) -> Any:
        return getattr(rae, self.class_name)

    def group(self) -> click.Group:
        commands = [
            self._command(self._train),
            self._command(self._predict),
            self._command(self._evaluate),
        ]
        example = f"\n\n\b\nExample:\n  pytreerae {self.name} train train.tsv -o m.safetensors"
        return click.Group(self.name, commands, help=self.summary + example)

    def _command(self, method: Any) -> click.Command:
        verb, folds = method.__name__.lstrip("_"), self.name == "classify"
        own = {
            "train": [
                _table_argument,
                options.vectors_option,
                *self.own_options,
                *[_folds_option] * folds,
                options.output_option,
                options.learning_options,
            ],
            "predict": [
                options.model_argument,
                _table_argument,
                options.json_option,
                options.threads_option,
            ],
            "evaluate": [
                click.argument(
                    "paths",
                    metavar="[MODEL] TABLE" if folds else "MODEL TABLE",
                    nargs=-1,
                    required=True,
                ),
                options.json_option,
            ]
            + (
                [_folds_option, options.vectors_option, *self.own_options, options.learning_options]
                if folds
                else [options.threads_option]
            ),
        }[verb]
        names = (*self.columns, "label") if verb != "predict" else self.columns
        example = (
            "train.tsv --vectors glove.6B.100d.txt -o m.safetensors"
            if verb == "train"
            else "m.safetensors test.tsv"
        )

        def callback(**given: Any) -> None:
            columns = [given.pop(f"{name}_column") for name in names]
            method(columns=columns, **given)

        decorate = options.together(
            *own, *map(options.column_option, names), options.reader_options
        )
        text = f"{method.__doc__}\n\n\b\nExample:\n  pytreerae {self.name} {verb} {example}"
        return click.command(verb, help=text)(decorate(callback))

    def _train(
        self,
        table: str,
        columns: list[str],
        output: str,
        vectors: str | None,
        reader: TreeReader,
        folds: int | None = None,
        **given: Any,
    ) -> None:
        """Train on a TSV or CSV table with a header. Rows may lack a label."""
        options.check_files(output, table, vectors)
        arguments = _training_arguments(given)
        rows, labels = self._labelled(table, columns, reader, arguments.get("encoder"))
        model = self.kind.train(rows, labels, vectors=vectors, **arguments)
        model.save(output)
        if folds:
            _print_accuracy(
                self.kind.cross_validate(rows, labels, folds, vectors=vectors, **arguments), False
            )

    def _predict(
        self,
        model_path: str,
        table: str,
        columns: list[str],
        as_json: bool,
        threads: int | None,
        reader: TreeReader,
    ) -> None:
        """Print a label for each row of a table, which needs no label column."""
        from pytreerae.arrays import in_lists
        from pytreerae.threads import use_threads

        model = options.load_as(model_path, self.kind)
        # A conversation may run on from one part of the table into the next.
        memory: list[dict[Any, Any]] = [{}] * (self.name == "acts")
        for part in in_lists(reader.table(table, columns), _PART_ROWS):
            rows = self._rows(part, table, reader, model.info()["settings"].get("encoder"))
            with use_threads(threads):
                probabilities = model._probabilities(rows, *memory)
            labels = model._likeliest(probabilities)
            if as_json:
                shares = (
                    dict(zip(model.labels, row.astype(float).round(6).tolist(), strict=True))
                    for row in probabilities
                )
                labels = [
                    printing.json_line({"label": label, "probabilities": row})
                    for label, row in zip(labels, shares, strict=True)
                ]
            printing.print_lines(labels)

    def _evaluate(
        self,
        paths: tuple[str, ...],
        columns: list[str],
        as_json: bool,
        reader: TreeReader,
        folds: int | None = None,
        vectors: str | None = None,
        **given: Any,
    ) -> None:
        """Score a model on a labelled table."""
        if len(paths) != 2 and not (folds and len(paths) == 1):
            raise click.UsageError(
                "Expected a model and a table"
                + ", or a table and --folds." * (self.name == "classify")
            )
        model = options.load_as(paths[0], self.kind) if len(paths) == 2 else None
        settings = model.info()["settings"] if model else {}
        if folds:
            arguments = settings | _training_arguments(given)
            rows, labels = self._labelled(paths[-1], columns, reader, arguments.get("encoder"))
            result = self.kind.cross_validate(rows, labels, folds, vectors=vectors, **arguments)
        else:
            threads = given.pop("threads")
            given.pop("quiet", None)
            if vectors or any(value not in (None, {}) for value in given.values()):
                raise click.UsageError("The options for training need --folds.")
            rows, labels = self._labelled(paths[-1], columns, reader, settings.get("encoder"))
            assert model
            result = model.evaluate(rows, labels, threads=threads)
        _print_accuracy(result, as_json)

    def _labelled(
        self, table: str, columns: list[str], reader: TreeReader, encoder: str | None
    ) -> tuple[list[Any], list[str]]:
        cells = list(reader.table(table, columns, may_be_cut=columns[-1:]))
        return self._rows([row[:-1] for row in cells], table, reader, encoder), [
            row[-1] for row in cells
        ]

    def _rows(
        self, cells: list[list[str]], table: str, reader: TreeReader, encoder: str | None
    ) -> list[Any]:
        if len(self.columns) > 1:
            return list(cells)
        texts: Iterator[str] = (row[0] for row in cells)
        return list(reader.parse(texts, table) if encoder == "tree" else texts)


def _training_arguments(given: dict[str, Any]) -> dict[str, Any]:
    settings, progress = given.pop("settings"), not given.pop("quiet")
    return options.all_settings(settings, given) | {"progress": progress}


def _print_accuracy(result: rae.Accuracy, as_json: bool) -> None:
    if as_json:
        printing.print_lines([printing.json_line(dataclasses.asdict(result))])
        return
    shares = {"accuracy": result.accuracy, "macro F1": result.macro_f1} | {
        f"F1 of {name}": f1 for name, f1 in result.f1.items()
    }
    printing.print_table(
        [("rows", f"{result.rows:,}"), *((name, f"{share:.2%}") for name, share in shares.items())]
    )


_extras_option = click.option(
    "--extras/--no-extras",
    default=None,
    help="Whether extra features join the model  [default: they do]",
)
_composition_option = click.option(
    "--composition",
    type=click.Choice(["linear", "tensor", "matrix-vector"]),
    help="[default: linear]",
)
_encoder_option = click.option(
    "--encoder",
    type=click.Choice(["binary", "tree"]),
    help="Greedy binary trees, or dependency trees, which need --parser  [default: binary]",
)
commands = [
    tool.group()
    for tool in (
        Tool(
            "classify",
            "Classifier",
            "Label sentences, as by their sentiment.",
            ("text",),
            (_encoder_option, _composition_option, _extras_option),
        ),
        Tool(
            "pairs",
            "PairClassifier",
            "Tell whether two sentences are paraphrases.",
            ("text_a", "text_b"),
            (_composition_option, _extras_option),
        ),
        Tool(
            "acts",
            "ActTagger",
            "Tag the turns of conversations with dialogue acts.",
            ("conversation", "speaker", "text"),
            (options.hidden_option, _extras_option),
        ),
    )
]
