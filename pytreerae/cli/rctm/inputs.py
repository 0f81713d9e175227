"""The arguments that the `rctm` commands share."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence

import click

from pytreerae.errors import InputError

sides_argument = click.argument("sides", metavar="[SOURCE] TARGET", nargs=-1, required=True)
source_argument = click.argument("source_path", metavar="SOURCE")
labels_option = click.option(
    "--labels", metavar="FILE", help="A label for each line, such as a domain or a speaker."
)
more_models_option = click.option(
    "--with", "more_paths", multiple=True, metavar="MODEL", help="Another model. May be repeated."
)


def read_pairs(
    sides: Sequence[str], labels: str | None, encoding: str | None, skip_invalid: bool
) -> Iterator[str | tuple[str, ...]]:
    """Pairs as the API takes them. A single file gives sentences for a language model."""
    if len(sides) > 2:
        raise click.UsageError(
            f"expected a source and a target, or one text, not {len(sides)} files"
        )
    for lines in _aligned(sides, labels, encoding, skip_invalid):
        yield lines if len(sides) == 2 else ("", *lines) if labels else lines[0]


def read_sources(
    path: str, labels: str | None, encoding: str | None, skip_invalid: bool
) -> Iterator[tuple[str, ...]]:
    return _aligned([path], labels, encoding, skip_invalid)


def part_size(paths: Sequence[str], lines: int) -> int:
    from pytreerae.formats.source import is_typed

    return 1 if any(map(is_typed, paths)) else lines


@contextlib.contextmanager
def naming_list(nbest_path: str) -> Iterator[None]:
    """Says which file's ids do not fit the sources."""
    from pytreerae.tasks.rescore.reranking import StrayIds

    try:
        yield
    except StrayIds as error:
        raise InputError(nbest_path, None, str(error)) from None


@contextlib.contextmanager
def naming_line(paths: Sequence[str], encoding: str | None, skip_invalid: bool) -> Iterator[None]:
    """Finds a sentence that is too long only as the model cuts it. A pipe cannot be searched."""
    from pytreerae.formats.lines import lines_of
    from pytreerae.formats.source import is_stream
    from pytreerae.models.translation.model import LongSentence

    try:
        yield
    except LongSentence as error:
        for path in itertools.filterfalse(is_stream, paths):
            for number, line in enumerate(lines_of(path, encoding, skip_invalid), 1):
                if error.args[0] in line:
                    raise InputError(path, number, f"the text {error.cause}") from None
        raise


def _aligned(
    paths: Sequence[str], labels: str | None, encoding: str | None, skip_invalid: bool
) -> Iterator[tuple[str, ...]]:
    from pytreerae.formats.lines import check_length
    from pytreerae.formats.parallel import scan_aligned

    rows = scan_aligned([*paths, *filter(None, [labels])], encoding, skip_invalid)
    for number, lines in enumerate(rows, 1):
        for path, line in zip(paths, lines, strict=False):
            check_length(path, number, line, is_raw=False)
        yield lines
