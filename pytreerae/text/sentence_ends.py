"""Where a paragraph's sentences end: a parser's guess, corrected where treebanks teach too little.

The parser never sees footnote marks or a list item's marker. Its cut after an abbreviation is
undone, and a cut that it missed before a sure sign of a new sentence is made.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable

from pytreerae.text.abbreviations import Abbreviation, abbreviation_kind, last_word, opens_sentence
from pytreerae.text.line_breaks import MARKER

_CLOSERS = r"""["'”’»)\]*_]{0,4}"""
_CITATION = r"\[ (?: \^\w{1,20} | \d{1,4} (?:[,–-]\ ?\d{1,4}){0,20} ) \]"
_RAISED = "[⁰¹²³⁴-⁹]"
# A run of marks can be matched in one way only, or a long one would take exponential time.
_FOOTNOTE = rf"""
    {_CITATION}
  | \ {_CITATION} (?=[\[.]|\ [^a-z]|$)
  | \[ (?: [a-z]{{1,2}} | [a-z]{{1,15}}\ \d{{1,3}} | [a-z\ ]{{1,30}}(?:needed|\?) ) \]
  | : \d{{1,4}} (?:[–-]\d{{1,4}})? (?=\[|\ [A-Z])
  | {_RAISED}{{1,4}} (?:[,˒–⁻-]{_RAISED}{{1,4}}){{0,20}} (?!{_RAISED})
  | [*†‡]{{1,3}} (?![*†‡])
  | <sup> [^<>]{{1,20}} </sup>
"""
# Text copied from a page has its marks as plain digits, as in "rare.3 Few".
_PLAIN_FOOTNOTE = r"(?<=[a-z)]{3}\.) \d{1,3} (?:[,–-]\d{1,3}){0,20} (?=\ [A-Z])"
_FOOTNOTES = re.compile(
    rf"[.!?] {_CLOSERS} ( (?:{_FOOTNOTE}){{1,20}} | {_PLAIN_FOOTNOTE} ) (?=\ |$)", re.VERBOSE
)
_CONTROLS = re.compile("[\x00-\x1f\x7f\ufeff]")
_SURROGATES = re.compile("[\ud800-\udfff]")
_STOP = re.compile(rf"(?P<stop>[.!?])(?P<closers>{_CLOSERS})(?P<gap> +)(?=(?P<next>[^ ]{{1,40}}))")
# Inside a number, before a closing quote or bracket, or after an opening one.
_NO_START = re.compile(r"(?<=\d[.,:])\d|(?<! )[”’»)\]]|(?<=[«(\[])")
_LABEL = re.compile(r"(?:^|[^A-Z][.:] )(?:[A-HJ-Z]|\d{1,2})\Z")  # as in "Steps: 1. The first"
_CONTEXT = 24  # characters before a stop
_LONGEST_ABBREVIATION = 7
# Even a writer who uses no capitals seldom starts a sentence with one of these.
_NEVER_FIRST = frozenset(
    "of to in on at by for from with per than or is are was were has had been that which".split()
)
_SURE_END = re.compile(r"[。！？]+[」』”’）]* *|[।؟۔] +| (?=[•‣▪●] )")


def split_paragraph(paragraph: str, guess: Callable[[str], list[str]]) -> list[str]:
    """Cuts a paragraph, a heading or a list item into sentences.

    Args:
        paragraph: Its text, with any white space.
        guess: A parser's own splitter, which may change only the white space of its text.

    Returns:
        The sentences, single-spaced. Together they hold all of the paragraph but white space.
    """
    text = " ".join(paragraph.replace("\0", " ").split())
    if not text:
        return []
    prose = _bare_prose(text)
    guessed = _starts_of(guess(prose), prose)
    starts = {start for start in guessed if not _NO_START.match(prose, start)}
    for stop in _STOP.finditer(prose):
        is_end = _ends_sentence(stop)
        if is_end:
            starts.add(stop.end())
        elif is_end is not None:
            starts.difference_update(range(stop.start(), stop.end() + 1))
    starts.update(end.end() for end in _SURE_END.finditer(prose))

    # A marker belongs to the first sentence.
    first = len(prose) - len(prose.lstrip(" "))
    cuts = sorted(start for start in starts if first < start < len(text))
    return [text[start:end].strip(" ") for start, end in itertools.pairwise([0, *cuts, len(text)])]


def _bare_prose(text: str) -> str:
    """The text with blanks in place of what would mislead a parser, so that places are kept."""

    def without_marks(match: re.Match[str]) -> str:
        return text[match.start() : match.start(1)] + " " * len(match[1])

    prose = _FOOTNOTES.sub(without_marks, text)
    marker = MARKER.match(prose)
    if marker:
        prose = " " * marker.end() + prose[marker.end() :]
    return _SURROGATES.sub("?", _CONTROLS.sub(" ", prose))


def _starts_of(sentences: list[str], prose: str) -> list[int]:
    """Where each of the sentences starts in the text that they were cut from."""
    starts = []
    position = 0
    for words in filter(None, map(str.split, sentences)):
        starts.append(prose.index(words[0], position))
        for word in words:
            position = prose.index(word, position) + len(word)
    return starts


def _ends_sentence(stop: re.Match[str]) -> bool | None:
    """Whether a match of `_STOP` ends a sentence, or None to leave that to the parser."""
    following = stop["next"]
    before = stop.string[max(0, stop.start() - _CONTEXT) : stop.start()]
    word = last_word(stop.string, stop.start())
    if word.endswith("."):  # an ellipsis
        return None
    if stop["stop"] != ".":
        is_quoted = stop["closers"] and following[0].islower()  # "Why?" she asked.
        return False if is_quoted else None
    if _LABEL.search(before) and not following[0].islower():
        return False

    kind = abbreviation_kind(word, following)
    if kind is None and following in _NEVER_FIRST and len(word) <= _LONGEST_ABBREVIATION:
        return False  # one that no list has, as in "The conc. was low"
    if kind is None:
        has_footnote = len(stop["gap"]) > 1
        is_sure = opens_sentence(following) or (has_footnote and following[0].isupper())
        return True if is_sure and any(map(str.isalnum, before)) else None
    if kind is Abbreviation.LEADING:
        # "Dr." is also a street, but "vs." never ends a sentence.
        return word.istitle() and not stop["closers"] and _follows_name(before, following)
    if opens_sentence(following):
        return None if kind is Abbreviation.INITIAL and following == "A" else True
    if kind is Abbreviation.INITIAL and not stop["closers"]:
        return None if word == "I" or following == "I" else False
    return None if following.lstrip("\"'“‘")[:1].isupper() else False


def _follows_name(before: str, following: str) -> bool:
    """Whether a title stands as in "Elm Dr. The", after a name and before a new sentence."""
    words = before.split()
    return len(words) > 1 and words[-2].istitle() and opens_sentence(following)
