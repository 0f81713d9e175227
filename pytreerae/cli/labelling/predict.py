import click

from pytreerae.cli import options, printing
from pytreerae.cli.labelling.tools import RowsAt, Tool


def command_of(tool: Tool) -> click.Command:
    text = "Print a label for each row of a table, which needs no label column."

    @click.command("predict", help=tool.with_example(text, "predict m.safetensors test.tsv"))
    @options.model_argument
    @click.argument("path", metavar="TABLE")
    @options.json_option
    @options.threads_option
    @tool.table_options(labelled=False)
    def command(
        model_path: str, path: str, as_json: bool, threads: int | None, table_at: RowsAt
    ) -> None:
        from pytreerae.api.labellers import Pass

        model = options.load_as(model_path, tool.kind)
        labelling = Pass(model, threads)

        def record(label: str, shares: list[float]) -> str:
            by_label = dict(zip(model.labels, shares, strict=True))
            return printing.json_line({"label": label, "probabilities": by_label})

        for rows, _ in table_at(path).parts(model.info()["settings"]):
            labels, probabilities = labelling.label(rows)
            shares = probabilities.astype(float).round(6).tolist()
            printing.print_lines(map(record, labels, shares) if as_json else labels)

    return command
