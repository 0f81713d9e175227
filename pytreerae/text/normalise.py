"""One spelling for text that can be typed in several ways. Only meanings are made from it."""

from __future__ import annotations

import html.entities
import re
import unicodedata
from collections.abc import Collection

import numpy as np

from pytreerae.text.vocabulary import Vocabulary

MINUS = "−"
_COMMON_SHARE = 5e-4  # of all the words
_HTML_TAGS = (
    "a abbr article b big blockquote body br caption center cite code dd del div dl dt em font "
    "footer h[1-6] head header hr html i img ins li mark nav ol p pre s section small span strike "
    "strong sub sup table tbody td tfoot th thead title tr tt u ul wbr"
)
_INLINE_TAGS = frozenset("a abbr b big cite code em font i mark s small span strong u wbr".split())
_ATTRIBUTE = r"""\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)"""
_TAG = re.compile(rf"</?({_HTML_TAGS.replace(' ', '|')})(?:{_ATTRIBUTE})*\s*/?>", re.I)
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,30});", re.I)
_APOSTROPHE = re.compile(r"(?<=[^\W\d_])[´`ʼʹ′‘‛](?=[^\W\d_])")
# A dash that opens a word and touches a number, and is not the second half of a range.
_SIGN = re.compile(r"(?<![^\s(\[=:$£€¥])(?<!\d\s)[-–](?=[$£€¥]?\.?\d)")
_ASCII_CLUES = re.compile(r"[&<`]|-[$.\d]")
_DASH_AS_HYPHEN = re.compile(r"(?<=[^\W\d_])[–−](?=[^\W\d_])")
_RESPELLED = dict.fromkeys("‐‑‒﹣", "-") | {"…": "..."}
_UNSPACED = re.compile("[\u3041-\u3096\u30a1-\u30fa\u3400-\u9fff]")  # kana and ideographs
_UNSPACED_RUN = re.compile(_UNSPACED.pattern + "{4,}")  # a shorter one may well be one word
_LAST_STOP = re.compile(rf"(?<={_UNSPACED.pattern}{{4}})\.\s*$")
_IDEOGRAPHIC_MARKS = {"。": ". ", "｡": ". ", "、": ", ", "，": ", ", "！": "! ", "？": "? "}
# The kinds of Unicode decomposition that change only the look. A superscript changes a number.
_OF_LOOKS = ("<wide>", "<narrow>", "<font>", "<small>", "<circle>", "<noBreak>")
_OF_LETTERS = ("<compat>", "<initial>", "<medial>", "<final>", "<isolated>")


def without_markup(text: str) -> str:
    """With no HTML tags, and with each entity as its character."""
    plain = _TAG.sub(_in_place_of_tag, text)
    plain = _ENTITY.sub(lambda entity: _unescaped(entity[1], entity[0]), plain)
    return _TAG.sub(_in_place_of_tag, plain)  # tags may have been escaped


class Normaliser:
    """Reads HTML, ligatures, invisible marks, styled letters and odd apostrophes as plain text.

    It also spells a number's sign as `MINUS`, which a model cannot take for a mere hyphen.
    """

    def __init__(self, common_words: Collection[str] = ()) -> None:
        """A full-width mark that is among a model's `common_words` stays as it is.

        Unless some of those are in a script with no spaces, it spaces out such a script's
        characters, for a tokenizer that never learned it cuts at random. It also drops the stop
        that ends such a text, which would give it quite another tree.
        """
        self._characters = _PlainCharacters(common_words)
        self._spaces_out = not any(map(_UNSPACED.match, common_words))

    def __call__(self, text: str) -> str:
        """The plain spelling. It is the text itself if that differs only in its white space."""
        if text.isascii() and not _ASCII_CLUES.search(text):
            return text
        plain = unicodedata.normalize("NFC", without_markup(text)).translate(self._characters)
        plain = unicodedata.normalize("NFC", plain)  # what an invisible mark had kept apart
        if self._spaces_out:
            plain = _LAST_STOP.sub("", plain)
            plain = _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", plain)
        plain = _APOSTROPHE.sub("'", plain)
        plain = _DASH_AS_HYPHEN.sub("-", plain)
        plain = _SIGN.sub(MINUS, plain)
        words = plain.split()
        return " ".join(words) if words and words != text.split() else text


def normaliser_for(vocabulary: Vocabulary) -> Normaliser:
    """One that spares the full-width marks of a model whose training text is full of them."""
    is_common = vocabulary.counts > _COMMON_SHARE * vocabulary.counts.sum()
    return Normaliser({vocabulary[word] for word in np.flatnonzero(is_common).tolist()})


class _PlainCharacters(dict[int, str]):
    """A table for `str.translate` that works out each entry when it is first met."""

    def __init__(self, common_words: Collection[str]) -> None:
        super().__init__()
        self._common_words = common_words

    def __missing__(self, point: int) -> str:
        character = chr(point)
        plain = _plain_character(character)
        is_wide_mark = character in _IDEOGRAPHIC_MARKS or (
            unicodedata.east_asian_width(character) == "F" and not character.isalnum()
        )
        if plain != character and is_wide_mark and character in self._common_words:
            plain = character
        self[point] = plain
        return plain


def _plain_character(character: str) -> str:
    if character in _IDEOGRAPHIC_MARKS:
        return _IDEOGRAPHIC_MARKS[character]
    if character in _RESPELLED:
        return _RESPELLED[character]
    is_variation_selector = "\ufe00" <= character <= "\ufe0f"
    if unicodedata.category(character) == "Cf" or is_variation_selector:
        return ""
    decomposition = unicodedata.decomposition(character)
    is_joined_letters = character.isalpha() and decomposition.startswith(_OF_LETTERS)
    if decomposition.startswith(_OF_LOOKS) or is_joined_letters:
        return unicodedata.normalize("NFKC", character)
    return character


def _in_place_of_tag(tag: re.Match[str]) -> str:
    return "" if tag[1].lower() in _INLINE_TAGS else " "


def _unescaped(name: str, written: str) -> str:
    """`html.unescape` alone would also read the start of "&notes;" as an entity."""
    is_entity = name.startswith("#") or f"{name};" in html.entities.html5
    return html.unescape(f"&{name};") if is_entity else written
