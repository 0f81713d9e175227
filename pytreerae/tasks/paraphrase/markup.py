"""The parts of a line that are no prose: code, tags, and the marks of Markdown.

A frame stands between or around sentences, as `<li>` and a bullet do, and stays where it is. A
verbatim span stands within one, as `start` in backticks does, and may move, but only whole.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from pytreerae.models.parser.whole_tokens import whole_spans

Span = tuple[int, int]  # of characters

_BLOCK_TAGS = (
    "html|head|body|div|p|br|hr|li|ul|ol|dl|dt|dd|h[1-6]|table|thead|tbody|tr|td|th|blockquote"
)
_ATTRIBUTES = r"(?:\s[^<>]{0,2000})?"
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCK_TAGS}){_ATTRIBUTES}/?>|<!--.{{0,2000}}?-->", re.I)
_LEADER = re.compile(r"\s*(?:(?:[-*+•>]|#{1,6}|\d{1,3}[.)]|\[[ xX]\])\s+)+")
# Each has groups for its opening, its content and its closing.
_ELEMENTS = (
    re.compile(rf"(<(?!code|pre|kbd)([a-z][\w:-]*){_ATTRIBUTES}>)(.{{0,2000}}?)(</\2>)", re.I),
    re.compile(r"(\[([a-z]+)(?:=[^\[\]]{0,500})?\])(.{0,2000}?)(\[/\2\])", re.I),
    re.compile(r"(?<![\w*~])((\*{1,3}|_{1,3}|~~))(?=[^\s*_])(.{1,2000}?)(?<=\S)(\2)(?![\w*])"),
)
_QUOTED_CODE = re.compile(
    rf"(?<!`)(`+)(?!`).{{1,2000}}?(?<!`)\1(?!`)|<(code|pre|kbd){_ATTRIBUTES}>.{{0,2000}}?</\2>",
    re.I,
)
_BARE_CODE = re.compile(
    rf"""
    </?[a-z][\w:-]*{_ATTRIBUTES}/?>                                  # a tag with no partner
  | &(?:[a-z]{{2,8}}|\#\d{{1,7}}|\#x[0-9a-f]{{1,6}});                # an entity
  | (?<![\w.])[a-z_][\w.]*(?:\((?!e?s\))[^()]{{0,200}}\)|\[[^\[\]]{{0,200}}\](?!\())  # f(x), a[0]
  | (?<![\w.])[a-z_]\w+(?:(?:\.|::|->)(?-i:[a-z_])\w+)+              # os.path
  | (?<![\w.-])[a-z_][\w.-]*=[\w./-]*\w                              # size=large
  | (?<![^\s(])--?[a-z][\w-]*(?:=[\w./-]*\w)?                        # --force
  | (?<![^\s(])(?:~|\.{{1,2}}|[a-z]:)?[/\\][\w./\\-]*[\w/]           # a path
  | (?<![\w$])\$[a-z_]\w*                                            # $HOME
    """,
    re.I | re.X,
)


def frames_of(text: str) -> list[Span]:
    """Find the markup that stands between or around a line's sentences.

    Args:
        text: One line.

    Returns:
        Spans in order: a bullet or a heading's marks, the tags of blocks, and both ends of an
        element that is all there is between those.
    """
    code = [match.span() for match in _QUOTED_CODE.finditer(text)]
    frames = [
        match.span()
        for match in _BLOCK_TAG.finditer(text)
        if not any(start <= match.start() < end for start, end in code)
    ]
    leader = _LEADER.match(text)
    if leader:
        frames.insert(0, _trimmed(text, leader.span()))
    starts = [0, *(end for _, end in frames)]
    ends = [*(start for start, _ in frames), len(text)]
    for stretch in zip(starts, ends, strict=True):
        frames += _wrappers(text, stretch)
    return sorted(frames)


def verbatim_spans(text: str, frames: Iterable[Span] = ()) -> list[Span]:
    """Find what must be one word: code, a marked-up phrase, an address or a slot.

    Args:
        text: A line, or a word.
        frames: Those of the line, which no span crosses.

    Returns:
        Spans in order, which do not overlap.
    """
    spans: list[Span] = []
    start = 0
    for frame_start, frame_end in (*frames, (len(text), len(text))):
        stretch = text[start:frame_start]
        found = whole_spans(stretch)
        for pattern in (_QUOTED_CODE, *_ELEMENTS, _BARE_CODE):
            found += [match.span() for match in pattern.finditer(stretch)]
        spans += [(start + first, start + last) for first, last in _merged(found)]
        start = frame_end
    return spans


def _wrappers(text: str, stretch: Span) -> list[Span]:
    """The openings and closings of the elements that hold all of a stretch."""
    wrappers: list[Span] = []
    while True:
        start, end = _trimmed(text, stretch)
        matches = (pattern.match(text, start, end) for pattern in _ELEMENTS)
        element = next((match for match in matches if match and match.end() == end), None)
        if element is None:
            return wrappers
        wrappers += [element.span(1), element.span(4)]
        stretch = element.span(3)


def _trimmed(text: str, span: Span) -> Span:
    start, end = span
    stretch = text[start:end]
    start += len(stretch) - len(stretch.lstrip())
    return start, start + len(stretch.strip())


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
