"""Moving the offsets in a row's other cells, when its text is reworded.

These shapes are known, at any depth, in JSON or written inside a cell of CSV:

    [31, 37, "ORG"], ["ORG", 31, 37], [31, 37]      spaCy and doccano
    {"start": 31, "end": 37}                        also `start_offset`, `BeginOffset`, `char_end`
    {"offset": 31, "length": 6}
    {"answer_start": [31], "text": ["Amazon"]}      SQuAD
    "31:37:ORG"                                     under a name such as `entities` or `slots`

An offset counts characters. Whatever is tied to the text's tokens, such as a tag for each, cannot
be moved, and neither can a span that fits no words of the text.
"""

from __future__ import annotations

import ast
import contextlib
import json
import re
import warnings
from collections.abc import Sequence
from typing import Any

_WORDS_OF_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_START_WORDS = frozenset("start begin from offset position pos".split())
_END_WORDS = frozenset("end stop to".split())
_LENGTH_WORDS = frozenset("length len".split())
_UNIT_WORDS = frozenset("offset offsets char character position pos index idx".split())
_TOKEN_WORDS = frozenset("token tokens tok word words".split())
_OTHER_UNITS = frozenset("id time ms sec seconds frame date year page line utc timezone".split())
_SPAN_WORDS = re.compile(
    r"(entit|span|offset|slot|annotation|mention|position|highlight).*|ents|ner"
)
_TAG_WORDS = re.compile(r"tokens|words|ner|bio|iob2?|[ux]?pos|heads|lemmas|deprels?|slots")
_BIO_TAGS = re.compile(r"(?:\s*(?:O|[BIESLU]-\S+)(?!\S)){2,}\s*")
_WHOLE_NUMBER = re.compile(r"\d{1,9}(\.0)?")
_WRITTEN_SPAN = re.compile(r"(?<![\d.])(\d{1,9})(\s*[-:,\s]\s*)(\d{1,9})(?![\d.])")
_LONGEST_LITERAL = 100_000


class _Stale(Exception):
    """An annotation would not be true of the new text."""


def with_spans_moved(
    names: Sequence[str], values: Sequence[Any], text: str, new_text: str
) -> list[Any] | None:
    """A row's other cells, as they must be beside a new text.

    Args:
        names: The names of the cells.
        values: The cells, as strings or as JSON's values.
        text: The text that their offsets count in.
        new_text: The text that takes its place.

    Returns:
        The cells, with each span over the same words as before. None if some span's words are
        gone, or cannot be told from others, or if the row holds something for each token.
    """
    try:
        return _Mover(text, new_text).members(names, values, is_nested=False)
    except (_Stale, RecursionError):
        return None


def has_spans(names: Sequence[str], values: Sequence[Any], text: str) -> bool:
    """Whether a row's other cells point into its text, so that not every rewording will do."""
    return with_spans_moved(names, values, text, "") != list(values)


class _Mover:
    def __init__(self, text: str, new_text: str) -> None:
        self._text = text.replace("\xa0", " ").replace("\n", " ")
        self._new_text = new_text

    def members(self, names: Sequence[str], values: Sequence[Any], is_nested: bool) -> list[Any]:
        """The values of an object, or of the row itself, where numbers are seldom offsets."""
        roles = [_role_of(name) for name in names]
        moved = list(values)
        done: set[int] = set()
        for place, (role, subject) in enumerate(roles):
            if role != "start" or not _numbers_in(values[place]):
                continue
            if _TOKEN_WORDS.intersection(subject):
                raise _Stale
            partners = [("end", subject), ("length", subject)]
            other = next((roles.index(partner) for partner in partners if partner in roles), None)
            if other is not None and _numbers_in(values[other]):
                is_length = roles[other][0] == "length"
                moved[place], moved[other] = self._pairs(
                    values[place], values[other], is_length=is_length, is_nested=is_nested
                )
                done.update((place, other))
            else:
                moved[place] = self._starts(values[place], values, is_nested)
                done.add(place)
        for place, name in enumerate(names):
            if place not in done:
                moved[place] = self._value(_words_of(name), values[place])
        return moved

    def _value(self, name: list[str], value: Any) -> Any:
        if isinstance(value, dict):
            members = self.members(list(map(str, value)), list(value.values()), is_nested=True)
            return dict(zip(value, members, strict=True))
        if isinstance(value, list | tuple):
            return type(value)(self._items(name, value))
        if isinstance(value, str):
            return self._string(name, value)
        return value

    def _items(self, name: list[str], items: Sequence[Any]) -> list[Any]:
        places = [place for place, item in enumerate(items) if type(item) is int]
        if len(places) == 2 and places[1] == places[0] + 1 and len(items) <= 5:
            start, end = items[places[0]], items[places[1]]
            has_label = any(isinstance(item, str) for item in items)
            if has_label or _names_spans(name) or self._covers_words(start, end):
                return [*items[: places[0]], *self._span(start, end), *items[places[1] + 1 :]]
        if self._has_one_for_each_token(name, items):
            raise _Stale
        if places and _names_spans(name):  # such as the offset of each letter in a span
            raise _Stale
        return [self._value(name, item) for item in items]

    def _string(self, name: list[str], cell: str) -> str:
        if cell.lstrip().startswith(("[", "{", "(")) and len(cell) <= _LONGEST_LITERAL:
            for read, write in ((json.loads, _as_json), (_python_literal, repr)):
                try:
                    value = read(cell)
                except ValueError:
                    continue
                moved = self._value(name, value)
                return cell if moved == value else write(moved)
        if _BIO_TAGS.fullmatch(cell):
            raise _Stale
        if any(map(_TAG_WORDS.fullmatch, name)) and len(cell.split()) == len(self._text.split()):
            raise _Stale
        if _names_spans(name) and cell not in self._text:
            return _WRITTEN_SPAN.sub(self._written_span, cell)
        return cell

    def _written_span(self, match: re.Match[str]) -> str:
        start, end = self._span(int(match[1]), int(match[3]))
        return f"{start}{match[2]}{end}"

    def _has_one_for_each_token(self, name: list[str], items: Sequence[Any]) -> bool:
        if len(items) < 2 or not all(isinstance(item, str | int) for item in items):
            return False
        cells = list(map(str, items))
        if "".join(cells).replace(" ", "").lower() == self._text.replace(" ", "").lower():
            return True
        fewest_tokens = len(self._text.split())
        most_tokens = len(re.findall(r"\w+|\S", self._text))
        is_named_so = any(map(_TAG_WORDS.fullmatch, name))
        if len(items) >= fewest_tokens and (is_named_so or 4 <= len(items) <= most_tokens):
            return True
        return _BIO_TAGS.fullmatch(" ".join(cells)) is not None

    def _pairs(self, starts: Any, others: Any, is_length: bool, is_nested: bool) -> tuple[Any, Any]:
        """One start with its end or length, or a list of each."""
        if len(_numbers_in(starts)) != len(_numbers_in(others)):
            raise _Stale
        new_starts = []
        new_others = []
        for start, other in zip(_numbers_in(starts), _numbers_in(others), strict=True):
            end = start + other if is_length else other
            # A row's own `start` and `end` may be times, or places in a longer document.
            if is_nested or start < end <= len(self._text):
                start, end = self._span(start, end)
            new_starts.append(start)
            new_others.append(end - start if is_length else end)
        return _spelt_like(starts, new_starts), _spelt_like(others, new_others)

    def _starts(self, starts: Any, siblings: Sequence[Any], is_nested: bool) -> Any:
        """Starts with no ends. Another cell may quote the words that begin there."""
        cells = [cell for value in siblings for cell in _listed(value)]
        quotes = [cell for cell in cells if isinstance(cell, str) and cell.strip()]
        new_starts = []
        for start in _numbers_in(starts):
            lengths = [len(quote) for quote in quotes if self._text.startswith(quote, start)]
            if lengths:
                start = self._span(start, start + max(lengths))[0]
            elif is_nested and start < len(self._text):
                raise _Stale
            new_starts.append(start)
        return _spelt_like(starts, new_starts)

    def _span(self, start: int, end: int) -> tuple[int, int]:
        """Where the words of a span stand in the new text."""
        if not self._covers_words(start, end):
            raise _Stale
        if self._text[start:end].strip() == self._text.strip():
            return 0, len(self._new_text)
        words = self._text[start:end]
        places = _places_of(words, self._new_text)
        if self._new_text.startswith(self._text[:end]) and start in places:
            return start, end
        if len(places) != 1 or len(_places_of(words, self._text)) != 1:
            raise _Stale
        return places[0], places[0] + len(words)

    def _covers_words(self, start: int, end: int) -> bool:
        """Offsets that count bytes or tokens, or include their end, seldom do."""
        if not 0 <= start < end <= len(self._text):
            return False
        is_trimmed = not (self._text[start].isspace() or self._text[end - 1].isspace())
        return is_trimmed and _is_word_edge(self._text, start) and _is_word_edge(self._text, end)


def _places_of(words: str, text: str) -> list[int]:
    found = (match.start() for match in re.finditer(f"(?={re.escape(words)})", text))
    return [at for at in found if _is_word_edge(text, at) and _is_word_edge(text, at + len(words))]


def _is_word_edge(text: str, place: int) -> bool:
    return place in (0, len(text)) or not text[place - 1 : place + 1].isalnum()


def _words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORDS_OF_NAME.findall(name)]


def _names_spans(name: list[str]) -> bool:
    return any(map(_SPAN_WORDS.fullmatch, name)) and _OTHER_UNITS.isdisjoint(name)


def _role_of(name: str) -> tuple[str, frozenset[str]]:
    """Whether a name is that of a "start", an "end" or a "length", and of what."""
    words = frozenset(_words_of(name))
    subject = words - _START_WORDS - _END_WORDS - _LENGTH_WORDS - _UNIT_WORDS
    if words.isdisjoint(_OTHER_UNITS):
        for role, signs in (
            ("end", _END_WORDS),
            ("length", _LENGTH_WORDS),
            ("start", _START_WORDS),
        ):
            if words & signs:
                return role, subject
    return "", subject


def _listed(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list) else [value]


def _numbers_in(value: Any) -> list[int]:
    """The whole numbers that a value is, or is a list of. CSV has them as strings."""
    if isinstance(value, str) and value.startswith("["):
        with contextlib.suppress(ValueError):
            value = json.loads(value)
    texts = [str(item).strip() if isinstance(item, int | str) else "" for item in _listed(value)]
    if not all(map(_WHOLE_NUMBER.fullmatch, texts)):
        return []
    return [int(text.removesuffix(".0")) for text in texts]


def _spelt_like(value: Any, numbers: list[int]) -> Any:
    """New numbers for a value from which `_numbers_in` took the old ones."""
    if numbers == _numbers_in(value):
        return value
    if isinstance(value, str):
        return str(numbers if value.startswith("[") else numbers[0])
    return numbers if isinstance(value, list) else numbers[0]


def _python_literal(cell: str) -> Any:
    """As pandas writes a list into CSV. Raises ValueError for anything else."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd escapes in a user's text
            return ast.literal_eval(cell.strip())
    except (SyntaxError, TypeError, MemoryError):
        raise ValueError(cell) from None


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
