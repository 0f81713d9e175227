from typing import Any

from pytreerae import api, jobs
from pytreerae.cli import base, options, printing, prompts


@base.command("topics", example="m.safetensors queries.txt -k 20")
@options.model_argument
@options.input_argument
@options.number_option("-k", "Clusters.", least=1, default=10, show_default=True, metavar="K")
@options.number_option(
    "--members", "The nearest members to show.", least=0, default=3, show_default=True
)
@options.number_option("--seed", "Start the clusters elsewhere.", least=0, default=0)
@options.page_option("Write a map of the topics, and print nothing.")
@prompts.prompt_options
@options.json_option
@options.threads_option
@options.reader_options
def command(
    model_path: str, prompt: str | None, prompt_name: str | None, as_json: bool, **given: Any
) -> None:
    """Cluster the sentences. Print each cluster's size, a sentence that names it, and members."""
    model = prompts.prompted(given["reader"].load(model_path, api.Embedder), prompt, prompt_name)
    found = jobs.topics_of_file(model, **given)
    for topic, texts in [] if given["output"] else found:
        if as_json:
            record = {"sentence": topic.sentence, "size": len(topic.rows), "nearest": texts}
            printing.print_line(printing.json_line(record | {"rows": topic.rows}))
        else:
            lines = [
                f"{len(topic.rows):>7,}  {topic.sentence}",
                *(f"{'':9}- {text}" for text in texts),
            ]
            printing.print_lines(lines)
