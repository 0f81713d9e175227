"""The phrases that can move about a clause, and how freely."""

from __future__ import annotations

import math
from typing import NamedTuple

from pytreerae.tasks.paraphrase.edits.sentence import Sentence

LONGEST_MOVED = 28
LEAST_MOBILITY = -1.5


class Phrase(NamedTuple):
    """An oblique or a clause that opens with a marker, such as a preposition."""

    node: int
    span: range
    marker: str
    is_clause: bool


def subject_span(sentence: Sentence) -> range | None:
    subject = sentence.child(sentence.root, "nsubj", "expl")
    return None if subject is None or subject > sentence.root else sentence.span(subject)


def marked_phrase(sentence: Sentence, node: int) -> Phrase | None:
    span = sentence.span(node)
    if span is None or not 1 < len(span) <= LONGEST_MOVED or sentence.heads[span.start] != node:
        return None
    marker = sentence.lower[span.start]
    is_marked = (
        sentence.roles[span.start] in ("case", "mark") or marker in sentence.language.subordinators
    )
    return Phrase(node, span, marker, sentence.roles[node] == "advcl") if is_marked else None


def mobility(sentence: Sentence, phrase: Phrase, verb: int) -> float:
    """In nats: about 0 for a phrase that can open its sentence, and far less for an argument."""
    if not phrase.is_clause and sentence.language.governs(sentence, verb, phrase.span.start):
        return -math.inf
    by_rule = sentence.language.mobility(phrase.marker)
    if phrase.is_clause and phrase.marker in sentence.language.subordinators:
        return 0.0
    learned = sentence.statistics.mobility(
        phrase.marker, sentence.words[phrase.node], sentence.words[verb]
    )
    return by_rule + min(learned, 0.5 - min(by_rule, 0) / 2)


def is_timed(sentence: Sentence, span: range) -> bool:
    years = (
        len(word) >= 4 and word[:4].isdigit() for word in sentence.words[span.start : span.stop]
    )
    return any(years) or sentence.has_word(span, sentence.language.time_words)
