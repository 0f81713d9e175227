"""Active and passive."""

from __future__ import annotations

import math
from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit, NewWord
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


def _argument(sentence: Sentence, node: int | None) -> range | None:
    """A noun phrase that can change places. A date at its end is the verb's, and is left out."""
    if node is None or sentence.upos[node] not in NOMINALS:
        return None
    span = sentence.span(node)
    if not span or len(span) > _LONGEST_ARGUMENT or sentence.has_word(span[:2], _NOT_MOVED):
        return None
    if sentence.lower[node].endswith(("self", "selves")) or (
        sentence.has_finite(span) and sentence.has_comma(span)
    ):
        return None
    if sentence.roles[node] == "nsubj":
        # Any other adverb may be the subject's, as "almost" is in "almost all voters".
        follows_opener = sentence.word(span.start - 1) in _OPENING_ADVERBS
        is_first = sentence.pos(span.start - 1) in ("", "PUNCT", "SCONJ", "CCONJ")
        return span if is_first or follows_opener else None
    markers = [
        word
        for word in range(node, span.stop)
        if sentence.upos[word] == "ADP" and sentence.lower[word] != "of"
    ]
    is_dated = markers and is_timed(sentence, range(markers[0], span.stop))
    return (
        sentence.cut(span.start, markers[0]) if is_dated and not sentence.has_verb(span) else span
    )


def _stands_alone(sentence: Sentence, verb: int) -> bool:
    """Whether no other verb relies on this one's subject, and nothing is denied."""
    for node in sentence.children[verb]:
        if node in sentence.negations or sentence.roles[node] in ("ccomp", "csubj", "expl", "iobj"):
            return False
        if sentence.roles[node] in ("conj", "advcl", "xcomp") and not sentence.has_child(
            node, "nsubj"
        ):
            return False
    return sentence.is_statement and sentence.relations[verb] != "acl:relcl"


def _penalty_of_moving(sentence: Sentence, span: range) -> float:
    """From behind the verb. What is left of a phrase that the parser cut short goes astray."""
    end, following = span.stop, sentence.pos(span.stop)
    penalty = (
        0.05 * len(span)
        + sentence.has_verb(span)
        + 3.0 * sentence.has_word(span[1:], sentence.language.anaphors)
    )
    if (
        end >= sentence.limit
        or following == "SCONJ"
        or (following == "ADP" and is_timed(sentence, range(end, sentence.limit)))
    ):
        return penalty
    if sentence.words[end] == ",":
        joined = sentence.heads[end + 1] if sentence.pos(end + 1) in ("CCONJ", "SCONJ") else None
        return penalty if joined is not None and sentence.has_child(joined, "nsubj") else math.inf
    return penalty + (0.8 if following == "ADP" and sentence.lower[end] != "of" else math.inf)


def _closed(sentence: Sentence, span: range) -> tuple[Part, Part]:
    """A phrase with an aside needs a comma to end it."""
    return span, sentence.comma(sentence.has_comma(span) and not sentence.has(span[-4:], "CCONJ"))


def _verb_group(sentence: Sentence, subject: range, verb: int) -> range | None:
    group = range(subject.stop + (sentence.word(subject.stop) == ","), verb + 1)
    return (
        group
        if group and all(sentence.upos[node] in ("AUX", "ADV") for node in group[:-1])
        else None
    )


def _cased_pronouns(sentence: Sentence, subject: int, other: int) -> dict[int, str]:
    tables = ((subject, OBJECT_TO_SUBJECT), (other, SUBJECT_TO_OBJECT))
    return {
        node: table[sentence.lower[node]] for node, table in tables if sentence.lower[node] in table
    }


def actives(sentence: Sentence) -> Iterator[Edit]:
    """ "A map was found by Ada" as "Ada found a map"."""
    for by in range(sentence.size):
        if sentence.lower[by] == "by" and sentence.roles[by] == "case":
            yield from _active(sentence, by)


def _active(sentence: Sentence, by: int) -> Iterator[Edit]:
    agent = sentence.heads[by]
    verb = sentence.heads[agent]
    subject = sentence.child(verb, "nsubj")
    helpers = sentence.dependents(verb, "aux")
    if (
        sentence.tags[verb] != "VBN"
        or subject is None
        or not helpers
        or not _stands_alone(sentence, verb)
    ):
        return
    patient = _argument(sentence, subject)
    by_phrase = _argument(sentence, agent)
    doer = (
        sentence.cut(by + 1, by_phrase.stop) if by_phrase and by_phrase.start == by > verb else None
    )
    between = range(verb + 1, by)
    if not patient or not doer or sentence.has_verb(between) or sentence.has_comma(between):
        return
    is_means = sentence.tags[agent] == "NN" and not sentence.has(
        doer, "DET", "PROPN", "PRON"
    )  # "by train"
    if is_means or sentence.upos[agent] == "NUM" or sentence.lower[agent] in _NOT_AGENTS:
        return
    group = _verb_group(sentence, patient, verb)
    verb_forms = _active_forms(sentence, verb, helpers, is_plural(sentence, agent))
    if not group or not verb_forms or not can_change_places(sentence, patient, doer):
        return

    verbs = [node for node in group if node not in helpers or node in verb_forms]
    forms = {node: form for node, form in verb_forms.items() if form != sentence.words[node]}
    forms |= _cased_pronouns(sentence, agent, subject)
    penalty = 0.5 + _penalty_of_moving(sentence, doer)
    penalty += 0.8 * (doer.stop < sentence.limit and len(patient) > 5)
    parts = (*_closed(sentence, doer), *verbs, *_closed(sentence, patient), between)
    links = {agent: (verb, "nsubj"), subject: (verb, "obj")}
    yield sentence.edit(
        "active", penalty, patient.start, doer.stop, *parts, forms=forms, links=links
    )


def _active_forms(
    sentence: Sentence, verb: int, helpers: list[int], plural: bool
) -> dict[int, str]:
    """The verb's new form, and those of the auxiliaries that stay. Empty if there is none."""
    chain, first = [sentence.lower[node] for node in helpers], helpers[0]
    tags = {"be": "VB", "been": "VBN", "being": "VBG", "was": "VBD", "were": "VBD"}
    tag = ("VBZ", "VBP")[plural] if chain in (["is"], ["are"]) else tags.get(chain[-1])
    form = (
        inflect(sentence.lower[verb], tag, "VBN")
        if tag and sentence.lower[verb] != "born"
        else None
    )
    if form is None or (len(chain) > 1) != chain[-1].startswith("be"):
        return {}
    forms = {node: sentence.words[node] for node in helpers[:-1]} | {verb: form}
    if chain[0] in ("has", "have"):
        forms[first] = _PERFECT[plural]
    elif chain[-1] == "being":
        forms[first] = be(chain[0] in ("was", "were"), plural)
    return forms


def passives(sentence: Sentence) -> Iterator[Edit]:
    """ "Ada found a map" as "A map was found by Ada"."""
    for node in range(sentence.size):
        if sentence.roles[node] == "obj" and sentence.upos[node] != "NUM":
            yield from _passive(sentence, node)


def _passive(sentence: Sentence, target: int) -> Iterator[Edit]:
    verb = sentence.heads[target]
    subject = sentence.child(verb, "nsubj")
    doer = _argument(sentence, subject)
    patient = _argument(sentence, target)
    verb_end = verb + 1 + sentence.has_child(verb, "compound")  # after any particle
    if subject is None or not doer or not patient or patient.start != verb_end:
        return
    if not _stands_alone(sentence, verb) or not can_change_places(sentence, doer, patient):
        return
    if lemma(sentence.lower[verb], "VERB") in NO_PASSIVE or is_idiom(sentence, verb, target):
        return
    participle = inflect(sentence.lower[verb], "VBN", sentence.tags[verb])
    group = _verb_group(sentence, doer, verb)
    helpers = _passive_helpers(sentence, verb, is_plural(sentence, target))
    if not (participle and group and helpers):
        return

    penalty = 0.7 + _penalty_of_moving(sentence, patient) + 1.5 * (sentence.upos[subject] == "PRON")
    penalty += 0.7 * sentence.statistics.penalty_of_agent(participle, "by") + 3.0 * sentence.has(
        patient, "PRON"
    )
    buries_what_follows = patient.stop < sentence.limit and len(doer) > 4
    penalty += 0.8 * buries_what_follows + 3.0 * sentence.has(range(doer.start), "PRON")

    helper_forms, form_of_be = helpers
    forms = helper_forms | {verb: participle} | _cased_pronouns(sentence, target, subject)
    adverbs = [node for node in group[:-1] if sentence.upos[node] == "ADV"]
    parts: tuple[Part, ...] = (
        *_closed(sentence, patient),
        *(node for node in group[:-1] if node not in adverbs),
        NewWord(form_of_be, "AUX", "aux:pass", verb),
        *adverbs,
        range(verb, verb_end),
        NewWord("by", "ADP", "case", subject, "IN"),
        *_closed(sentence, doer),
    )
    links = {subject: (verb, "obl:agent"), target: (verb, "nsubj:pass")}
    yield sentence.edit(
        "passive", penalty, doer.start, patient.stop, *parts, forms=forms, links=links
    )


def _passive_helpers(
    sentence: Sentence, verb: int, plural: bool
) -> tuple[dict[int, str], str] | None:
    """New forms for the auxiliaries, and the form of "be" to add."""
    helpers, tag = sentence.dependents(verb, "aux"), sentence.tags[verb]
    if not helpers:
        return ({}, be(tag == "VBD", plural)) if tag in FINITE else None
    word = sentence.lower[helpers[0]] * (len(helpers) == 1)
    if word in _PERFECT and tag == "VBN":
        return {helpers[0]: word if word == "had" else _PERFECT[plural]}, "been"
    if word in BE and tag == "VBG":
        return {helpers[0]: be(word[0] == "w", plural)}, "being"
    return ({}, "be") if word in ("can", "may", "will", "could", "might") and tag == "VB" else None
