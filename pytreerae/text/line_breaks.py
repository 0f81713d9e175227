"""Which line ends in running text are meant, and which only wrap a paragraph.

A heading or a list item has no stop, so only the layout shows its end. A line that was wrapped is
*full*: the next word would not have fitted within the width of the lines around it.
"""

from __future__ import annotations

import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator

from pytreerae.text.abbreviations import is_leading, opens_sentence

_BULLET = r"[-*+•◦‣▪▫●○■□·–—→➢✓✔☐☑] (?:\ \[[ xX]\])?"
_LABEL = r"(?: \d{1,3} | [a-z] | [ivx]{1,5} )"
_NUMBERED = rf"""
    \d{{1,2}} (?:\.\d{{1,2}}){{1,4}} \.? (?=\ [A-Z]) | [A-H] \. (?=\ [A-Z]\w)
  | {_LABEL} \. | [IVX]{{2,5}} \. | \(? (?:{_LABEL}|[A-Z]) \) | \[ \^? \d{{1,3}} \] :?
"""
_HEADING = rf"(?P<heading> \#{{1,6}} ) (?: \s+ (?:{_NUMBERED}) )?"
# What opens a heading or a list item.
MARKER = re.compile(rf"(?: {_HEADING} | {_BULLET} | {_NUMBERED} ) \s+ (?=\S)", re.VERBOSE)
# A rule or an underline, the fence of a block of code, or a table's row.
_ALONE = re.compile(r"[-=*_~ ]{3,}$|```|~~~|\|.*\|$")
_ENDS_CLAUSE = re.compile(r"""[.!?:;]["'”’)\]]*$""")
# A line that ends with one of these goes on.
_JOINING_WORDS = frozenset(
    """
    a an the of to in on at by for from with as and or but nor that than is are was were be has
    have had his her its their our my your & - – —
    """.split()
)
_NEIGHBOURS = 3  # the lines on each side of a break that show the width
_NARROWEST = 20  # of wrapped prose, unless some line was plainly wrapped
_WIDEST = 200
_FULL_SHARE = 0.75  # of the width; letters of a printed page differ in size


def with_blanks_at_breaks(lines: Iterable[str]) -> Iterator[str]:
    """Sets headings, list items and other lines that stand alone apart, as paragraphs.

    Args:
        lines: Running text. It is read only a few lines ahead, and never past a blank one.

    Yields:
        The same lines, with a blank one at each line end that is meant.
    """
    for is_blank, group in itertools.groupby(lines, lambda line: not line.strip()):
        run = iter(group)
        yield from run if is_blank else _Paragraph(run).lines()


class _Paragraph:
    """Walks over lines that are not blank. A *block* is a heading, an item or a run of prose."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._unread = lines
        self._before: deque[str] = deque(maxlen=_NEIGHBOURS)  # the end of the block so far
        self._after: deque[str] = deque()
        self._opening = ""  # the block's first line
        self._wrapped_width = 0  # the longest of the lines that were plainly wrapped

    def lines(self) -> Iterator[str]:
        for _ in range(_NEIGHBOURS):
            self._read_ahead()
        while self._after:
            if self._before and self._is_meant():
                self._before.clear()
                yield ""
            line = self._after.popleft()
            if not self._before:
                self._opening = line
            self._before.append(line)
            yield line
            self._read_ahead()

    def _read_ahead(self) -> None:
        line = next(self._unread, None)
        if line is None:
            return
        if self._after:
            last = self._after[-1].rstrip()
            if _goes_on(last) or (line.lstrip()[0].islower() and not _marker_of(line)):
                self._wrapped_width = max(self._wrapped_width, _width_of(last))
        self._after.append(line)

    def _is_meant(self) -> bool:
        """Whether the break before the next line ends the block."""
        last = self._before[-1].strip()
        line = self._after[0].strip()
        marker = _marker_of(self._opening)
        if _ALONE.match(last) or _ALONE.match(line) or (marker and marker["heading"]):
            return True
        ends_clause = _ENDS_CLAUSE.search(last) and not _goes_on(last)
        if ends_clause and last.startswith("> ") != line.startswith("> "):  # a quotation
            return True

        if _marker_of(line):
            # Wrapping can also bring a dash or a number to the start of a line.
            has_more_items = any(map(_marker_of, itertools.islice(self._after, 1, None)))
            is_list = marker or ends_clause or (has_more_items and not _goes_on(last))
            return bool(is_list) or not self._is_full()
        if not _starts_like_sentence(line) or _goes_on(last):
            return False
        if marker and _indent(self._after[0]) > _indent(self._opening):
            return False
        if marker and not self._wrapped_width:
            return True
        return _surely_opens(line) or not self._is_full()

    def _is_full(self) -> bool:
        """Whether the line before the break can have been wrapped."""
        lines = [line.rstrip() for line in (*self._before, *self._after)]
        width = max(map(_width_of, lines))
        if self._wrapped_width:
            width = min(max(width, self._wrapped_width), _WIDEST)
        elif not _NARROWEST <= width <= _WIDEST:
            return False
        needed = len(self._before[-1].rstrip()) + 1 + len(self._after[0].split(maxsplit=1)[0])
        return needed > _FULL_SHARE * width


def _marker_of(line: str) -> re.Match[str] | None:
    return MARKER.match(line.lstrip())


def _width_of(line: str) -> int:
    """A single word, such as an address, says nothing of the width: it may stick out."""
    return len(line) if " " in line.lstrip() else 0


def _surely_opens(line: str) -> bool:
    """As "The shop" does, and the title "The Godfather" does not."""
    words = line.split(maxsplit=2)
    if len(words) < 2 or words[0] == "A" or not words[0].isalpha():
        return False
    return opens_sentence(words[0]) and words[1].islower()


def _starts_like_sentence(line: str) -> bool:
    first = line.lstrip("\"'“‘«¿¡*_")[:1]
    return first.isupper() or first.isdigit()


def _goes_on(line: str) -> bool:
    last_word = line.rsplit(maxsplit=1)[-1]
    return last_word in _JOINING_WORDS or last_word.endswith((",", "-")) or _ends_with_title(line)


def _ends_with_title(line: str) -> bool:
    last_word = line.rsplit(maxsplit=1)[-1]
    return last_word.endswith(".") and is_leading(last_word[:-1].lstrip("("))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
