import json
from typing import Any

import click

import pytreerae as rae
from pytreerae import api
from pytreerae.cli import base, options, printing

# The key of each history of training, and what its epochs are called.
_EPOCHS = {
    "history": "epoch",
    "writer_history": "writer epoch",
    "responder_history": "responder epoch",
}


@base.command("info", example="m.safetensors")
@click.argument("model_path", metavar="[MODEL]", required=False)
@options.json_option
def command(model_path: str | None, as_json: bool) -> None:
    """Describe a model, or without one, this installation."""
    facts = api.describe_installation() if model_path is None else rae.load(model_path).info()
    printing.print_result(facts, _rows_of(facts), as_json)


def _rows_of(facts: dict[str, Any]) -> dict[str, Any]:
    """The plain facts, and then a row for each licence, epoch and setting."""
    from pytreerae.training.loop import describe_figures

    nested = {"licences", "settings", *_EPOCHS}
    rows = {name: value for name, value in facts.items() if name not in nested}
    for name, licence in facts.get("licences", {}).items():
        rows[f"licence of {name}"] = licence
    for key, title in _EPOCHS.items():
        for number, figures in enumerate(facts.get(key, []), 1):
            rows[f"{title} {number}"] = describe_figures(figures)
    for name, value in facts.get("settings", {}).items():
        rows[f"--set {name}"] = json.dumps(value)
    return rows
