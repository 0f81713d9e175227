"""What training keeps out of a model: long numbers, addresses, and words of one line alone."""

from __future__ import annotations

import bisect
import dataclasses
import itertools
import re
from collections import Counter

import numpy as np

from pytreerae.arrays import Array, Mask, sorted_set
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.tree import UNSPECIFIED
from pytreerae.text.vocabulary import UNKNOWN, word_key

_LEAST_DIGITS = 5  # in one run
_LEAST_GROUPED_DIGITS = 7  # in several, as a telephone number has
_STREETS = "street st road rd avenue ave lane ln boulevard blvd drive terrace"
# Tokenised text has spaces around its marks, so most patterns allow for those.
_NUMBER = re.compile(r"\d+(?:(?:[.,]| ?[-/] ?| | ?\((?=\d+\))|\) ?-? ?)\d+)*")
_ADDRESSES = re.compile(
    "|".join(
        [
            r"(?<![\w.+%-])(?:[\w%]+ [._+-] ){0,4}[\w.+%-]+ ?@ ?[\w-]+(?:(?:\.| \. )[\w-]+)+",
            r"\b(?:(?i:https?|ftp) ?: ?/ ?/ ?|(?i:www)(?:\.| \. ))\S+(?: [-./?=&_#] \S+)*",
            r"(?<![\w.-])[\w-]+(?:\.[\w-]+)*\.[a-z]{2,6}/\S+",  # a page, with no scheme
            r"\b\d{1,3}(?:\.\d{1,3}){3}\b",  # IPv4
            r"\b(?:[0-9a-fA-F]{2,4}::?){3,7}[0-9a-fA-F]{2,4}\b",  # IPv6, or a device's
            rf"\b\d{{1,5}}[A-Za-z]? (?:[A-Z][\w'-]* ){{1,3}}(?i:{_STREETS.replace(' ', '|')})\b",
            r"\b\d{1,5}[a-z]? (?:[a-z]+ ){1,2}(?:street|avenue|boulevard)\b",
            r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b",  # a British postcode
        ]
    )
)
# Amounts, spans of years, dates and short lists of small numbers name nobody.
_HARMLESS = re.compile(
    r"\d{1,3}(?:[,. ]?000)+|\d{1,3}(?:[,.]\d{3})?(?:[.,]\d{1,2})?|\d{1,3}\.\d{1,4}"
    r"|(?:1\d|20)\d\d(?: ?[-/] ?| )(?:1\d|20)?\d\d|\d\d? (?:1\d|20)\d\d(?: \d\d?)?"
)
_CLUE = re.compile(r"[\d@/]|www", re.I)  # every private span has one
_CODE = re.compile(r"(?=.*[^\W\d_])(?=.*\d)(?!\d+(?:st|nd|rd|th|s)$)\S{6,}")


def private_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each long number and address. They may overlap."""
    if not _CLUE.search(text):
        return []
    numbers = (match for match in _NUMBER.finditer(text) if _is_long_number(match[0]))
    return [match.span() for match in itertools.chain(numbers, _ADDRESSES.finditer(text))]


def looks_like_code(word: str) -> bool:
    """Whether it mixes letters and digits as passwords and references do."""
    return bool(_CODE.fullmatch(word))


def private_words(words: list[str], space_after: list[bool] | None = None) -> list[bool]:
    """Whether each word of a sentence is part of a long number or an address."""
    spaces = [True] * len(words) if space_after is None else space_after
    pieces = [word + " " * space for word, space in zip(words, spaces, strict=True)]
    ends = list(itertools.accumulate(map(len, pieces)))
    is_private = [False] * len(words)
    for start, end in private_spans("".join(pieces)):
        first = bisect.bisect_right(ends, start)
        last = bisect.bisect_right(ends, end - 1)
        is_private[first : last + 1] = [True] * (last + 1 - first)
    return is_private


def in_private_spans(trees: Columns) -> Mask:
    """`private_words` for every word of a corpus."""
    forms = trees.forms
    used = sorted_set(forms.ids)
    has_clue = np.zeros(len(forms.names), bool)
    has_clue[used] = [bool(_CLUE.search(forms.names[form])) for form in used.tolist()]
    rows = np.searchsorted(trees.offsets, np.flatnonzero(has_clue[forms.ids]), "right") - 1
    is_private = np.zeros(len(forms.ids), bool)
    for row in sorted_set(rows).tolist():
        words = slice(trees.offsets[row], trees.offsets[row + 1])
        is_private[words] = private_words(forms[words], trees.space_after[words].tolist())
    return is_private


def lines_with_each_word(trees: Columns) -> Counter[str]:
    """For the key of each word, how many of the sentences have it."""
    keys = Strings.of(map(word_key, trees.forms.names))
    rows = np.repeat(np.arange(len(trees.lengths)), trees.lengths)
    words_in_rows = sorted_set(keys.ids[trees.forms.ids].astype(np.int64) << 32 | rows)
    return Strings(words_in_rows >> 32, keys.names).counts()


def redacted(trees: Columns, allowed: set[str] | None = None) -> Columns:
    """With `<unk>` for each word of a long number or an address, and for each not `allowed`.

    `allowed` has the keys of words, as `word_key` makes them; None allows all. No string of a
    hidden word is left in the result's lists.
    """
    is_hidden = in_private_spans(trees)
    if allowed is not None:
        is_allowed = np.array([word_key(form) in allowed for form in trees.forms.names], bool)
        is_hidden |= ~is_allowed[trees.forms.ids]
    if not is_hidden.any():
        return trees

    return dataclasses.replace(
        trees,
        forms=_replaced(trees.forms, is_hidden, UNKNOWN),
        lemmas=_replaced(trees.lemmas, is_hidden, UNSPECIFIED),
        multiwords=multiwords_without(trees, is_hidden),
    ).compacted()


def multiwords_without(trees: Columns, is_hidden: Mask) -> Array:
    """The multiword tokens that have no hidden word, whose text they would give away."""
    hidden_before = np.concatenate([[0], np.cumsum(is_hidden)])
    firsts, lengths, _ = trees.multiwords.T
    return np.asarray(trees.multiwords[hidden_before[firsts + lengths] == hidden_before[firsts]])


def _replaced(column: Strings, is_hidden: Mask, placeholder: str) -> Strings:
    names = column.names if placeholder in column.names else [*column.names, placeholder]
    ids = np.where(is_hidden, names.index(placeholder), column.ids)
    return Strings(ids.astype(np.int32), names)


def _is_long_number(number: str) -> bool:
    runs = re.findall(r"\d+", number)
    is_long = max(map(len, runs)) >= _LEAST_DIGITS or sum(map(len, runs)) >= _LEAST_GROUPED_DIGITS
    return is_long and not _HARMLESS.fullmatch(number)
