"""Multiword tokens, such as "don't" for "do n't" and "du" for "de le"."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from pytreerae.text.casing import case_of, with_case
from pytreerae.text.corpus import Columns

_MOST_PARTS = 4


def count_contractions(columns: Columns) -> Counter[tuple[str, str]]:
    """By words and lower-cased token; one that is just its words run together is blank."""
    counts: Counter[tuple[str, str]] = Counter()
    for first, length, form in columns.multiwords.tolist():
        words, text = columns.forms[first : first + length], columns.forms.names[form].lower()
        plain = "".join(words).lower()
        counts[_key(words), "" if text == plain else text] += 1
    return counts


def usual_contractions(counts: Counter[tuple[str, str]]) -> dict[str, str]:
    usual = dict(sorted(counts, key=lambda pair: (counts[pair], pair)))
    return {key: text for key, text in sorted(usual.items()) if text}


def contract(
    words: Sequence[str], space_after: Sequence[bool], contractions: dict[str, str]
) -> list[tuple[int, int, str]]:
    """The multiword tokens among words that have no space between them."""
    multiwords, first = [], 0
    while contractions and first < len(words):
        end = first + 1
        for stop in range(first + 2, min(len(words), first + _MOST_PARTS) + 1):
            if space_after[stop - 2]:
                break
            if _key(words[first:stop]) in contractions:
                end = stop
        if end > first + 1:
            text = with_case(contractions[_key(words[first:end])], case_of(words[first]))
            multiwords.append((first + 1, end, text))
        first = end
    return multiwords


def _key(words: Sequence[str]) -> str:
    return "\t".join(words).lower()
