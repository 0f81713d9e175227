"""Where another wording would break a sentence, however well it does elsewhere."""

from __future__ import annotations

from collections.abc import Sequence

from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.expressions import splits_expression
from pytreerae.tasks.paraphrase.english.scope import keeps_quantities
from pytreerae.tasks.paraphrase.english.words import TIMES, words

_ONLY_CONJUNCTIONS = words(
    "although though because while whilst whereas if unless when whenever once that whether"
)
_ONLY_PREPOSITIONS = words(
    "of to during despite following upon with without from by in on at amid throughout"
)
_CALENDAR_WORDS = ("last", "next", "this")


def may_reword(sentence: Sentence, span: range, new: Sequence[str]) -> bool:
    """Whether the words of `span` may give way to `new`, as far as English rules can tell."""
    old = sentence.lower[span.start : span.stop]
    # An article just outside tells "a few" from "few".
    article = ["a"] if sentence.word(span.start - 1) == "a" else []
    return (
        _takes_same_complement(sentence, span, new)
        and not _leaves_word_dangling(sentence, span, new)
        and not _touches_date(sentence, span)
        and not splits_expression(sentence, span)
        and keeps_quantities([*article, *old], [*article, *new])
    )


def _takes_same_complement(sentence: Sentence, span: range, new: Sequence[str]) -> bool:
    """A conjunction and a preposition share a tag, but "ahead of" cannot open a clause."""
    last = span[-1]
    marker = sentence.heads[last] if sentence.roles[last] == "fixed" else last
    if sentence.lower[last] == new[-1] or sentence.upos[marker] not in ("ADP", "SCONJ"):
        return True
    head = sentence.heads[marker]
    if sentence.roles[marker] == "mark" and sentence.has_child(head, "nsubj", "expl", "csubj"):
        return new[-1] not in _ONLY_PREPOSITIONS
    if sentence.roles[marker] == "case":
        return new[-1] not in _ONLY_CONJUNCTIONS
    return True


def _leaves_word_dangling(sentence: Sentence, span: range, new: Sequence[str]) -> bool:
    """A learned phrase may have caught a neighbour, as "that if" and "the end of" have."""
    adds_that = new[0] == "that" and len(new) > 1 and sentence.lower[span.start] != "that"
    needs_noun = new[-1] in ("of", "the", "a", "an") and sentence.upos[span[-1]] != "ADP"
    return adds_that or (needs_noun and sentence.ends_phrase(span.stop))


def _touches_date(sentence: Sentence, span: range) -> bool:
    """ "Last week" names a week of the calendar, and "the past week" is seven days."""
    return any(
        sentence.word(node) in _CALENDAR_WORDS
        and sentence.word(node + 1) in TIMES
        and sentence.word(node - 1) != "the"
        for node in range(span.start - 1, span.stop)
    )
