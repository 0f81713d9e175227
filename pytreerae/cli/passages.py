from typing import Any

import click

from pytreerae import jobs
from pytreerae.cli import base, options


@base.command("passages", example="notes/ manual.html -o passages.csv")
# The job checks these, as it alone knows the files in a folder.
@click.argument("paths", nargs=-1, required=True, metavar="FILES_OR_FOLDERS...")
@options.output_option("TABLE")
@options.number_option(
    "--size", "The most characters in a passage.", least=1, default=1000, show_default=True
)
@click.option("--encoding", metavar="NAME", help="The files' encoding, if it is not UTF-8.")
@click.option("--skip-invalid", is_flag=True, help="Pass over a file that is not text.")
def command(**given: Any) -> None:
    """Cut text, Markdown and HTML into passages.

    They end where sentences do. The table has the columns file, start, end and text. Its name
    chooses .csv, .tsv, .jsonl or .parquet. `encode` and `search --table` take it.
    """
    jobs.write_passages(**given)
