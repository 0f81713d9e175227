import click

from pytreerae import jobs
from pytreerae.cli import base
from pytreerae.progress import say


@base.command("setup", example="english")
@click.argument("name", type=click.Choice(["english"]))
@click.option("-o", "--output", type=base.OUTPUT, metavar="MODEL", help="Also write it here.")
def command(name: str, output: str | None) -> None:
    """Fetch a model's pretrained parts now. They are otherwise fetched on first need.

    Writing and --precise need them. Encoding, searching and exact decoding do not.
    """
    say(f"The model is in {jobs.set_up(name, output)}, and needs no more from the network.")
