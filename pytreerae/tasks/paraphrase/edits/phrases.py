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


def subject_span(s: Sentence) -> range | None:
    subject = s.child(s.root, "nsubj", "expl")
    return None if subject is None or subject > s.root else s.span(subject)


def marked_phrase(s: Sentence, node: int) -> Phrase | None:
    span = s.span(node)
    if span is None or not 1 < len(span) <= LONGEST_MOVED or s.heads[span.start] != node:
        return None
    marker = s.lower[span.start]
    is_marked = s.roles[span.start] in ("case", "mark") or marker in s.language.subordinators
    return Phrase(node, span, marker, s.roles[node] == "advcl") if is_marked else None


def mobility(s: Sentence, phrase: Phrase, verb: int) -> float:
    """In nats: about 0 for a phrase that can open its sentence, and far less for an argument."""
    if not phrase.is_clause and s.language.governs(s, verb, phrase.span.start):
        return -math.inf
    by_rule = s.language.mobility(phrase.marker)
    if phrase.is_clause and phrase.marker in s.language.subordinators:
        return 0.0
    learned = s.habits.mobility(phrase.marker, s.words[phrase.node], s.words[verb])
    return by_rule + min(learned, 0.5 - min(by_rule, 0) / 2)


def is_timed(s: Sentence, span: range) -> bool:
    years = (len(word) >= 4 and word[:4].isdigit() for word in s.words[span.start : span.stop])
    return any(years) or s.has_word(span, s.language.time_words)
