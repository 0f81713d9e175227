"""What is said of the subject in passing, and who is said to say it. Commas and verbs show where
these start and end, so they lean little on the parse."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import ROOT, Edit, New
from pytreerae.tasks.paraphrase.edits.phrases import subject_span
from pytreerae.tasks.paraphrase.edits.sentence import Part, Sentence
from pytreerae.tasks.paraphrase.english.morphology import inflect, lemma
from pytreerae.tasks.paraphrase.english.words import BE, MOBILITY, REPORTING, STATES

_ARTICLES = ("a", "an", "the", "one")
_LONGEST_SUBJECT = 10


def _describes(s: Sentence, start: int) -> bool:
    """Whether a phrase that starts here can stand before the noun that it tells of."""
    start += s.pos(start) == "ADV" and s.word(start) not in s.language.order_words - {"also"}
    is_participle = (
        start < s.size
        and s.tags[start] in ("VBN", "VBD")
        and s.pos(start + 1) in ("ADP", "PART", "SCONJ")
    )
    return is_participle or s.word(start) in _ARTICLES


def _is_subject(s: Sentence, span: range | None) -> bool:
    if not span or len(span) > _LONGEST_SUBJECT or s.has_verb(span) or s.has_comma(span):
        return False
    return s.pos(span.start) in ("DET", "PROPN", "NOUN", "ADJ", "NUM", "PRON")


def asides(s: Sentence) -> Iterator[Edit]:
    """ "Ada, who was born in Leeds, sang" and "Born in Leeds, Ada sang"."""
    verb = next((node for node in s.finite_verbs if s.word(node - 1) == ","), None)
    commas = s.commas(range(s.limit))
    if not commas or not s.is_statement:
        return
    if verb is not None and _is_subject(s, subject := s.cut(0, commas[0])) and subject:
        start = commas[0] + 1
        start += 2 * (s.word(start) in ("which", "who") and s.word(start + 1) in BE)
        aside = s.cut(start, verb - 1)
        if (
            aside
            and _describes(s, start)
            and not s.has_finite(aside[1:])
            and not s.has(aside, "CCONJ") & s.has_comma(aside)
        ):
            penalty = 0.5 + 1.2 * s.has(subject, "ADP") + 0.8 * s.has_comma(aside)
            yield s.edit("aside-first", penalty, 0, verb, aside, s.comma(), subject)
    verb = next((node for node in s.finite_verbs if node >= commas[0]), None)
    if (
        verb is not None
        and (
            _describes(s, 0)
            or s.pos(0) == "ADJ"
            or (s.tags[0] == "VBG" and s.lower[0] not in MOBILITY)
        )
        and s.word(0) not in _ARTICLES
    ):
        verb -= s.pos(verb - 1) == "ADV"
        aside, subject = s.cut(0, commas[0]), s.cut(commas[0] + 1, verb)
        if (
            aside
            and subject
            and _is_subject(s, subject)
            and s.pos(subject.start) != "PRON"
            and s.has(aside, "ADP")
        ):
            yield s.edit("aside-inside", 0.6, 0, verb, subject, s.comma(), aside, s.comma())


def definitions(s: Sentence) -> Iterator[Edit]:
    """ "Rye is a town built on a hill" as "Built on a hill, Rye is a town"."""
    verb = min(s.finite_verbs, default=0)
    subject = s.cut(0, verb)
    if s.word(verb) not in BE or s.word(verb + 1) not in ("a", "an") or not s.is_statement:
        return
    if not subject or s.has_verb(subject) or s.has_comma(subject) or not s.opens_subject(0):
        return
    for start in range(verb + 3, s.limit - 2):
        if s.upos[start] in ("ADP", "PRON", "SCONJ"):
            return
        if (
            s.tags[start] in ("VBN", "VBD")
            and s.pos(start - 1) in ("NOUN", "PUNCT")
            and s.spaces[start - 1]
        ):
            said = s.cut(start, s.limit)
            if said and s.pos(start + 1) != "NOUN" and not s.has_finite(said[1:]):
                penalty = 0.8 + 0.8 * s.has_comma(said) + 0.8 * s.has(said, "CCONJ")
                yield s.edit("aside-first", penalty, 0, s.limit, said, s.comma(), range(start))
            return


def first_predicates(s: Sentence) -> Iterator[Edit]:
    """ "Ada was born in Leeds and sang" as "Born in Leeds, Ada sang"."""
    finite = s.finite_verbs
    if len(finite) < 2 or not s.is_statement or any(node < finite[1] for node in s.negations):
        return
    first, second = finite[:2]
    joiner = second - 1 - (s.pos(second - 1) == "ADV")
    subject = s.cut(0, first)
    if (
        s.word(joiner) != "and"
        or not subject
        or not _is_subject(s, subject)
        or s.pos(first - 1) == "ADV"
    ):
        return
    is_be, is_elided = s.lower[first] in BE, s.tags[second] == "VBD" and s.pos(second + 1) == "ADP"
    said = s.cut(first + is_be, joiner - (s.word(joiner - 1) == ","))
    if not said or len(said) < 2 or s.has(said, "CCONJ", "SCONJ") or s.word(0) == "there":
        return
    penalty = 0.6 + 0.6 * s.has_comma(said)
    links = {second: (ROOT, "root"), s.root: (second, "advcl")}
    links |= dict.fromkeys(s.dependents(s.root, "nsubj"), (second, "nsubj"))
    marker: Part = range(0)
    forms = {}
    if is_be and _describes(s, said.start):
        # In "was built in May and opened in June", the second verb may lean on "was".
        penalty += 1.5 * is_elided
    elif s.upos[first] == "VERB" and (participle := inflect(s.lower[first], "VBG", s.tags[first])):
        forms, stem = {first: participle}, lemma(s.lower[first], "VERB")
        if s.tags[first] == s.tags[second] == "VBD" and stem not in STATES:
            marker = New("after", "SCONJ", "mark", first, "IN")
            penalty += 0.4 if s.word(joiner + 1) in s.language.order_words else 2.2
        elif s.tags[first] == s.tags[second] and stem not in ("have", "include"):
            penalty += 0.4 if stem in STATES else 1.2
        else:
            return
    else:
        return
    parts = (marker, said, s.comma(), subject)
    yield s.edit("predicate-first", penalty, 0, joiner + 1, *parts, forms=forms, links=links)


def relative_predicates(s: Sentence) -> Iterator[Edit]:
    """What a sentence says and what its aside says change places."""
    commas = s.commas(range(s.limit))
    if not commas or s.word(commas[0] + 1) not in ("which", "who") or not s.is_statement:
        return
    pronoun, before = commas[0] + 1, s.cut(0, commas[0])
    if not before or not s.is_finite(pronoun + 1 + (s.pos(pronoun + 1) == "ADV")):
        return
    if len(commas) == 2 and _is_subject(s, before) and s.is_finite(commas[1] + 1):
        aside, main = s.cut(pronoun + 1, commas[1]), s.cut(commas[1] + 1, s.limit)
        if aside and main and not s.has_word(main[:3], s.language.order_words):
            penalty = 0.8 + 2.0 * s.has(before, "ADP") + 1.0 * s.has(main, "PRON")
            yield s.edit("swap-aside", penalty, aside.start, s.limit, main, commas[1], aside)
    subject, target = subject_span(s), s.child(s.root, "obj")
    if len(commas) == 1 and subject and subject.start == 0 and target is not None:
        thing, said = s.cut(s.root + 1, commas[0]), range(s.root + 1)
        is_definite = thing and (
            s.upos[target] == "PROPN" or s.word(thing.start) in ("the", "this")
        )
        if (
            thing
            and is_definite
            and _is_subject(s, thing)
            and not s.has(thing, "ADP", "PRON", "CCONJ")
        ):
            links = {target: (s.heads[pronoun], "nsubj"), s.heads[pronoun]: (ROOT, "root")}
            links |= {s.root: (target, "acl:relcl"), pronoun: (s.root, "obj")}
            parts = (thing, commas[0], pronoun, said, s.comma())
            yield s.edit("swap-aside", 1.5, 0, pronoun + 1, *parts, links=links)


def reports(s: Sentence) -> Iterator[Edit]:
    """ "Ada said that it rained" as "It rained, Ada said"."""
    subject, verb = subject_span(s), s.root
    if not subject or subject.start or subject.stop != verb or s.word(verb + 1) != "that":
        return
    said = s.cut(verb + 2, s.limit)
    if not said or lemma(s.lower[verb], "VERB") not in REPORTING or not s.is_statement:
        return
    if (
        s.dependents(verb, "conj")
        or s.has_comma(said)
        or s.pos(said.start) == "PRON"
        or s.has(said, "CCONJ")
    ):
        return
    links = dict.fromkeys(s.dependents(verb, "ccomp")[:1], (ROOT, "root"))
    if links:
        links[verb] = next(iter(links)), "parataxis"
    penalty = 1.0 + 0.1 * len(subject)
    yield s.edit("report-last", penalty, 0, s.limit, said, s.comma(), subject, verb, links=links)
