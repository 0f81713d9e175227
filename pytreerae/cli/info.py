import json

import click

import pytreerae as rae
from pytreerae import api
from pytreerae.cli import base, options, printing


@base.command("info", example="m.safetensors")
@click.argument("model_path", metavar="[MODEL]", required=False)
@options.json_option
def command(model_path: str | None, as_json: bool) -> None:
    """Describe a model, or without one, this installation."""
    from pytreerae.training.loop import describe_figures

    facts = api.describe_installation() if model_path is None else rae.load(model_path).info()
    rows = dict(facts)
    history, settings = rows.pop("history", []), rows.pop("settings", {})
    histories = {"": history} | {
        f"{n} ": rows.pop(f"{n}_history", []) for n in ("writer", "responder")
    }
    rows |= {f"licence of {name}": text for name, text in rows.pop("licences", {}).items()}
    for name, own in histories.items():
        rows |= {f"{name}epoch {n}": describe_figures(epoch) for n, epoch in enumerate(own, 1)}
    rows |= {f"--set {name}": json.dumps(value) for name, value in settings.items()}
    printing.print_result(facts, rows, as_json)
