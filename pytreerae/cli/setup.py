from typing import Any

import click

from pytreerae import jobs
from pytreerae.cli import base, options, printing
from pytreerae.progress import say


@base.command("setup", example="english")
@click.argument("name", type=click.Choice(["english"]))
@click.option("-o", "--output", type=base.OUTPUT, metavar="MODEL", help="Also write it here.")
@click.option("--commercial", is_flag=True, help="Leave out data that is not free for such use.")
@click.option("--list", "lists", is_flag=True, help="Only print the table of files and licences.")
@options.file_option("--sources", "TABLE", "Use these files: a table like that of --list.")
@options.set_option
@options.threads_option
def command(name: str, lists: bool, sources: str | None, **given: Any) -> None:
    """Download public data, and train a model on it.

    It is a semantic model with its parser, and the name then stands for MODEL in every command.
    If it is stopped, run it again to go on.
    """
    from pytreerae.formats.training_data import DataFile, allowed, english_files, read_data_files

    files = english_files() if sources is None else read_data_files(sources)
    if lists:
        kept = allowed(files, given["commercial"])
        printing.print_lines(map(printing.columns, [DataFile._fields, *kept]))
    else:
        say(f"The model is in {jobs.set_up(name, files, **given)}.")
