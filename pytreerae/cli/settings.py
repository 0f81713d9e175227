import json

import click

from pytreerae import jobs
from pytreerae.cli import base, printing


@base.command("settings", example="semantic")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """Explain what --set can change in a kind of model.

    Without a NAME, it lists the kinds. In Python, each setting is a keyword of `train`.
    """
    rows = {}
    if name is None:
        for kind, training_command in jobs.training_commands().items():
            rows[kind] = f"pytreerae {training_command}"
    else:
        for setting, (default, meaning) in jobs.explain_settings(name).items():
            spelt = default if isinstance(default, str) else json.dumps(default)
            rows[f"{setting}={spelt}"] = meaning
    printing.print_table(rows)
