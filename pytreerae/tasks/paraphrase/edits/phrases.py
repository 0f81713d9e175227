"""The phrases that can move about a clause, and how freely."""

from __future__ import annotations

from typing import NamedTuple

from pytreerae.tasks.paraphrase.edits.sentence import Sentence

LONGEST_MOVED = 28
SHORT_OPENER = 5
LEAST_MOBILITY = -1.5
CLAUSES = ("advcl", "acl", "xcomp")
_BOUND_SHARE = 0.3  # of a verb's uses, for a marker to be part of the verb
VERBAL_SHARE = 0.55  # of a phrase's uses, for it to belong to the verb whatever the parser says


class Phrase(NamedTuple):
    """An oblique or a clause that opens with a marker, such as a preposition."""

    node: int
    span: range
    marker: str
    is_clause: bool


def subject_span(s: Sentence) -> range | None:
    subject = s.child(s.root, "nsubj", "expl")
    return None if subject is None or subject > s.root else s.span(subject)


def start_of(s: Sentence, noun: int, *roles: str) -> int | None:
    """Where a noun starts with its modifiers in these roles, if they can all be lifted out."""
    spans = [s.span(node) for node in s.dependents(noun, *roles) if node < noun]
    return None if None in spans else min([noun, *(span.start for span in spans if span)])


def marked_phrase(s: Sentence, node: int) -> Phrase | None:
    span = s.span(node)
    if span is None or not 1 < len(span) <= LONGEST_MOVED:
        return None
    first = span.start
    is_marked = s.roles[first] in ("case", "mark") or s.lower[first] in s.language.time_markers
    return (
        Phrase(node, span, s.lower[first], s.roles[node] in CLAUSES)
        if is_marked and s.heads[first] == node
        else None
    )


def mobility(s: Sentence, phrase: Phrase, verb: int) -> float:
    """In nats: about 0 for a phrase that can open its sentence, and far less for an argument."""
    by_rule = s.language.mobility(phrase.marker)
    if phrase.is_clause and phrase.marker in s.language.subordinators:
        return 0.0
    if phrase.is_clause and (s.has_child(verb, "obj") or s.lower[verb] in s.language.tool_verbs):
        is_purpose = s.upos[phrase.span.start] == "PART" and s.tags[phrase.node] != "VBG"
        return -0.8 if is_purpose or phrase.marker in s.language.agent_markers else by_rule
    learned = s.habits.mobility(phrase.marker, s.words[phrase.node], s.words[verb])
    return by_rule + min(learned, 0.5 - min(by_rule, 0) / 2)


def is_timed(s: Sentence, span: range) -> bool:
    years = (len(s.words[node]) == 4 and s.words[node].isdigit() for node in span)
    return s.lower[span.start] in s.language.time_markers or any(years)


def is_bound(s: Sentence, phrase: Phrase, verb: int) -> bool:
    return s.habits.marker_share(s.words[verb], phrase.marker) > _BOUND_SHARE
