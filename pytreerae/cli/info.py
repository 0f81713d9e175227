from __future__ import annotations

import json

import click

import pytreerae as rae
from pytreerae.cli import options, printing


@click.command("info")
@click.argument("model_path", metavar="[MODEL]", required=False)
@options.json_option
def command(model_path: str | None, as_json: bool) -> None:
    """Describe a model, or without one, this installation.

    \b
    Example:
      pytreerae info m.safetensors
    """
    from pytreerae.api.installation import describe_installation
    from pytreerae.training.loop import describe_figures

    facts = describe_installation() if model_path is None else rae.load(model_path).info()
    if as_json:
        printing.print_lines([printing.json_line(facts)])
        return
    history, settings = facts.pop("history", []), facts.pop("settings", {})
    printing.print_table(
        [
            *(
                (name, f"{value:,}" if type(value) is int else value)
                for name, value in facts.items()
            ),
            *((f"epoch {n}", describe_figures(epoch)) for n, epoch in enumerate(history, 1)),
            *((f"--set {name}", json.dumps(value)) for name, value in settings.items()),
        ]
    )
