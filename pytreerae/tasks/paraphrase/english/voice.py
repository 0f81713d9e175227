"""Active and passive."""

from __future__ import annotations

import math
from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit, New
from pytreerae.tasks.paraphrase.edits.phrases import is_timed
from pytreerae.tasks.paraphrase.edits.sentence import NOMINALS, Part, Sentence
from pytreerae.tasks.paraphrase.english.expressions import is_idiom
from pytreerae.tasks.paraphrase.english.morphology import FINITE, be, inflect, is_plural, lemma
from pytreerae.tasks.paraphrase.english.scope import can_change_places
from pytreerae.tasks.paraphrase.english.words import (
    BE,
    NO_PASSIVE,
    OBJECT_TO_SUBJECT,
    RELATIVES,
    SENTENCE_ADVERBS,
    SUBJECT_TO_OBJECT,
    words,
)

_LONGEST_ARGUMENT = 22
_PERFECT = ("has", "have", "had")
_NOT_AGENTS = ("time", "end", "way", "means", "factor", "margin", "score", "side", "year", "day")
_OPENING_ADVERBS = SENTENCE_ADVERBS | words(
    "so thus when where while how why once soon again here there meanwhile afterwards instead "
    "often perhaps maybe yesterday today"
)
_NOT_MOVED = (*RELATIVES, "i", "me", "you", "whose", "each", "no", "any", "what")


def _argument(s: Sentence, node: int | None) -> range | None:
    """A noun phrase that can change places. A date at its end is the verb's, and is left out."""
    span = None if node is None or s.upos[node] not in NOMINALS else s.span(node)
    if (
        not span
        or node is None
        or len(span) > _LONGEST_ARGUMENT
        or s.has_word(span[:2], _NOT_MOVED)
    ):
        return None
    if s.lower[node].endswith(("self", "selves")) or (s.has_finite(span) and s.has_comma(span)):
        return None
    if s.roles[node] == "nsubj":
        # Any other adverb may be the subject's, as "almost" is in "almost all voters".
        follows_opener = s.word(span.start - 1) in _OPENING_ADVERBS
        is_first = s.pos(span.start - 1) in ("", "PUNCT", "SCONJ", "CCONJ")
        return span if is_first or follows_opener else None
    markers = [n for n in range(node, span.stop) if s.upos[n] == "ADP" and s.lower[n] != "of"]
    is_dated = markers and is_timed(s, range(markers[0], span.stop))
    return s.cut(span.start, markers[0]) if is_dated and not s.has_verb(span) else span


def _stands_alone(s: Sentence, verb: int) -> bool:
    """Whether no other verb relies on this one's subject, and nothing is denied."""
    for node in s.children[verb]:
        if node in s.negations or s.roles[node] in ("ccomp", "csubj", "expl", "iobj"):
            return False
        if s.roles[node] in ("conj", "advcl", "xcomp") and not s.has_child(node, "nsubj"):
            return False
    return s.is_statement and s.relations[verb] != "acl:relcl"


def _penalty_of_moving(s: Sentence, span: range) -> float:
    """From behind the verb. What is left of a phrase that the parser cut short goes astray."""
    end, following = span.stop, s.pos(span.stop)
    penalty = 0.05 * len(span) + s.has_verb(span) + 3.0 * s.has_word(span[1:], s.language.anaphors)
    if (
        end >= s.limit
        or following == "SCONJ"
        or (following == "ADP" and is_timed(s, range(end, s.limit)))
    ):
        return penalty
    if s.words[end] == ",":
        joined = s.heads[end + 1] if s.pos(end + 1) in ("CCONJ", "SCONJ") else None
        return penalty if joined is not None and s.has_child(joined, "nsubj") else math.inf
    return penalty + (0.8 if following == "ADP" and s.lower[end] != "of" else math.inf)


def _closed(s: Sentence, span: range) -> tuple[Part, Part]:
    """A phrase with an aside needs a comma to end it."""
    return span, s.comma(s.has_comma(span) and not s.has(span[-4:], "CCONJ"))


def _verb_group(s: Sentence, subject: range, verb: int) -> range | None:
    group = range(subject.stop + (s.word(subject.stop) == ","), verb + 1)
    return group if group and all(s.upos[node] in ("AUX", "ADV") for node in group[:-1]) else None


def _cased_pronouns(s: Sentence, subject: int, other: int) -> dict[int, str]:
    tables = ((subject, OBJECT_TO_SUBJECT), (other, SUBJECT_TO_OBJECT))
    return {node: table[s.lower[node]] for node, table in tables if s.lower[node] in table}


def actives(s: Sentence) -> Iterator[Edit]:
    for by in (node for node in range(s.size) if s.lower[node] == "by" and s.roles[node] == "case"):
        agent = s.heads[by]
        verb = s.heads[agent]
        subject, helpers = s.child(verb, "nsubj"), s.dependents(verb, "aux")
        if s.tags[verb] != "VBN" or subject is None or not helpers or not _stands_alone(s, verb):
            continue
        patient, phrase, between = _argument(s, subject), _argument(s, agent), range(verb + 1, by)
        doer = s.cut(by + 1, phrase.stop) if phrase and phrase.start == by > verb else None
        if not patient or not doer or s.has_verb(between) or s.has_comma(between):
            continue
        if not can_change_places(s, patient, doer):
            continue
        is_means = s.tags[agent] == "NN" and not s.has(doer, "DET", "PROPN", "PRON")
        group, forms = (
            _verb_group(s, patient, verb),
            _active_forms(s, verb, helpers, is_plural(s, agent)),
        )
        if (
            group
            and forms
            and not (is_means or s.upos[agent] == "NUM" or s.lower[agent] in _NOT_AGENTS)
        ):
            kept = [node for node in group if node not in helpers or node in forms]
            forms = {node: form for node, form in forms.items() if form != s.words[node]}
            forms |= _cased_pronouns(s, agent, subject)
            penalty = (
                0.5 + _penalty_of_moving(s, doer) + 0.8 * (doer.stop < s.limit and len(patient) > 5)
            )
            parts = (*_closed(s, doer), *kept, *_closed(s, patient), between)
            links = {agent: (verb, "nsubj"), subject: (verb, "obj")}
            yield s.edit(
                "active", penalty, patient.start, doer.stop, *parts, forms=forms, links=links
            )


def _active_forms(s: Sentence, verb: int, helpers: list[int], plural: bool) -> dict[int, str]:
    """The verb's new form, and those of the auxiliaries that stay. Empty if there is none."""
    chain, first = [s.lower[node] for node in helpers], helpers[0]
    tags = {"be": "VB", "been": "VBN", "being": "VBG", "was": "VBD", "were": "VBD"}
    tag = ("VBZ", "VBP")[plural] if chain in (["is"], ["are"]) else tags.get(chain[-1])
    form = inflect(s.lower[verb], tag, "VBN") if tag and s.lower[verb] != "born" else None
    if form is None or (len(chain) > 1) != chain[-1].startswith("be"):
        return {}
    forms = {node: s.words[node] for node in helpers[:-1]} | {verb: form}
    if chain[0] in ("has", "have"):
        forms[first] = _PERFECT[plural]
    elif chain[-1] == "being":
        forms[first] = be(chain[0] in ("was", "were"), plural)
    return forms


def passives(s: Sentence) -> Iterator[Edit]:
    for target in (
        node for node in range(s.size) if s.roles[node] == "obj" and s.upos[node] != "NUM"
    ):
        verb = s.heads[target]
        subject, after = s.child(verb, "nsubj"), verb + 1 + s.has_child(verb, "compound")
        doer, patient = _argument(s, subject), _argument(s, target)
        if (
            subject is None
            or not doer
            or not patient
            or patient.start != after
            or not _stands_alone(s, verb)
        ):
            continue
        if is_idiom(s, verb, target) or not can_change_places(s, doer, patient):
            continue
        participle, group = inflect(s.lower[verb], "VBN", s.tags[verb]), _verb_group(s, doer, verb)
        helpers = _passive_helpers(s, verb, is_plural(s, target))
        if not (participle and group and helpers) or lemma(s.lower[verb], "VERB") in NO_PASSIVE:
            continue
        forms = helpers[0] | {verb: participle} | _cased_pronouns(s, target, subject)
        penalty = 0.7 + _penalty_of_moving(s, patient) + 1.5 * (s.upos[subject] == "PRON")
        penalty += 0.7 * s.habits.penalty_of_agent(participle, "by") + 3.0 * s.has(patient, "PRON")
        penalty += 0.8 * (patient.stop < s.limit and len(doer) > 4) + 3.0 * s.has(
            range(doer.start), "PRON"
        )
        adverbs = [node for node in group[:-1] if s.upos[node] == "ADV"]
        parts: tuple[Part, ...] = (
            *_closed(s, patient),
            *(node for node in group[:-1] if node not in adverbs),
            New(helpers[1], "AUX", "aux:pass", verb),
            *adverbs,
            range(verb, after),
            New("by", "ADP", "case", subject, "IN"),
            *_closed(s, doer),
        )
        links = {subject: (verb, "obl:agent"), target: (verb, "nsubj:pass")}
        yield s.edit("passive", penalty, doer.start, patient.stop, *parts, forms=forms, links=links)


def _passive_helpers(s: Sentence, verb: int, plural: bool) -> tuple[dict[int, str], str] | None:
    """New forms for the auxiliaries, and the form of "be" to add."""
    helpers, tag = s.dependents(verb, "aux"), s.tags[verb]
    if not helpers:
        return ({}, be(tag == "VBD", plural)) if tag in FINITE else None
    word = s.lower[helpers[0]] * (len(helpers) == 1)
    if word in _PERFECT and tag == "VBN":
        return {helpers[0]: word if word == "had" else _PERFECT[plural]}, "been"
    if word in BE and tag == "VBG":
        return {helpers[0]: be(word[0] == "w", plural)}, "being"
    return ({}, "be") if word in ("can", "may", "will", "could", "might") and tag == "VB" else None
