from typing import Any

import click

from pytreerae import api, jobs
from pytreerae.cli import base, options, printing, prompts


@base.command("topics", example="english tickets.csv -k 20 -o topics.html -o topics.csv")
@options.model_argument
@options.input_argument
@options.file_option("--table", "TABLE", "If INPUT is a .npy file, what it was encoded from.")
@options.number_option("-k", "Clusters.", least=1, default=10, show_default=True, metavar="K")
@options.number_option(
    "--members", "The nearest members to show.", least=0, default=3, show_default=True
)
@options.number_option("--seed", "Start the clusters elsewhere.", least=0, default=0)
@click.option(
    "-o",
    "--output",
    "outputs",
    type=base.OUTPUT,
    multiple=True,
    metavar="FILE",
    help="Write a page, or each row's topic as .csv, .tsv, .jsonl or .parquet, and print nothing. "
    "Give it twice for both.",
)
@click.option("--title", metavar="TEXT", help="The page's title.")
@prompts.prompt_options
@options.json_option
@options.threads_option
@options.reader_options
def command(
    model_path: str, prompt: str | None, prompt_name: str | None, as_json: bool, **given: Any
) -> None:
    """Cluster sentences or their stored vectors. Print each cluster's size, name and members."""
    model = prompts.prompted(given["reader"].load(model_path, api.Embedder), prompt, prompt_name)
    found = jobs.topics_of_file(model, **given)
    for topic in [] if given["outputs"] else found.topics:
        name = found.name_of(topic)
        texts = found.nearest(topic, given["members"])
        if as_json:
            record = {"sentence": name, "size": len(topic.rows), "nearest": texts}
            printing.print_line(printing.json_line(record | {"rows": topic.rows}))
        else:
            lines = [f"{len(topic.rows):>7,}  {name}", *(f"{'':9}- {text}" for text in texts)]
            printing.print_lines(lines)
