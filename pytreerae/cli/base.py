"""What every command does around its own work, and the kinds of parameter that it knows."""

import functools
import itertools
import sys
from typing import Any

import click

from pytreerae import jobs

# The types of parameters that name files.
INPUT = click.types.StringParamType()
OUTPUT = click.types.StringParamType()


class Command(click.Command):
    """One that writes has its files checked first. The options for reading become a `reader`."""

    def __init__(self, *args: Any, example: str, **settings: Any) -> None:
        """The `example` follows the command's name, or has `{}` in its place."""
        super().__init__(*args, **settings)
        self._example = example if "{}" in example else f"{{}} {example}".strip()

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Adds the example to the help."""
        super().format_help_text(ctx, formatter)
        name = "pytreerae" + _names_of(ctx)
        with formatter.indentation():
            formatter.write_paragraph()
            formatter.write_text(f"\b\nExample:\n  {self._example.format(name)}")

    def invoke(self, ctx: click.Context) -> Any:
        """Makes the `reader`, if the command has options for reading, and runs the command."""
        if "encoding" in ctx.params:
            ctx.params["reader"] = _take_reader(ctx)
        return self.run(ctx)

    def run(self, ctx: click.Context) -> Any:
        """Checks the files, and does the work."""
        outputs = self.files(ctx, OUTPUT)
        if outputs:
            reader = ctx.params.get("reader")
            jobs.check_files(
                outputs,
                self.files(ctx, INPUT),
                parser=reader and reader.parser,
                model=ctx.params.get("model_path"),
            )
        return super().invoke(ctx)

    def files(self, ctx: click.Context, kind: object) -> list[str]:
        """The paths that were given to parameters of the type `INPUT`, or of the type `OUTPUT`."""
        paths: list[str] = []
        for parameter in self.params:
            if parameter.type is kind:
                value = ctx.params[parameter.name or ""]
                paths += [value] if isinstance(value, str) else filter(None, value or ())
        return paths


def _take_reader(ctx: click.Context) -> "jobs.TreeReader":
    """Takes the options for reading out of the command's parameters."""
    given = ctx.params
    if given.get("as_lines") and given.get("text_column"):
        raise click.UsageError("--lines reads no table, so it cannot go with --text-column.")
    parser_source = ctx.get_parameter_source("parser")
    return jobs.TreeReader(
        parser=given.pop("parser", None),
        jobs=given.pop("jobs", None) or given.get("threads"),
        cache=not given.pop("no_cache", False),
        encoding=given.pop("encoding"),
        skip_invalid=given.pop("skip_invalid"),
        progress=sys.stderr.isatty(),
        is_parser_named=parser_source is click.core.ParameterSource.COMMANDLINE,
        text_column=given.pop("text_column", None),
        as_lines=given.pop("as_lines", False),
        label_column=given.pop("pairs_label_column", None),
    )


def _names_of(ctx: click.Context) -> str:
    return f"{_names_of(ctx.parent)} {ctx.info_name}" if ctx.parent else ""


class Group(click.Group, Command):
    """A command with subcommands, which has an example too."""

    command_class = Command


command = functools.partial(click.command, cls=Command)


class SeveralNames(click.Option):
    """An option that takes the names that follow it, up to the next option.

    With `multiple=True` it takes them all. With `nargs=2` the first may be left out, and is then
    empty. click has no such option, and no public way to make one.
    """

    def add_to_parser(self, parser: Any, ctx: click.Context) -> None:
        super().add_to_parser(parser, ctx)
        match = parser._match_long_opt

        def match_several(flag: str, attached: str | None, state: Any) -> None:
            count = 1
            if flag in self.opts and attached is None:
                further = len(list(itertools.takewhile(self._is_name, state.rargs[1:])))
                if self.multiple:
                    count += further
                elif not further:
                    state.rargs.insert(0, "")
            for _ in range(count):
                match(flag, attached, state)

        parser._match_long_opt = match_several

    def _is_name(self, word: str) -> bool:
        """Standard input ends a list, and can be one of a pair."""
        return not word.startswith("-") or (word == "-" and not self.multiple)
