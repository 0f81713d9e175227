"""What every parser offers, its limits, and the splitting of running text."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Protocol

from pytreerae.errors import InputError, argument
from pytreerae.formats.decoding import report_skipped
from pytreerae.formats.source import PathLike
from pytreerae.text.line_breaks import with_blanks_at_breaks
from pytreerae.text.sentence_ends import split_paragraph

if TYPE_CHECKING:  # UDPipe's processes start without NumPy
    from pytreerae.text.corpus import Columns

# Parse time grows with the square of the length.
MOST_PARSED_WORDS = 5_000
_MOST_CHARACTERS = 200_000
_TOO_LONG = f"the line has more than {MOST_PARSED_WORDS:,} words or {_MOST_CHARACTERS:,} characters"
_IN_MEMORY = ("<lines>", "<trees>")  # what messages call the input of a Python call
_SPLIT_CHARACTERS = 50_000  # of a paragraph, split at once
_LINE_PIECE = re.compile(rf".{{1,{_SPLIT_CHARACTERS}}}(?: |\Z)|.{{{_SPLIT_CHARACTERS}}}", re.S)


class ParserModel(Protocol):
    """A tokenizer, tagger and parser. Threads may share one."""

    def scan(
        self,
        source: PathLike,
        lines: Iterator[str],
        skip_invalid: bool,
        part_size: int | None,
        advance: Callable[[int], object],
    ) -> Iterator[Columns]:
        """Parses each line as one sentence. A blank line gives an empty tree.

        Args:
            source: What messages call the lines.
            lines: The sentences.
            skip_invalid: Whether a line that is too long gives an empty tree, and a warning.
            part_size: About how many words a part has, or None for one part. With 1, each line is
                answered before the next is read.
            advance: Is told each further number of lines that are done.

        Yields:
            The trees, in parts.

        Raises:
            InputError: A line is too long, and is not to be skipped.
        """

    def split(self, paragraph: str) -> list[str]:
        """The model's own guess at the sentences, with nothing changed but white space."""


def is_too_long(line: str) -> bool:
    """Whether a line is past the limits, as far as shows without the cost of tokenising it."""
    if len(line) <= MOST_PARSED_WORDS:
        return False
    return len(line) > _MOST_CHARACTERS or len(line.split()) > MOST_PARSED_WORDS


class LongLines:
    """Refuses the first line of `source` that is too long, or with `skip`, counts them."""

    def __init__(self, source: PathLike, skip: bool) -> None:
        self._source = source
        self._skip = skip
        self._lines_seen = 0
        self._line_numbers: list[int] = []

    def add(self, too_long: list[bool]) -> None:
        """Takes note of further lines.

        Args:
            too_long: For each line, whether it is past the limits.

        Raises:
            InputError: One is, and is not to be skipped.
        """
        self._line_numbers += itertools.compress(itertools.count(self._lines_seen + 1), too_long)
        self._lines_seen += len(too_long)
        if self._line_numbers and not self._skip:
            raise InputError(self._source, self._line_numbers[0], f"{_TOO_LONG}; {self._remedy()}")

    def report(self) -> None:
        """Warns of the lines that were skipped, if any were."""
        if self._line_numbers:
            report_skipped(self._source, len(self._line_numbers), self._line_numbers[0], _TOO_LONG)

    def _remedy(self) -> str:
        if self._source in _IN_MEMORY:
            return "put one sentence on a line, as Parser.split does"
        return f"put one sentence on a line, or pass {argument('skip_invalid', True)}"


def split_text(parser: ParserModel, lines: Iterable[str]) -> Iterator[str]:
    """Finds the sentences of running text, in bounded memory.

    Args:
        parser: The model whose guesses are taken, where no rule knows better.
        lines: The text. A blank line always ends a sentence, as does a heading or a list item.

    Yields:
        The sentences, single-spaced.
    """
    pieces = (
        piece
        for line in with_blanks_at_breaks(lines)
        for piece in _LINE_PIECE.findall(line) or [""]
    )
    held: list[str] = []
    size = 0
    for piece in itertools.chain(pieces, [""]):
        held.append(piece)
        size += len(piece)
        ends_paragraph = not piece.strip()
        if not ends_paragraph and size <= _SPLIT_CHARACTERS:
            continue
        sentences = split_paragraph(" ".join(held), parser.split)
        held = []
        size = 0
        # In mid-paragraph, the last sentence may go on in the next line.
        if not ends_paragraph and sentences and len(sentences[-1]) < _SPLIT_CHARACTERS:
            held.append(sentences.pop())
        yield from sentences
