"""Moving an oblique or a clause of the main verb to the front of the sentence, or from there."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.phrases import (
    LEAST_MOBILITY,
    Phrase,
    is_timed,
    marked_phrase,
    mobility,
    subject_span,
)
from pytreerae.tasks.paraphrase.edits.sentence import NOMINALS, Sentence

_SHORT_OPENER = 5
_ARGUMENT = -4.0  # a marker this immobile never opens an adjunct
_BOUND_SHARE = 0.3  # of a verb's uses, for a marker to be part of the verb
_VERBAL_SHARE = 0.55  # of a phrase's uses, for it to be the verb's whatever the parser says


def bring_forward(s: Sentence) -> Iterator[Edit]:
    """In a question or a request, only a clause comes forward."""
    subject, verb = subject_span(s), s.root
    has_opener = any(node < verb for node in s.dependents(verb, "obl", "advcl", "cc", "ccomp"))
    if has_opener or verb >= s.limit or s.has_comma(range(subject.start if subject else verb)):
        return
    is_plain = s.is_statement and subject and not subject.start and s.has_finite(range(verb + 1))
    is_denied = any(s.heads[node] == verb for node in s.negations)
    for node in range(verb + 1, s.limit):
        phrase = marked_phrase(s, node) if s.roles[node] in ("obl", "nmod", "advcl") else None
        if not phrase or phrase.span.start <= verb or not _ends_cleanly(s, phrase):
            continue
        if _is_in_scope(s, phrase):
            continue
        if phrase.is_clause and phrase.marker in s.language.subordinators:
            # In "tell me if it works", the clause is what is told.
            is_told = (
                s.has(range(verb + 1, phrase.span.start), "PRON") or verb + 1 == phrase.span.start
            )
            penalty = 0.5 + 2.0 * (s.heads[node] != verb) + 1.5 * is_denied
            penalty += 2.0 * (is_told and phrase.span.start <= verb + 2 and not subject)
        elif is_plain and not is_denied and (free := mobility(s, phrase, verb)) >= LEAST_MOBILITY:
            penalty = 0.5 - 0.5 * free + _penalty_of_oblique(s, phrase)
        else:
            continue
        span = phrase.span
        # With another verb between, the phrase may be that one's.
        before = range(verb + 1, span.start)
        penalty += 0.8 * (s.has_verb(before) + s.has_finite(before))
        penalty += (
            1.2 * s.has_word(span, s.language.anaphors) * s.has(range(span.start), "NOUN", "PROPN")
        )
        start = span.start - (s.word(span.start - 1) == "," and s.ends_phrase(span.stop))
        links = {node: (verb, "advcl" if phrase.is_clause else "obl")}
        yield s.edit(
            "move-forward", penalty, 0, span.stop, span, s.comma(), range(start), links=links
        )


def _is_in_scope(s: Sentence, phrase: Phrase) -> bool:
    """Whether the phrase may be what "only" singles out, or what "nobody" or "few" denies.

    At the front it would be outside their scope. A verb's own "not" is weighed elsewhere.
    """
    return any(
        s.language.narrows(s, range(node, node + 1))
        for node in range(phrase.span.start)
        if not (node in s.negations and s.heads[node] == s.root and s.roles[node] == "advmod")
    )


def _penalty_of_oblique(s: Sentence, phrase: Phrase) -> float:
    span, verb, timed = phrase.span, s.root, is_timed(s, phrase.span)
    before, verbal = (
        range(verb + 1, span.start),
        s.habits.verbal_share(phrase.marker, s.words[phrase.node]),
    )
    penalty = 3 * max(0, _VERBAL_SHARE - (verbal or _VERBAL_SHARE))
    if s.heads[phrase.node] != verb:
        is_near = timed and s.ends_phrase(span.stop) and not s.has(before, "CCONJ", "VERB", "PUNCT")
        penalty += 0.6 if is_near else 3.0
    if all(s.upos[node] in ("ADP", "ADV") for node in before):  # few verbs can be left bare
        is_bound = s.habits.marker_share(s.words[verb], phrase.marker) > _BOUND_SHARE
        penalty += 0.5 + 2 * is_bound + s.ends_phrase(span.stop) * (0.5 if timed else 2.2)
    # In "the first dance in this style", and in "years after its launch in 1930", it must stay.
    is_counted = s.upos[verb] != "VERB" or any(s.tags[node] in ("JJS", "RBS") for node in before)
    penalty += 2.5 * (is_timed(s, before) if timed else is_counted)
    penalty += 2.5 * (s.relations[phrase.node] == "obl:agent") + 1.5 * s.has_verb(span)
    # At the front, it would hold for a joined verb too.
    penalty += 1.5 * (not timed and s.has_child(verb, "conj"))
    return penalty + (not timed) * 0.6 + 1.0 * s.has(span, "CCONJ")


def _ends_cleanly(s: Sentence, phrase: Phrase) -> bool:
    """Whether the phrase has neither lost its end nor swallowed what follows it."""
    span, end = phrase.span, phrase.span.stop
    if any(s.upos[n] == "CCONJ" and (s.is_finite(n + 1) or s.has_verb([s.heads[n]])) for n in span):
        return False
    if s.pos(span.start - 1) in ("ADV", "CCONJ") and (
        phrase.is_clause or s.heads[span.start - 1] > span.start
    ):
        return False
    if end >= s.limit:
        return not (s.has_finite(span) and s.has_comma(span))
    following = end + (s.words[end] == ",")
    if s.pos(following) == "CCONJ":
        return s.heads[s.heads[following]] == s.root and s.has_verb([s.heads[following]])
    is_range = s.has(span, "NUM") and s.pos(end + 1) == "NUM"
    return s.pos(following) == "SCONJ" or (s.pos(end) in ("ADP", "PART") and not is_range)


def send_back(s: Sentence) -> Iterator[Edit]:
    """To the end of the first clause, or behind the subject."""
    spans = (s.span(node) for node in s.dependents(s.root, "obl", "advcl") if node < s.root)
    span, named = next(spans, None), subject_span(s)
    if (
        not span
        or span.start
        or len(span) < 2
        or s.pos(0) in NOMINALS
        or s.language.mobility(s.lower[0]) < _ARGUMENT
    ):
        return
    rest, is_clause = span.stop + (s.word(span.stop) == ","), s.has_verb(span)
    is_condition = (
        s.lower[0] in s.language.subordinators and rest > span.stop and s.word(rest) != "then"
    )
    if not is_condition and not (
        named and named.start == rest and (rest > span.stop or len(span) <= _SHORT_OPENER)
    ):
        return
    if not _is_whole_opener(s, span, rest):
        return
    end, is_marked = (
        _end_of_first_clause(s, rest),
        s.pos(0 + (s.pos(0) == "ADV")) in ("ADP", "SCONJ", "PART"),
    )
    body, timed = range(rest, end), is_timed(s, span)
    if is_marked and s.cut(rest, end) == body and (end == s.limit or not s.has_verb([end - 1])):
        # At the end, a phrase seems to belong to the last verb.
        strays = sum(s.has_verb([node]) and s.roles[node] != "aux" for node in body) > 1
        penalty = 0.3 + strays * (2.2 if timed else 0.6) + 1.5 * any(n in s.negations for n in body)
        penalty += 1.2 * s.has_comma(body) + 0.03 * len(body)
        penalty += 1.5 * (is_clause and s.has_word(body[:2], s.language.anaphors))
        apart = s.comma(not is_condition and (strays or s.has_comma(body) or is_clause))
        yield s.edit(
            "move-back", penalty, 0, end, body, apart, span, s.comma(is_clause or s.has_comma(span))
        )
    if (
        named
        and named.start == rest
        and s.pos(named.stop - 1) != "PRON"
        and s.is_finite(named.stop)
    ):
        penalty = (1.6 if is_marked else 0.4) + 1.5 * s.has_verb(named) + 0.1 * len(named)
        yield s.edit("move-inside", penalty, 0, named.stop, named, s.comma(), span, s.comma())


def _is_whole_opener(s: Sentence, span: range, rest: int) -> bool:
    """Whether an opening phrase ends where the parser says. The main clause begins at `rest`.

    A parser that takes an opening clause's verb for the main one leaves it a stump, such as
    "Because the road" in "Because the road was closed, we stayed".
    """
    if s.upos[span[-1]] in ("DET", "SCONJ", "CCONJ"):
        return False
    if rest > span.stop or s.lower[0] not in s.language.subordinators:
        return True
    return not s.has_comma(range(rest, s.limit))


def _end_of_first_clause(s: Sentence, start: int) -> int:
    """Before a clause that is joined on, or set off by a comma."""
    ends, is_list = [s.limit], len(s.dependents(s.root, "conj")) > 1
    for node in s.dependents(s.root, "parataxis", "advcl", *["conj"] * (not is_list)):
        span = s.span(node)
        if (
            span
            and span.start > max(start, s.root)
            and s.has_verb([node, *s.dependents(node, "cop")])
        ):
            after_comma = s.word(span.start - 1) == ","
            ends += [span.start - after_comma] * (after_comma or s.pos(span.start) == "CCONJ")
    return min(ends)
