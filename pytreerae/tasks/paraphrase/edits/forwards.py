"""Bringing an oblique or a clause to the front of the sentence."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.phrases import (
    CLAUSES,
    LEAST_MOBILITY,
    LONGEST_MOVED,
    SHORT_OPENER,
    VERBAL_SHARE,
    Phrase,
    is_bound,
    is_timed,
    marked_phrase,
    mobility,
    subject_span,
)
from pytreerae.tasks.paraphrase.edits.sentence import Sentence


def _bring_out_aside(s: Sentence) -> Iterator[Edit]:
    """A short phrase between commas, which follows no noun that it could describe."""
    commas = s.commas(range(s.limit))
    if len(commas) < 2 or s.has(range(commas[0]), "SCONJ") or not s.opens_subject(0):
        return
    span = s.cut(commas[0] + 1, commas[1])
    if (
        span
        and 1 < len(span) <= SHORT_OPENER
        and s.pos(span.start) == "ADP"
        and not s.has_verb(span)
    ) and s.language.mobility(s.lower[span.start]) > LEAST_MOBILITY:
        penalty = 0.6 + 1.8 * (s.pos(commas[0] - 1) in ("NOUN", "PROPN", "NUM"))
        yield s.edit("move-forward", penalty, 0, span.stop + 1, span, s.comma(), range(commas[0]))


def bring_forward(s: Sentence) -> Iterator[Edit]:
    yield from _bring_out_aside(s)
    if not s.is_statement:
        return
    subject, verb = subject_span(s), s.first_verb
    is_fragment = s.language.finite_tags and not s.finite_verbs
    if subject and subject.start == 0 and s.has_verb(range(subject.stop, s.root + 1)):
        yield from () if is_fragment else front_phrases(s, s.root, 0.0)
    elif verb is not None:
        # The parse has lost the subject, but the first finite verb shows where that ends.
        yield from front_phrases(
            s, max(verb, s.heads[verb]) if s.roles[verb] == "aux" else verb, 0.6
        )


def front_phrases(s: Sentence, verb: int, extra: float) -> Iterator[Edit]:
    """Of the verb of a sentence that opens with its subject."""
    if any(s.heads[node] == verb for node in s.negations):
        return
    for phrase, penalty in _trailing_phrases(s, verb):
        span, freedom = phrase.span, mobility(s, phrase, verb)
        if freedom < LEAST_MOBILITY or not _ends_cleanly(s, phrase):
            continue
        penalty += extra + 0.5 - 0.5 * freedom + _penalty_of_fronting(s, phrase, verb)
        start = span.start - (s.word(span.start - 1) == "," and s.ends_phrase(span.stop))
        links = {phrase.node: (verb, "advcl" if s.has_verb([phrase.node]) else "obl")}
        yield s.edit(
            "move-forward", penalty, 0, span.stop, span, s.comma(), range(start), links=links
        )


def _penalty_of_fronting(s: Sentence, phrase: Phrase, verb: int) -> float:
    span, timed, language = phrase.span, is_timed(s, phrase.span), s.language
    before, is_clause = range(verb + 1, span.start), phrase.is_clause
    # With another verb between, the phrase may be that one's.
    penalty = (1.4 if timed or is_clause else 0.8) * (s.has_verb(before) + s.has_finite(before))
    penalty += 0.6 * (s.has(span, "PRON") and s.pos(0) != "PRON")
    penalty += 2.0 * (s.has(span, "PRON") and s.has_word(span, language.anaphors))
    if s.lower[verb] in language.tool_verbs and is_clause:
        penalty += 0.8
    elif all(s.upos[node] in ("ADP", "ADV") for node in before) and not (
        is_clause and phrase.marker in language.subordinators
    ):
        # The verb would be left bare, which few verbs can bear.
        is_last = s.pos(span.stop) not in ("ADP", "PART")
        penalty += 0.5 + 2 * is_bound(s, phrase, verb) + is_last * (0.5 if timed else 2.2)
    if not (timed or is_clause):
        # In "the first dance in this style", the phrase says what is being counted.
        is_counted = any(
            s.tags[n] in ("JJS", "RBS") or s.lower[n] in language.rank_words for n in before
        )
        penalty += 2.5 * (is_counted or s.upos[verb] != "VERB")
    # In "years after its launch in 1930" and "found in 1970 by Ada", the date is not free to go.
    penalty += 2.5 * (timed and s.has_word(before, language.time_markers))
    penalty += 2.5 * (
        "VBN" in s.tags[verb : span.start] and s.has_word(span, language.agent_markers)
    )
    penalty += 2.5 * (len(before) > 0 and s.has_verb(before[-1:]))  # that verb would be left bare
    penalty += 2.5 * s.has_word(span[:3], language.order_words - language.relatives)
    penalty += 2.5 * (s.upos[span.start] == "PART" and s.has(span, "SCONJ"))
    if s.pos(span.start - 2) == "NUM" and phrase.marker in language.time_markers:
        penalty += 2.5  # in "1887, when", it tells more of the date
    return penalty + 1.0 * (not s.ends_phrase(span.stop) and not timed)


def _trailing_phrases(s: Sentence, verb: int) -> Iterator[tuple[Phrase, float]]:
    """The verb's phrases, and those that the parser may have hung on something else by mistake."""
    yield from _trailing_clause(s, verb)
    yield from _trailing_settings(s, verb)
    for node in range(verb + 1, s.limit):
        role, is_own = s.roles[node], s.heads[node] == verb
        phrase = marked_phrase(s, node) if role in ("obl", "nmod", *CLAUSES) else None
        if (
            not phrase
            or phrase.span.start <= verb
            or s.relations[node] in ("obl:agent", "acl:relcl")
        ):
            continue
        verbal = s.habits.verbal_share(phrase.marker, s.words[node])
        if role in CLAUSES:
            if s.upos[phrase.span.start] == "PART" and s.language.takes_infinitive(s.lower[verb]):
                continue
            # A clause straight after its verb or noun completes it, as in "tried to leave".
            if (is_own and role == "advcl") or (
                is_own and s.tags[verb] == "VBN" and s.lower[verb] in s.language.tool_verbs
            ):
                yield phrase, 0.0
            elif role != "xcomp" and (verbal or 0) >= VERBAL_SHARE and s.has_child(verb, "obj"):
                yield phrase, 1.0
        elif is_own:
            yield phrase, 3 * max(0, VERBAL_SHARE - (verbal or VERBAL_SHARE))
        elif s.ends_phrase(phrase.span.stop):
            between = range(verb, phrase.span.start)
            is_remote = s.has(between, "CCONJ") or s.has_comma(between[:-1])
            is_likely = is_timed(s, phrase.span) or not s.has_verb(between[1:])
            if is_likely and not is_remote:
                yield phrase, 0.5 + (1.8 if verbal is None else 8 * max(0, VERBAL_SHARE - verbal))


def _trailing_clause(s: Sentence, verb: int) -> Iterator[tuple[Phrase, float]]:
    """A clause that its first word announces, and that runs to the end or to a joined clause."""
    for start in range(verb + 1, s.limit - 2):
        if s.is_finite(start):
            return
        word = s.lower[start]
        if word in s.language.subordinators and s.pos(start - 1) not in ("ADV", "CCONJ", "ADP"):
            commas = s.commas(range(start, s.limit))
            end = next((node for node in commas if s.pos(node + 1) == "CCONJ"), s.limit)
            span = s.cut(start, end)
            if span and len(span) <= LONGEST_MOVED and s.has_verb(span) and not s.has_comma(span):
                top = next(node for node in span if s.heads[node] not in span)
                yield Phrase(top, span, word, is_clause=True), 0.3
            return


def _trailing_settings(s: Sentence, verb: int) -> Iterator[tuple[Phrase, float]]:
    """Phrases that run to the end, and that the corpus shows to set the scene of a clause."""
    commas = s.commas(range(verb, s.limit - 1))
    ends = (node for node in commas if s.pos(node + 1) == "CCONJ" or s.has_verb([node + 1]))
    end = next(ends, s.limit)
    for start in range(verb + 1, end - 1):
        if s.upos[start] == "CCONJ" and s.has_verb(range(start, min(end, start + 3))):
            return
        span = s.cut(start, end) if s.upos[start] == "ADP" else None
        nouns = (
            n
            for n in span or ()
            if s.upos[n] in ("NOUN", "PROPN", "NUM")
            and s.pos(n + 1) not in ("NOUN", "PROPN", "PART")
        )
        noun = next(nouns, None)
        if (
            not span
            or noun is None
            or len(span) > LONGEST_MOVED
            or s.has(range(start + 1, noun), "ADP")
        ):
            continue
        phrase = Phrase(noun, span, s.lower[start], is_clause=False)
        verbal = s.habits.verbal_share(phrase.marker, s.words[noun]) or 0
        if verbal >= VERBAL_SHARE and mobility(s, phrase, verb) >= -0.7:
            between = range(verb + 1, start)
            yield (
                phrase,
                0.8
                + 1.5 * s.has(between[-4:], "CCONJ")
                + 1.0 * s.has_comma(span)
                + 1.0 * s.has_comma(between[:-1]),
            )


def _ends_cleanly(s: Sentence, phrase: Phrase) -> bool:
    """Whether the phrase has neither lost its end nor swallowed what follows it."""
    span, end = phrase.span, phrase.span.stop
    if any(s.upos[n] == "CCONJ" and (s.is_finite(n + 1) or s.has_verb([s.heads[n]])) for n in span):
        return False
    if not phrase.is_clause and s.has_finite(span) and s.has_comma(span):
        return False
    if end >= s.limit:
        return True
    following = end + (s.words[end] == ",")
    if s.pos(following) == "CCONJ":
        conjunct = s.heads[following]
        return s.is_finite(following + 1) or (
            s.heads[conjunct] == s.root and s.has_verb([conjunct])
        )
    if following > end:
        return s.pos(following) == "SCONJ" or (
            s.pos(following) == "VERB"
            and not s.is_finite(following)
            and s.heads[following] < span.start
        )
    is_range = s.has(span, "NUM") and s.pos(end + 1) == "NUM"
    return s.pos(end) in ("ADP", "SCONJ", "PART") and s.lower[end] != "of" and not is_range
