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
    if name is None:
        printing.print_table({n: f"pytreerae {c}" for n, c in jobs.training_commands().items()})
        return
    printing.print_table(
        {
            f"{own}={value if isinstance(value, str) else json.dumps(value)}": meaning
            for own, (value, meaning) in jobs.explain_settings(name).items()
        }
    )
