"""What every parser offers, its limits, and the splitting of running text."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Protocol

from pytreerae.errors import InputError, argument
from pytreerae.formats.decoding import report_skipped
from pytreerae.formats.source import PathLike

if TYPE_CHECKING:  # UDPipe's processes start without NumPy
    from pytreerae.text.corpus import Columns

# Parse time grows with the square of the length.
MOST_PARSED_WORDS = 5_000
_MOST_CHARACTERS = 200_000
_TOO_LONG = f"the line has more than {MOST_PARSED_WORDS:,} words or {_MOST_CHARACTERS:,} characters"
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


def is_too_long(line: str) -> bool:
    """As far as shows before tokenising, which for a huge line would itself take long."""
    return len(line) > MOST_PARSED_WORDS and (
        len(line) > _MOST_CHARACTERS or len(line.split()) > MOST_PARSED_WORDS
    )


class LongLines:
    """Refuses the first line of `source` that is too long, or with `skip`, counts them."""

    def __init__(self, source: PathLike, skip: bool) -> None:
        self._source, self._skip, self._seen, self._found = source, skip, 0, list[int]()

    def add(self, too_long: list[bool]) -> None:
        """For each further line."""
        self._found += [number for number, long in enumerate(too_long, self._seen + 1) if long]
        self._seen += len(too_long)
        if self._found and not self._skip:
            remedy = f"put one sentence on a line, or pass {argument('skip_invalid', True)}"
            raise InputError(self._source, self._found[0], f"{_TOO_LONG}; {remedy}")

    def report(self) -> None:
        if self._found:
            report_skipped(self._source, len(self._found), self._found[0], _TOO_LONG)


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
