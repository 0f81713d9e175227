"""The text that Markdown shows, code included, without its marks and its links' addresses.

markdown-it tells only the lines of a block, so each piece of text is looked for within them.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.token import Token

from pytreerae.text.blocks import Block
from pytreerae.text.html_blocks import html_blocks

_DEEPEST = 100  # the default would drop the text of a list ten levels deep
_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\r?\n(?=[\w-]+ *[:=]).*?^\1 *\r?$", re.S | re.M)
_LINE_END = re.compile(r"\r\n?|\n")
_LINK_END = re.compile(r"\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])?")
_WORD_OR_GAP = re.compile(r"\S+|\s+")


def markdown_blocks(source: str) -> list[Block]:
    """The blocks of a document in CommonMark, with GitHub's tables. Front matter is left out."""
    front_matter = _FRONT_MATTER.match(source)
    start = front_matter.end() if front_matter else 0
    # Without `text_join`, an entity or an escape stays a token, which has its spelling.
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST})
    parser.enable(["table", "strikethrough"]).disable("text_join")
    reader = _Reader(source, start)
    for token in parser.parse(source[start:]):
        reader.read(token)
    return reader.blocks


class _Reader:
    def __init__(self, source: str, start: int) -> None:
        self.blocks: list[Block] = []
        self._source = source
        line_ends = [end.end() for end in _LINE_END.finditer(source, start)]
        self._line_starts = [start, *line_ends, len(source)]
        self._place = start  # all before it has been read
        self._end = start  # of the block's lines

    def read(self, token: Token) -> None:
        if token.type in ("paragraph_open", "heading_open", "tr_open"):
            self._open_block(token)
        elif token.type == "inline":
            self._add_inline(token.children or [])
            self._add_gap()  # between the cells of a row
        elif token.type in ("fence", "code_block"):
            self._open_block(token, unread_lines=int(token.type == "fence"))
            self._add(token.content)
        elif token.type == "html_block":
            self._open_block(token)
            self.blocks += html_blocks(self._source[self._place : self._end], self._place)

    def _open_block(self, token: Token, unread_lines: int = 0) -> None:
        first_line, end_line = token.map or (0, 0)
        self._place = self._line_starts[first_line + unread_lines]
        self._end = self._line_starts[end_line]
        self.blocks.append(Block(is_heading=token.type == "heading_open"))

    def _add_inline(self, tokens: Iterable[Token]) -> None:
        for token in tokens:
            if token.type in ("text", "code_inline"):
                self._add(token.content)
            elif token.type == "text_special":
                self.blocks[-1].add(token.content, *self._pass_over(token.markup))
            elif token.type in ("softbreak", "hardbreak"):
                self._add_gap()
            elif token.type == "html_inline":
                self._pass_over(token.content)
                if token.content.lower().startswith("<br"):
                    self._add_gap()
            elif token.type in ("link_close", "image") and token.markup != "autolink":
                link_end = _LINK_END.search(self._source, self._place, self._end)
                self._place = link_end.end() if link_end else self._place

    def _add(self, text: str) -> None:
        """Indents and line ends may differ from the source's, and then words are found singly."""
        is_verbatim = self._source.find(text, self._place, self._end) >= 0
        for piece in [text] if is_verbatim else _WORD_OR_GAP.findall(text):
            if piece.isspace():
                self._add_gap()
            else:
                self.blocks[-1].add(piece, *self._pass_over(piece))

    def _add_gap(self) -> None:
        self.blocks[-1].add(" ", self._place)

    def _pass_over(self, written: str) -> tuple[int, int]:
        """Its next span in the block's lines, or if it is not there, an empty one."""
        start = self._source.find(written, self._place, self._end)
        if start < 0:
            return self._place, self._place
        self._place = start + len(written)
        return start, self._place
