"""What every parser offers, and the splitting of running text that rests on it."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from pytreerae.formats.source import PathLike
from pytreerae.text.corpus import Columns

_SPLIT_CHARACTERS = 50_000  # of a paragraph, split at once
_LINE_PIECE = re.compile(rf".{{1,{_SPLIT_CHARACTERS}}}(?: |\Z)|.{{{_SPLIT_CHARACTERS}}}", re.S)


class ParserModel(Protocol):
    """Threads may share one."""

    def scan(
        self,
        source: PathLike,
        lines: Iterator[str],
        skip_invalid: bool,
        part_size: int | None,
        advance: Callable[[int], object],
    ) -> Iterator[Columns]:
        """A tree for each line, in parts of about `part_size` words, or with None, in one part.

        With a `part_size` of 1, each line is answered before the next is read. A blank line gives
        an empty tree. So does one that is too long, with `skip_invalid`; without, it is refused as
        a line of `source`. `advance` is told each further number of lines that are done.
        """

    def split(self, paragraph: str) -> list[str]:
        """Its sentences, as written."""


def split_text(parser: ParserModel, lines: Iterable[str]) -> Iterator[str]:
    """The sentences of running text, in bounded memory. A blank line always ends one."""
    held, size = list[str](), 0
    pieces = (piece for line in lines for piece in _LINE_PIECE.findall(line) or [""])
    for line in itertools.chain(pieces, [""]):
        held.append(line)
        size += len(line)
        if not line.strip() or size > _SPLIT_CHARACTERS:
            sentences = parser.split(" ".join(held))
            # In mid-paragraph, the last sentence may go on in the next line.
            goes_on = line.strip() and sentences and len(sentences[-1]) < _SPLIT_CHARACTERS
            held, size = [sentences.pop()] if goes_on else [], 0
            yield from sentences
