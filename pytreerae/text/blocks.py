"""A document as a reader sees it: blocks of text that know where in the source they stand."""

from __future__ import annotations

import bisect
from collections.abc import Iterable, Iterator

from pytreerae.text.line_breaks import with_blanks_at_breaks

# Plain text with no blank line is cut at a stop past the first, and at any line past the second.
_LONG_BLOCK = 50_000
_LONGEST_BLOCK = 100_000


class Block:
    """A paragraph, a heading, a list's item or a table's row, built a piece at a time.

    Attributes:
        is_heading: Whether it opens a section.
        length: The number of its characters.
    """

    def __init__(self, is_heading: bool = False) -> None:
        self.is_heading = is_heading
        self.length = 0
        self._pieces: list[str] = []
        self._places: list[int] = []  # where each piece starts in the block
        self._spans: list[tuple[int, int]] = []  # what it stands for in the source

    def add(self, piece: str, start: int, end: int | None = None) -> None:
        """Appends text that is at `start` in the source. `end` is for one spelled otherwise."""
        if piece:
            self._pieces.append(piece)
            self._places.append(self.length)
            self._spans.append((start, start + len(piece) if end is None else end))
            self.length += len(piece)

    def text(self) -> str:
        """All its pieces."""
        return "".join(self._pieces)

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        """Where in the source `text()[start:end]` is, which must not be empty."""
        return self._span_of_character(start)[0], self._span_of_character(end - 1)[1]

    def _span_of_character(self, place: int) -> tuple[int, int]:
        number = bisect.bisect_right(self._places, place) - 1
        start, end = self._spans[number]
        if end - start != len(self._pieces[number]):
            return start, end
        start += place - self._places[number]
        return start, start + 1


def plain_blocks(lines: Iterable[str]) -> Iterator[Block]:
    """The blocks of plain text, in bounded memory. Each of the `lines` has its line end."""
    block = Block()
    place = 0
    for line in with_blanks_at_breaks(lines):
        block.add(line, place)
        place += len(line)
        ends_long_block = block.length > _LONG_BLOCK and line.rstrip().endswith((".", "!", "?"))
        if not line.strip() or ends_long_block or block.length > _LONGEST_BLOCK:
            yield block
            block = Block()
    yield block
