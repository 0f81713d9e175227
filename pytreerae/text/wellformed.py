"""The least that written words need to pass as a sentence."""

from __future__ import annotations

from collections.abc import Sequence

from pytreerae.text.casing import case_of, with_case

_NEGATIONS = ("n't", "n’t", "nt")
# Treebanks cut "can't" into "ca" and "n't". By such a stem: the word that it stands for alone.
_WHOLE_WORDS = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
_STEMS = {"can": "ca", "will": "wo", "shall": "sha"}
_PAIRED_MARKS = ("()", "[]", "{}", "“”", "«»", "<>")
_CLOSING_MARKS = frozenset(".,;:!?%)]}>”»/")


def with_whole_negations(words: Sequence[str]) -> list[str]:
    """Mends "ca not" to "can not", and "will n't" to "wo n't", which is then written "won't"."""
    mended = list(words)
    for at, word in enumerate(words[:-1]):
        stem = word.lower()
        following = words[at + 1].lower()
        if following in _NEGATIONS and (stem in _STEMS or stem in _WHOLE_WORDS):
            mended[at] = with_case(_STEMS.get(stem, stem), case_of(word))
            mended[at + 1] = "n't" if following == "nt" else words[at + 1]
        elif stem in _WHOLE_WORDS and (following == "not" or word in ("ca", "wo", "sha")):
            # Unless they are negated, "CA" and "ai" are names.
            mended[at] = with_case(_WHOLE_WORDS[stem], case_of(word))
    return mended


def could_be_sentence(words: Sequence[str]) -> bool:
    """False for marks with few words or none, for a stray clitic, and for an unclosed quote."""
    word_count = sum(any(map(str.isalpha, word)) for word in words)
    mark_count = sum(not any(map(str.isalnum, word)) for word in words)
    if not word_count or mark_count > word_count + 2:
        return False
    if words[0][0] in _CLOSING_MARKS or words[0].lower() in (*_NEGATIONS, "'s"):
        return False
    if words[-1] in _STEMS.values():
        return False
    text = "".join(words)
    is_paired = all(text.count(pair[0]) == text.count(pair[1]) for pair in _PAIRED_MARKS)
    return is_paired and text.count('"') % 2 == 0
