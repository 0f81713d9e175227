"""A text as terms: its words and numbers, free of case, contraction and inflection."""

from __future__ import annotations

import functools
import html
import unicodedata

import regex

from pytreerae.text.numerals import NUMERAL, is_number, with_plain_numbers

_CACHED_WORDS = 1 << 15
_PLAIN_MARKS = str.maketrans("’‘ʼ`´−–‐‑", "'''''----")
_INVISIBLE = regex.compile(r"\p{Cf}")
_HTML_TAG = regex.compile(r"</?[a-z][a-z0-9]*(?:\s[^<>]*)?/?>")
_TOKEN = regex.compile(rf"{NUMERAL}|'s\b|[\p{{L}}\p{{M}}]+|\S")
_AUXILIARIES = "do|does|did|is|are|was|were|has|have|had|could|would|should|must|need|ai"
_RESPELLINGS = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\bcan(?:'?t|not)\b", "can not"),
        (r"\bwon'?t\b", "will not"),
        (rf"n ?'t\b|(?<=\b(?:{_AUXILIARIES}))nt\b", " not"),
        (r"'(?:re|m|ve|ll|d)\b", ""),
        (r"\b(it|he|she|that|there|here|what|who|where|how) ?'s\b", r"\1 is"),
        (r"\bunable to\b", "not"),
        (r"\bable to\b|\bat all\b|\bnothing but\b", ""),
        (r"\bsecond[ -]hand\b", "secondhand"),
        (r"\bno[ -]one\b", "nobody"),
        (r"\bno\.? ?(?=\d)", "number "),
        (r"\bnon[ -]", "non"),
        (r"\bper cent\b", "percent"),
        (r"(?<=\d ?)([ap])\.m\b\.?", r"\1m"),
        (r"(?<=\d):00\b", ""),
        (r"(-?)([$£€¥₹]) ?(-?\d(?:[\d,.]*\d)?(?: ?(?:k|bn|thousand|[mb]illion)\b)?)", r"\1\3 \2"),
        (r"(?<=\p{L})-(?=\p{L})|(?<=\d)-(?=\p{L})", " "),
    )
]

# Each stem, then the forms that no ending explains.
_IRREGULAR_FORMS = """
    be am is are was were been being ai, have has had having, do does did done, i me, he him,
    we us, they them, beat beaten, begin began begun, bite bit bitten, break broke broken,
    bring brought, build built, buy bought, catch caught, choose chose chosen, come came,
    draw drew drawn, drive drove driven, eat ate eaten, fall fell fallen, feed fed, fight fought,
    find found, forbid forbade forbidden, forget forgot forgotten, freeze froze frozen,
    get got gotten, give gave given, go goes went gone, grow grew grown, hear heard,
    hide hid hidden, hold held, keep kept, know knew known, lead led, lend lent, lose lost,
    make made, pay paid, ride rode ridden, rise rose risen, run ran, say said, see saw seen,
    sell sold, send sent, shoot shot, show shown, sit sat, speak spoke spoken, stand stood,
    steal stole stolen, strike struck, take took taken, teach taught, tell told, think thought,
    throw threw thrown, win won, withdraw withdrew withdrawn, write wrote written, man men,
    woman women, child children, die died dying
"""
_STEM_OF = {
    form: forms.split()[0] for forms in _IRREGULAR_FORMS.split(",") for form in forms.split()
}
# Without their last letters these would be other words.
_UNINFLECTED = frozenset(
    "note none nothing noted notes noting during this his its as yes news plus evening morning "
    "offs ones outing wine fore tone theme".split()
)
_ENDING = regex.compile(r"(?<=..)(?:ies|ied|y)$|(?<=[aeiouy].*)(?<=...)(?:ing|ed|es|e|(?<![su])s)$")


def terms_of(text: str) -> list[str]:
    """Split a text into terms.

    Args:
        text: Raw or tokenised.

    Returns:
        Its stems, numbers and punctuation, in order: "It wasn't $1,000" gives "it", "be", "not",
        "1000", "dollar".
    """
    text = html.unescape(text).translate(_PLAIN_MARKS)
    text = unicodedata.normalize("NFKC", text).lower()
    text = _INVISIBLE.sub("", text)
    text = _HTML_TAG.sub(" ", text)
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    tokens = with_plain_numbers(_TOKEN.findall(text))
    return [token if is_number(token) else stem_of(token) for token in tokens]


@functools.lru_cache(_CACHED_WORDS)
def stem_of(word: str) -> str:
    """What the inflections of a lower-case word share, which need not be a word itself."""
    if word in _UNINFLECTED:
        return word
    word = _STEM_OF.get(word, word)
    stem: str = _ENDING.sub(lambda ending: "y" if ending[0] in ("ies", "ied", "y") else "", word)
    has_doubled_letter = len(stem) > 3 and stem[-1] == stem[-2] and stem[-1] != "s"
    return stem[:-1] if has_doubled_letter else stem


def stems(words: str) -> frozenset[str]:
    """The stems of a list of words with spaces between them."""
    return frozenset(stem_of(word) for word in words.split())
