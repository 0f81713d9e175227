"""The text that a page of HTML shows, without its scripts and menus."""

from __future__ import annotations

import html
import re
from html.parser import HTMLParser

from pytreerae.text.blocks import Block

_HEADINGS = frozenset("title h1 h2 h3 h4 h5 h6".split())
_BLOCKS = _HEADINGS | frozenset(
    """
    address article aside blockquote body button caption center dd details dialog div dl dt
    fieldset figcaption figure footer form header hr legend li main ol p pre section summary table
    tr ul
    """.split()
)
_GAPS = frozenset("br td th img".split())
_UNREAD = frozenset("iframe nav noscript script select style svg template textarea".split())
_ENTITY = re.compile(r"(&#?\w+;?)")
_FIRST_HEADING = re.compile(r"<h1[\s>]", re.I)


def html_blocks(source: str, offset: int = 0) -> list[Block]:
    """The blocks of a page, or of some HTML that starts at `offset` in a larger document."""
    reader = _Reader(source, offset)
    reader.feed(source)
    reader.close()
    return reader.blocks


class _Reader(HTMLParser):
    def __init__(self, source: str, offset: int) -> None:
        super().__init__()
        self.blocks = [Block()]
        self._source = source
        self._offset = offset
        self._line_starts = [0, *(end.end() for end in re.finditer("\n", source))]
        # A title mostly repeats the first heading.
        self._unread = _UNREAD | {"title"} if _FIRST_HEADING.search(source) else _UNREAD
        self._skipped_tags: list[str] = []  # the element that is skipped, and its like within it

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if self._skipped_tags:
            if tag == self._skipped_tags[0]:
                self._skipped_tags.append(tag)
        elif tag in self._unread:
            self._skipped_tags.append(tag)
        else:
            self._part_at(tag, is_heading=tag in _HEADINGS)

    def handle_endtag(self, tag: str) -> None:
        if not self._skipped_tags:
            self._part_at(tag, is_heading=False)
        elif tag == self._skipped_tags[0]:
            self._skipped_tags.pop()

    def handle_data(self, data: str) -> None:
        if self._skipped_tags:
            return
        start = self._place()
        end = self._source.find("<", start)
        written = self._source[start : None if end < 0 else end]
        place = self._offset + start
        if html.unescape(written) != data:  # it holds a `<` that opens no tag
            self.blocks[-1].add(data, place)
            return
        for piece in _ENTITY.split(written):
            self.blocks[-1].add(html.unescape(piece), place, place + len(piece))
            place += len(piece)

    def parse_marked_section(self, i: int, report: object = True) -> int:
        """To browsers `<![...>` is a comment, where some versions of Python would raise."""
        return self.parse_bogus_comment(i)

    def _part_at(self, tag: str, is_heading: bool) -> None:
        if tag in _BLOCKS:
            self.blocks.append(Block(is_heading))
        elif tag in _GAPS:
            self.blocks[-1].add(" ", self._offset + self._place())

    def _place(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column
