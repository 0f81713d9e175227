"""Lines as the tokenizer reads them, and the white space that this leaves out."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytreerae.models.parser.signs import with_cuts
from pytreerae.text.tree import WHITE_SPACE


class IrregularSpace(NamedTuple):
    """White space that is not one blank between two tokens."""

    line: int
    place: int  # in the single-spaced text, of what follows it
    text: str


def single_spaced(line: str) -> str:
    """The line with one blank for each run of white space, and none at its ends."""
    return " ".join(line.replace("\0", " ").split())


def prepare(lines: Sequence[str]) -> tuple[str, list[IrregularSpace]]:
    """Joins lines into the text that the core cuts.

    Args:
        lines: Any strings.

    Returns:
        The lines single-spaced, each with a line end, and with their signs set apart; and the
        white space that was changed. A blank line keeps none.
    """
    spaced = list(map(single_spaced, lines))
    text = with_cuts("\n".join([*spaced, ""]))
    changed = [number for number, line in enumerate(spaced) if line and line != lines[number]]
    if not changed:
        return text, []

    prepared = text.split("\n")
    starts = [0, *itertools.accumulate(len(line) + 1 for line in prepared)]
    irregular = [
        IrregularSpace(number, starts[number] + place, space)
        for number in changed
        for place, space in _irregular_spaces(lines[number], prepared[number])
    ]
    return text, irregular


def _irregular_spaces(line: str, prepared: str) -> Iterator[tuple[int, str]]:
    """Each with the place in the prepared line of what follows it."""
    place = 0
    for match in WHITE_SPACE.finditer(line):
        if match.start() == 0:
            yield 0, match[0]
        elif match.end() == len(line):
            yield len(prepared), match[0]
        else:
            place = prepared.index(" ", place) + 1
            if match[0] != " ":
                yield place, match[0]
