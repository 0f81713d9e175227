"""Options that several commands share."""

import inspect
import json
from collections.abc import Callable
from typing import Any

import click

from pytreerae.cli import base
from pytreerae.errors import UsageError

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


def together(*decorators: Decorator) -> Decorator:
    """One decorator that adds several options, in this order."""

    def add_all(command: Command) -> Command:
        for add in reversed(decorators):
            command = add(command)
        return command

    return add_all


def file_option(flag: str, metavar: str, text: str, **more: Any) -> Decorator:
    """An option that names an input. `text` is its help, and `more` goes to click."""
    return click.option(flag, type=base.INPUT, metavar=metavar, help=text, **more)


def number_option(flag: str, text: str, least: int | None = None, **more: Any) -> Decorator:
    """An option that takes a whole number. `text` is its help, and `more` goes to click."""
    kind = int if least is None else click.IntRange(min=least)
    more.setdefault("metavar", "N")
    return click.option(flag, type=kind, help=text, **more)


model_argument = click.argument("model_path", type=base.INPUT, metavar="MODEL")
input_argument = click.argument("path", type=base.INPUT, metavar="INPUT")
vectors_argument = click.argument("path", type=base.INPUT, metavar="VECTORS.npy")
nearest_option = number_option(
    "-k", "How many for each query.", least=1, default=10, show_default=True, metavar="K"
)
decode_option = click.option("--decode", is_flag=True, help="Print each vector's sentence too.")
threads_option = number_option("--threads", "Threads  [default: all cores]", least=1)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, an object a line.")
precise_option = click.option(
    "--precise", is_flag=True, help="Let the model's teacher compute the dense part."
)
rounds_option = number_option(
    "--rounds",
    "Write a vector up to R times, to come nearer; 1 is fastest  [default: 5]",
    least=1,
    metavar="R",
)
count_option = number_option(
    "-n", "Give up to K, with tabs between.", least=1, default=1, metavar="K"
)
seed_option = number_option("--seed", "Draw other trees.", least=0, default=0)
tokens_option = click.option("--tokens", is_flag=True, help="Print tokens with spaces between.")


def _read_settings(_: click.Context, __: click.Parameter, pairs: list[str]) -> dict[str, object]:
    settings: dict[str, object] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE")
        name = name.strip().replace("-", "_")
        try:
            settings[name] = json.loads(value.lower())
        except ValueError:
            settings[name] = value
    return settings


# The options for reading, which `base.Command` turns into a `reader`. A command takes one of:
#   encoding_options   for tables and treebanks
#   parser_options     the same, and a parser
#   text_options       for an input of sentences, which may be a table
#   reader_options     the same, and a parser
encoding_options = together(
    click.option("--encoding", metavar="NAME", help="The input's encoding, if it is not UTF-8."),
    click.option("--skip-invalid", is_flag=True, help="Read a broken sentence as a blank line."),
)
text_column_option = click.option(
    "--text-column", metavar="NAME", help="A table's column of sentences  [default: text]"
)
_table_options = together(
    text_column_option,
    click.option(
        "--lines", "as_lines", is_flag=True, help="Read each line as a sentence, even in a table."
    ),
)
text_options = together(_table_options, encoding_options)
parser_options = together(
    click.option(
        "--parser",
        metavar="FILE",
        envvar="PYTREERAE_PARSER",
        show_envvar=True,
        help="For input that is text, unless the model carries a parser.",
    ),
    number_option("--jobs", "Parser threads or processes  [default: all cores]", least=1),
    click.option("--no-cache", is_flag=True, help="Neither read nor keep UDPipe's cached parses."),
    encoding_options,
)
reader_options = together(_table_options, parser_options)

hidden_option = number_option("--hidden", "The size of the model's states.")
vectors_option = file_option("--vectors", "FILE", "Word vectors: GloVe, word2vec or fastText .vec.")
set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_read_settings,
    help="Change a setting; `pytreerae settings` explains them.",
)
learning_options = together(
    number_option("--epochs", "Passes over the input."),
    number_option("--batch-size", "Sentences in a batch."),
    number_option("--seed", "One seed gives one model  [default: 0]"),
    set_option,
    click.option("-q", "--quiet", is_flag=True, help="Show no progress."),
    threads_option,
)
paraphrase_method_option = click.option(
    "--method",
    type=click.Choice(["best", "random-tree"]),
    help="Search edits of the sentence's own tree, or decode through a random training tree as "
    "the paper does  [default: best, if the model has a fluency model]",
)
paraphrase_options = together(
    click.option("--keep", multiple=True, metavar="WORD", help="Carry this word over unchanged."),
    click.option(
        "--boldness",
        default=1.0,
        show_default=True,
        metavar="B",
        help="0 makes only the safest edits; 2 answers more lines, with more mistakes.",
    ),
)


def output_option(kind: str = "MODEL") -> Decorator:
    """A required -o. The help calls its value `kind`."""
    text = "The model file to write." if kind == "MODEL" else "The file to write."
    return click.option("-o", "--output", type=base.OUTPUT, required=True, metavar=kind, help=text)


def page_option(text: str) -> Decorator:
    """An -o that asks for a page in place of printed results. `text` is its help."""
    return click.option("-o", "--output", type=base.OUTPUT, metavar="PAGE.html", help=text)


def column_option(name: str) -> Decorator:
    """--NAME-column, for a table in which the column `name` is called something else."""
    flag = f"--{name.replace('_', '-')}-column"
    return click.option(
        flag, default=name, show_default=True, metavar="NAME", help="In the header."
    )


def all_settings(
    given: dict[str, Any], train: Callable[..., object], *taken: str
) -> dict[str, Any]:
    """The keywords for a `train` method: those of --set, and the other options that were given.

    Args:
        given: A command's parameters, of which `settings` comes from --set.
        train: The method.
        *taken: Other names that are no settings.

    Raises:
        UsageError: --set names an argument of `train`, or of a run, that has no option in `given`.
    """
    from pytreerae.training.run import RunOptions

    named = dict(given)
    settings: dict[str, Any] = named.pop("settings", {})
    arguments = {"cls", *taken, *inspect.signature(train).parameters, *RunOptions.keywords()}
    for name in settings:
        if name in arguments and name not in named:
            raise UsageError(f"there is no setting {name!r}; --help lists the other options")
    return settings | {name: value for name, value in named.items() if value is not None}
