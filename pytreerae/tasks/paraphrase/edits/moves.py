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


def bring_forward(sentence: Sentence) -> Iterator[Edit]:
    """ "Ada sang in 1907" as "In 1907, Ada sang". In a question or request, only clauses move."""
    verb = sentence.root
    subject = subject_span(sentence)
    has_opener = any(
        node < verb for node in sentence.dependents(verb, "obl", "advcl", "cc", "ccomp")
    )
    if (
        has_opener
        or verb >= sentence.limit
        or sentence.has_comma(range(subject.start if subject else verb))
    ):
        return
    for node in range(verb + 1, sentence.limit):
        phrase = (
            marked_phrase(sentence, node)
            if sentence.roles[node] in ("obl", "nmod", "advcl")
            else None
        )
        if not phrase or phrase.span.start <= verb or not _ends_cleanly(sentence, phrase):
            continue
        penalty = _penalty_of_fronting(sentence, phrase, subject)
        if penalty is None or _is_in_scope(sentence, phrase):
            continue
        span = phrase.span
        # With another verb between, the phrase may be that one's.
        between = range(verb + 1, span.start)
        penalty += 0.8 * (sentence.has_verb(between) + sentence.has_finite(between))
        # A pronoun would come before the noun that it stands for.
        has_anaphor = sentence.has_word(span, sentence.language.anaphors)
        penalty += 1.2 * (has_anaphor and sentence.has(range(span.start), "NOUN", "PROPN"))
        drops_comma = sentence.word(span.start - 1) == "," and sentence.ends_phrase(span.stop)
        body = range(span.start - drops_comma)
        links = {node: (verb, "advcl" if phrase.is_clause else "obl")}
        yield sentence.edit(
            "move-forward", penalty, 0, span.stop, span, sentence.comma(), body, links=links
        )


def _penalty_of_fronting(sentence: Sentence, phrase: Phrase, subject: range | None) -> float | None:
    """None for a phrase that cannot come first."""
    verb = sentence.root
    start = phrase.span.start
    is_denied = any(sentence.heads[node] == verb for node in sentence.negations)
    if phrase.is_clause and phrase.marker in sentence.language.subordinators:
        # In "tell me if it works", the clause is what is told.
        is_told = start == verb + 1 or (start == verb + 2 and sentence.upos[verb + 1] == "PRON")
        penalty = 0.5 + 2.0 * (sentence.heads[phrase.node] != verb) + 1.5 * is_denied
        return penalty + 2.0 * (is_told and not subject)
    is_plain = (
        sentence.is_statement
        and subject
        and subject.start == 0
        and sentence.has_finite(range(verb + 1))
    )
    if not is_plain or is_denied:
        return None
    freedom = mobility(sentence, phrase, verb)
    if freedom < LEAST_MOBILITY:
        return None
    return 0.5 - 0.5 * freedom + _penalty_of_oblique(sentence, phrase)


def _is_in_scope(sentence: Sentence, phrase: Phrase) -> bool:
    """Whether the phrase may be what "only" singles out, or what "nobody" or "few" denies.

    At the front it would be outside their scope. A verb's own "not" is weighed elsewhere.
    """
    return any(
        sentence.language.narrows(sentence, range(node, node + 1))
        for node in range(phrase.span.start)
        if not (
            node in sentence.negations
            and sentence.heads[node] == sentence.root
            and sentence.roles[node] == "advmod"
        )
    )


def _penalty_of_oblique(sentence: Sentence, phrase: Phrase) -> float:
    span, verb, timed = phrase.span, sentence.root, is_timed(sentence, phrase.span)
    before, verbal = (
        range(verb + 1, span.start),
        sentence.statistics.verbal_share(phrase.marker, sentence.words[phrase.node]),
    )
    penalty = 3 * max(0, _VERBAL_SHARE - (verbal or _VERBAL_SHARE))
    if sentence.heads[phrase.node] != verb:
        is_near = (
            timed
            and sentence.ends_phrase(span.stop)
            and not sentence.has(before, "CCONJ", "VERB", "PUNCT")
        )
        penalty += 0.6 if is_near else 3.0
    if all(sentence.upos[node] in ("ADP", "ADV") for node in before):  # few verbs can be left bare
        is_bound = (
            sentence.statistics.marker_share(sentence.words[verb], phrase.marker) > _BOUND_SHARE
        )
        penalty += 0.5 + 2 * is_bound + sentence.ends_phrase(span.stop) * (0.5 if timed else 2.2)
    # In "the first dance in this style", and in "years after its launch in 1930", it must stay.
    is_counted = sentence.upos[verb] != "VERB" or any(
        sentence.tags[node] in ("JJS", "RBS") for node in before
    )
    penalty += 2.5 * (is_timed(sentence, before) if timed else is_counted)
    penalty += 2.5 * (sentence.relations[phrase.node] == "obl:agent") + 1.5 * sentence.has_verb(
        span
    )
    # At the front, it would hold for a joined verb too.
    penalty += 1.5 * (not timed and sentence.has_child(verb, "conj"))
    return penalty + (not timed) * 0.6 + 1.0 * sentence.has(span, "CCONJ")


def _ends_cleanly(sentence: Sentence, phrase: Phrase) -> bool:
    """Whether the phrase has neither lost its end nor swallowed what follows it."""
    span, end = phrase.span, phrase.span.stop
    if any(
        sentence.upos[n] == "CCONJ"
        and (sentence.is_finite(n + 1) or sentence.has_verb([sentence.heads[n]]))
        for n in span
    ):
        return False
    if sentence.pos(span.start - 1) in ("ADV", "CCONJ") and (
        phrase.is_clause or sentence.heads[span.start - 1] > span.start
    ):
        return False
    if end >= sentence.limit:
        return not (sentence.has_finite(span) and sentence.has_comma(span))
    following = end + (sentence.words[end] == ",")
    if sentence.pos(following) == "CCONJ":
        return sentence.heads[sentence.heads[following]] == sentence.root and sentence.has_verb(
            [sentence.heads[following]]
        )
    is_range = sentence.has(span, "NUM") and sentence.pos(end + 1) == "NUM"
    return sentence.pos(following) == "SCONJ" or (
        sentence.pos(end) in ("ADP", "PART") and not is_range
    )


def send_back(sentence: Sentence) -> Iterator[Edit]:
    """ "In 1907, Ada sang" as "Ada sang in 1907", and as "Ada, in 1907, sang"."""
    openers = [
        node for node in sentence.dependents(sentence.root, "obl", "advcl") if node < sentence.root
    ]
    opener = sentence.span(openers[0]) if openers else None
    if not opener or opener.start != 0 or len(opener) < 2:
        return
    if sentence.pos(0) in NOMINALS or sentence.language.mobility(sentence.lower[0]) < _ARGUMENT:
        return
    has_comma = sentence.word(opener.stop) == ","
    rest = opener.stop + has_comma
    subject = subject_span(sentence)
    if subject and subject.start != rest:
        subject = None
    is_condition = (
        sentence.lower[0] in sentence.language.subordinators
        and has_comma
        and sentence.word(rest) != "then"
    )
    is_set_off = subject and (has_comma or len(opener) <= _SHORT_OPENER)
    if not (is_condition or is_set_off) or not _is_whole_opener(sentence, opener, rest):
        return

    marker = 1 if sentence.pos(0) == "ADV" else 0
    is_marked = sentence.pos(marker) in ("ADP", "SCONJ", "PART")
    if is_marked:
        yield from _to_end_of_clause(sentence, opener, rest, is_condition)
    if subject and sentence.pos(subject.stop - 1) != "PRON" and sentence.is_finite(subject.stop):
        penalty = (
            (1.6 if is_marked else 0.4) + 1.5 * sentence.has_verb(subject) + 0.1 * len(subject)
        )
        yield sentence.edit(
            "move-inside",
            penalty,
            0,
            subject.stop,
            subject,
            sentence.comma(),
            opener,
            sentence.comma(),
        )


def _to_end_of_clause(
    sentence: Sentence, opener: range, rest: int, is_condition: bool
) -> Iterator[Edit]:
    end = _end_of_first_clause(sentence, rest)
    body = range(rest, end)
    if sentence.cut(rest, end) != body or (end != sentence.limit and sentence.has_verb([end - 1])):
        return
    is_clause = sentence.has_verb(opener)
    # At the end, a phrase seems to belong to the last verb.
    strays = sum(sentence.has_verb([node]) and sentence.roles[node] != "aux" for node in body) > 1
    is_denied = any(node in sentence.negations for node in body)
    penalty = 0.3 + strays * (2.2 if is_timed(sentence, opener) else 0.6) + 1.5 * is_denied
    penalty += 1.2 * sentence.has_comma(body) + 0.03 * len(body)
    penalty += 1.5 * (is_clause and sentence.has_word(body[:2], sentence.language.anaphors))
    comma_before = sentence.comma(
        not is_condition and (strays or sentence.has_comma(body) or is_clause)
    )
    comma_after = sentence.comma(is_clause or sentence.has_comma(opener))
    yield sentence.edit("move-back", penalty, 0, end, body, comma_before, opener, comma_after)


def _is_whole_opener(sentence: Sentence, span: range, rest: int) -> bool:
    """Whether an opening phrase ends where the parser says. The main clause begins at `rest`.

    A parser that takes an opening clause's verb for the main one leaves it a stump, such as
    "Because the road" in "Because the road was closed, we stayed".
    """
    if sentence.upos[span[-1]] in ("DET", "SCONJ", "CCONJ"):
        return False
    if rest > span.stop or sentence.lower[0] not in sentence.language.subordinators:
        return True
    return not sentence.has_comma(range(rest, sentence.limit))


def _end_of_first_clause(sentence: Sentence, start: int) -> int:
    """Before a clause that is joined on, or set off by a comma."""
    ends, is_list = [sentence.limit], len(sentence.dependents(sentence.root, "conj")) > 1
    for node in sentence.dependents(sentence.root, "parataxis", "advcl", *["conj"] * (not is_list)):
        span = sentence.span(node)
        if (
            span
            and span.start > max(start, sentence.root)
            and sentence.has_verb([node, *sentence.dependents(node, "cop")])
        ):
            after_comma = sentence.word(span.start - 1) == ","
            ends += [span.start - after_comma] * (
                after_comma or sentence.pos(span.start) == "CCONJ"
            )
    return min(ends)
