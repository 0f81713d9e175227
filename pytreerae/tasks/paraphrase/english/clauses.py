"""Relative clauses, what is said of the subject in passing, reported speech, and adverbs."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import ROOT, Edit
from pytreerae.tasks.paraphrase.edits.phrases import subject_span
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.morphology import lemma
from pytreerae.tasks.paraphrase.english.scope import has_narrowing_word
from pytreerae.tasks.paraphrase.english.words import BE, RELATIVES, REPORTING, SENTENCE_ADVERBS

_LONGEST_SUBJECT = 10
_QUESTION_WORDS = ("if", "whether", "how", "why", "what", "when", "where", "who", "which")


def relatives(s: Sentence) -> Iterator[Edit]:
    """ "Maps that were drawn here" as "maps drawn here"."""
    for node in range(1, s.size - 2):
        verb = s.heads[node]
        if (
            s.lower[node] in RELATIVES
            and s.lower[node + 1] in BE
            and s.relations[verb] == "acl:relcl"
        ):
            is_plain = all(s.upos[n] == "ADV" for n in range(node + 2, verb)) and verb > node
            if (
                is_plain
                and s.tags[verb] in ("VBG", "VBN")
                and not (s.ends_phrase(verb + 1) or s.has_child(verb, "conj"))
            ):
                yield s.edit(
                    "reduce-relative", 0.4, node, node + 2, links={verb: (s.heads[verb], "acl")}
                )


def _describes(s: Sentence, start: int) -> bool:
    """Whether a phrase that starts here can stand before the noun that it tells of."""
    start += s.pos(start) == "ADV"
    is_participle = s.pos(start + 1) in ("ADP", "PART") and s.tags[start] in ("VBN", "VBD")
    return is_participle or s.word(start) in ("a", "an")


def _is_subject(s: Sentence, span: range | None) -> bool:
    is_short = (
        span
        and len(span) <= _LONGEST_SUBJECT
        and span.start <= (s.child(s.root, "nsubj") or 0) < span.stop
    )
    return bool(
        span
        and is_short
        and s.has_child(s.root, "nsubj")
        and not (s.has_verb(span) or s.has_comma(span) or has_narrowing_word(s, span))
    )


def asides(s: Sentence) -> Iterator[Edit]:
    """ "Ada, who was born in Leeds, sang" and "Ada was born in Leeds and sang" as "Born in Leeds,
    Ada sang"."""
    finite, commas = s.finite_verbs, s.commas(range(s.limit))
    if not finite or not s.is_statement or s.negations:
        return
    verb = next((node for node in finite if s.word(node - 1) == ","), None)
    if verb and commas and (subject := s.cut(0, commas[0])) and _is_subject(s, subject):
        start = commas[0] + 1
        start += 2 * (s.word(start) in ("which", "who") and s.word(start + 1) in BE)
        aside = s.cut(start, verb - 1)
        if aside and _describes(s, start) and not (s.has_finite(aside[1:]) or s.has_comma(aside)):
            yield s.edit(
                "aside-first", 0.5 + 1.2 * s.has(subject, "ADP"), 0, verb, aside, s.comma(), subject
            )
    first, second = finite[0], finite[min(1, len(finite) - 1)]
    joiner, subject = second - 1 - (s.pos(second - 1) == "ADV"), s.cut(0, first)
    if s.lower[first] in BE and s.word(joiner) == "and" and subject and _is_subject(s, subject):
        said = s.cut(first + 1, joiner - (s.word(joiner - 1) == ","))
        if said and _describes(s, said.start) and not s.has(said, "CCONJ", "SCONJ"):
            # In "was built in May and opened in June", the second verb may lean on "was".
            penalty = (
                0.6
                + 0.6 * s.has_comma(said)
                + 1.5 * (s.tags[second] == "VBD" and s.pos(second + 1) == "ADP")
            )
            top = s.heads[second] if s.roles[second] in ("aux", "cop") else second
            links = {top: (ROOT, "root"), s.root: (top, "advcl")}
            links |= dict.fromkeys(s.dependents(s.root, "nsubj"), (top, "nsubj"))
            yield s.edit(
                "predicate-first", penalty, 0, joiner + 1, said, s.comma(), subject, links=links
            )


def reports(s: Sentence) -> Iterator[Edit]:
    """ "Ada said that it rained" as "It rained, Ada said", and back."""
    for verb in range(s.limit) if s.is_statement else ():
        if (
            s.tags[verb] not in ("VBD", "VBZ", "VBP")
            or lemma(s.lower[verb], "VERB") not in REPORTING
        ):
            continue
        speaker = s.child(verb, "nsubj")
        named = None if speaker is None else s.span(speaker)
        if not named or s.has_child(verb, "conj", "obl", "advmod", "obj", "aux", "advcl"):
            continue
        # "It was safe, no official said" asserts what the source denies that anyone said.
        if has_narrowing_word(s, named):
            continue
        clause, before = s.child(verb, "ccomp"), min(verb, named.start) - 1
        if (
            named == range(verb)
            and clause
            and (said := s.span(clause))
            and said == range(verb + 1, s.limit)
        ):
            said = said[s.word(said.start) == "that" and s.roles[said.start] == "mark" :]
            if s.word(said.start) in _QUESTION_WORDS:
                continue
            if not (s.has(said, "CCONJ") or s.has_comma(said) or s.enclosed[said.start + 1]):
                penalty = (
                    0.7
                    + 0.05 * len(named)
                    + 1.5 * (s.pos(said.start) == "PRON")
                    + 1.5 * s.has_comma(named)
                )
                yield s.edit("report-last", penalty, 0, s.limit, said, s.comma(), named, verb)
        elif s.word(before) == "," and max(verb + 1, named.stop) == s.limit == before + 2 + len(
            named
        ):
            if (said := s.cut(0, before)) and s.pos(0) != "CCONJ" and (said.start == 0):
                is_quoted = s.enclosed[1]
                parts = named, s.comma(s.has_comma(named)), verb, s.comma(is_quoted), said
                yield s.edit(
                    "report-first",
                    0.5 + 1.5 * any(s.enclosed[2:before]) * (not is_quoted),
                    0,
                    s.limit,
                    *parts,
                )


def adverbs(s: Sentence) -> Iterator[Edit]:
    subject = subject_span(s)
    if not subject or not s.is_statement or s.negations or has_narrowing_word(s, range(s.root)):
        return
    for adverb in s.dependents(s.root, "advmod"):
        if s.lower[adverb] not in SENTENCE_ADVERBS or (s.children[adverb] and adverb):
            continue
        if adverb == 0 and subject.start == 1 + (s.word(1) == ",") and s.has_verb([subject.stop]):
            pause = s.lower[0] == "however"
            end, comma = subject.stop + (s.pos(subject.stop) == "AUX" and not pause), s.comma(pause)
            if s.cut(subject.start, end):
                yield s.edit("move-adverb", 0.4, 0, end, range(subject.start, end), comma, 0, comma)
        elif (
            not subject.start and subject.stop <= adverb < s.root and not s.has_comma(range(s.root))
        ):
            is_plain = all(s.upos[node] == "AUX" for node in range(subject.stop, adverb))
            if is_plain and (s.upos[s.root] == "VERB" or s.pos(adverb + 1) == "DET"):
                yield s.edit("move-adverb", 0.6, 0, adverb + 1, adverb, s.comma(), range(adverb))
