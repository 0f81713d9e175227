"""Active and passive."""

from __future__ import annotations

import math
from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit, New
from pytreerae.tasks.paraphrase.edits.sentence import NOMINALS, Part, Sentence
from pytreerae.tasks.paraphrase.english.morphology import (
    FINITE,
    be,
    has_pronoun,
    inflect,
    is_plural,
    lemma,
)
from pytreerae.tasks.paraphrase.english.words import (
    BE,
    IDIOMS,
    NO_PASSIVE,
    OBJECT_TO_SUBJECT,
    RELATIVES,
    SUBJECT_TO_OBJECT,
)

_LONGEST_ARGUMENT = 22
_PERFECT = ("has", "have", "had")
_NOT_AGENTS = ("time", "end", "way", "means", "factor", "margin", "score", "side", "year", "day")


def argument(s: Sentence, node: int | None) -> range | None:
    """A noun phrase that can change places: whole, and pointing back at nothing in its clause."""
    span = None if node is None or s.upos[node] not in NOMINALS else s.span(node)
    if not span or len(span) > _LONGEST_ARGUMENT or node is None:
        return None
    if s.roles[node] == "nsubj":
        if s.word(span.start - 1) == "," and s.has_verb([span.start]):
            return None
        if s.pos(span.start - 1) not in ("", "PUNCT", "SCONJ", "CCONJ", "ADV"):
            return None
    if s.has_finite(span) and not s.has_word(span, (*RELATIVES, "where", "whose")):
        return None
    if s.lower[node] in (*RELATIVES, "what", "i", "me") or s.lower[node].endswith(
        ("self", "selves")
    ):
        return None
    if s.has_word(span[:2], ("whose", "each", "no", "any", "what", "which")):
        return None
    return span


def _stands_alone(s: Sentence, verb: int) -> bool:
    """Whether no other verb relies on this one's subject, and nothing is denied."""
    for node in s.children[verb]:
        if node in s.negations or s.roles[node] in ("ccomp", "csubj", "expl", "iobj"):
            return False
        is_purpose = s.word(node - 1) == "to" and s.roles[node] != "conj"
        if (
            s.roles[node] in ("conj", "advcl", "xcomp")
            and not s.has_child(node, "nsubj")
            and not is_purpose
        ):
            return False
    return s.is_statement and s.relations[verb] != "acl:relcl"


def _penalty_of_end(s: Sentence, span: range) -> float:
    """A parser often cuts a phrase short, and what is left behind would go with the wrong noun."""
    end, following = span.stop, s.pos(span.stop)
    if end >= s.limit or following == "SCONJ" or s.lower[end] in s.language.time_markers:
        return 0.0
    if s.words[end] == ",":
        joined = s.heads[end + 1] if s.pos(end + 1) in ("CCONJ", "SCONJ") else None
        return 0.0 if joined is not None and s.has_child(joined, "nsubj") else math.inf
    if following == "ADP" and s.has(range(end, min(s.limit, end + 3)), "NUM"):
        return 0.0
    is_adjunct = following in ("PART", "ADV") or (following == "ADP" and s.lower[end] != "of")
    return 0.7 + 0.8 * s.has(range(end, s.limit), "PRON") if is_adjunct else math.inf


def _closed(s: Sentence, span: range) -> tuple[Part, Part]:
    """A phrase with an aside needs a comma to end it."""
    return span, s.comma(s.has_comma(span) and not s.has(span[-4:], "CCONJ"))


def _passive_clauses(s: Sentence) -> Iterator[tuple[int, list[int], range, range]]:
    """Each passive verb with an agent: its auxiliaries, its subject, and its phrase with "by"."""
    found = False
    for verb in range(s.size):
        if s.tags[verb] == "VBN" and _stands_alone(s, verb):
            agents = (
                n for n in s.dependents(verb, "obl") if s.lower[s.child(n, "case") or 0] == "by"
            )
            patient, agent = argument(s, s.child(verb, "nsubj")), argument(s, next(agents, None))
            if patient and agent and agent.start > verb and (helpers := s.dependents(verb, "aux")):
                found |= _penalty_of_end(s, agent) < math.inf
                yield verb, helpers, patient, agent
    # In a sentence of one clause, the words show the rest whatever the parse says.
    finite = s.finite_verbs
    if found or not finite or s.upos[finite[0]] != "AUX" or s.negations or not s.is_statement:
        return
    verb = next((n for n in range(finite[0], s.limit) if s.upos[n] not in ("AUX", "ADV")), 0)
    by = next((node for node in range(verb, s.limit - 1) if s.lower[node] == "by"), None)
    if by is None or s.tags[verb] not in ("VBN", "VBD") or not s.opens_subject(0):
        return
    patient, agent = s.cut(0, finite[0]), s.cut(by, s.limit)
    if patient and agent and not s.has_comma(patient) and len(agent) <= _LONGEST_ARGUMENT:
        if not any(
            s.upos[n] == "CCONJ" and s.has_verb(range(n, s.limit)) for n in range(verb, s.limit)
        ):
            yield verb, [n for n in range(finite[0], verb) if s.upos[n] == "AUX"], patient, agent


def _head_noun(s: Sentence, span: range) -> int:
    """The last noun of the first run of them."""
    nouns = (
        node
        for node in span
        if (s.upos[node] in NOMINALS and s.roles[node] != "nmod") or s.pos(node) == "NOUN"
    )
    ends = (
        node
        for node in nouns
        if s.pos(node + 1) not in ("NOUN", "PROPN", "PART") or node + 1 == span.stop
    )
    return next(ends, span.stop - 1)


def actives(s: Sentence) -> Iterator[Edit]:
    for verb, helpers, patient, by_phrase in _passive_clauses(s):
        doer = s.cut(by_phrase.start + 1, by_phrase.stop)
        if not doer or not s.opens_subject(doer.start):
            continue
        subject, agent = (
            next(
                (n for n in span if s.heads[n] == verb and s.upos[n] in NOMINALS),
                _head_noun(s, span),
            )
            for span in (patient, doer)
        )
        if s.upos[agent] == "PROPN":
            # A phrase after a name is the verb's, unless it says where the name is of.
            ends = (
                n
                for n in range(agent, doer.stop)
                if s.upos[n] in ("ADP", "ADV") and s.lower[n] != "of"
            )
            doer = s.cut(doer.start, next(ends, doer.stop)) or doer
        is_means = s.tags[agent] == "NN" and not s.has(doer, "DET", "PROPN", "PRON")
        if is_means or s.upos[agent] == "NUM" or s.lower[agent] in _NOT_AGENTS:
            continue
        gap = patient.stop + (s.word(patient.stop) == ",")
        between = range(verb + 1, by_phrase.start)
        forms = _active_forms(s, verb, helpers, is_plural(s, agent))
        if not forms or not _is_verb_group(s, gap, verb):
            continue
        if s.has_verb(between) or s.has_comma(between) or has_pronoun(s, doer[1:]):
            continue
        group = [
            n for n in range(gap, verb + 1) if n not in helpers or n in forms or s.tags[n] == "MD"
        ]
        forms = {node: form for node, form in forms.items() if form != s.words[node]}
        forms |= _cased_pronouns(s, agent, subject)
        links = {agent: (verb, "nsubj"), subject: (verb, "obj")}
        penalty = (
            0.5
            + _penalty_of_end(s, doer)
            + 0.05 * len(doer)
            + 1.2 * s.has_verb(doer)
            + 0.8 * (doer.stop < s.limit and len(patient) > 5)
        )
        parts = (*_closed(s, doer), *group, *_closed(s, patient), between)
        yield s.edit("active", penalty, patient.start, doer.stop, *parts, forms=forms, links=links)


def _is_verb_group(s: Sentence, start: int, verb: int) -> bool:
    return start <= verb and all(s.upos[node] in ("AUX", "ADV") for node in range(start, verb))


def _active_forms(
    s: Sentence, verb: int, helpers: list[int], plural: bool
) -> dict[int, str] | None:
    """The verb's new form, and those of the auxiliaries that stay."""
    chain, first = [s.lower[node] for node in helpers], helpers[0]
    tag = {"be": "VB", "been": "VBN", "being": "VBG", "was": "VBD", "were": "VBD"}.get(chain[-1])
    if chain in (["is"], ["are"]):
        tag = "VBP" if plural else "VBZ"
    form = inflect(s.lower[verb], tag, "VBN") if tag else None
    if form is None and tag in ("VBD", "VBN") and s.lower[verb].endswith("ed"):
        form = s.lower[verb]
    if form is None or (len(chain) > 1) != chain[-1].startswith("be"):
        return None
    forms = {node: s.words[node] for node in helpers[:-1]} | {verb: form}
    if chain[0] in ("has", "have"):
        forms[first] = "have" if plural else "has"
    elif chain[-1] == "being":
        forms[first] = be(chain[0] in ("was", "were"), plural)
    return forms


def _cased_pronouns(s: Sentence, subject: int, other: int) -> dict[int, str]:
    tables = ((subject, OBJECT_TO_SUBJECT), (other, SUBJECT_TO_OBJECT))
    return {node: table[s.lower[node]] for node, table in tables if s.lower[node] in table}


def _active_clauses(s: Sentence) -> Iterator[tuple[int, int, range, int, range]]:
    """Each verb with its subject and that one's span, and its object and that one's."""
    found = False
    for verb in range(s.size):
        subject, target = s.child(verb, "nsubj"), s.child(verb, "obj")
        if subject is not None and target is not None and s.upos[verb] == "VERB" and target > verb:
            doer, patient = argument(s, subject), argument(s, target)
            if doer and patient and _stands_alone(s, verb):
                found |= _penalty_of_end(s, patient) < math.inf
                yield verb, subject, doer, target, patient
    first = s.first_verb
    if found or first is None or s.upos[first] != "VERB" or s.negations or not s.is_statement:
        return
    # In a sentence of one clause, an object with no preposition but "of" is plain to see.
    doer, patient = s.cut(0, first), s.cut(first + 1, s.limit)
    if (
        (
            doer
            and patient
            and s.pos(first + 1) == "DET"
            and not s.has(patient, "VERB", "AUX", "CCONJ", "SCONJ", "ADV")
        )
        and not s.has_comma(patient)
        and all(s.lower[n] == "of" for n in patient if s.upos[n] == "ADP")
        and (
            sum(s.upos[n] == "DET" and s.word(n - 1) != "of" for n in patient) == 1
            and s.pos(first - 1) != "ADV"
        )
    ):
        yield first, _head_noun(s, doer), doer, _head_noun(s, patient), patient


def passives(s: Sentence) -> Iterator[Edit]:
    for verb, subject, doer, target, patient in _active_clauses(s):
        stem, participle = lemma(s.lower[verb], "VERB"), inflect(s.lower[verb], "VBN", s.tags[verb])
        is_joined = any(s.upos[n] == "CCONJ" and s.is_finite(n + 1) for n in range(verb, s.limit))
        if not participle or stem in NO_PASSIVE or is_joined:
            continue
        if (
            s.has(range(doer.start), "PRON")
            or s.has_verb(patient[:1])
            or s.tags[patient.start] == "VBN"
            or s.pos(patient.stop) == "ADV"
        ):
            continue
        after = verb + 1 + (s.relations[verb + 1] == "compound:prt")
        gap = doer.stop + (s.word(doer.stop) == ",")
        if patient.start != after or not _is_verb_group(s, gap, verb) or s.lower[target] in IDIOMS:
            continue
        if has_pronoun(s, patient) or s.upos[target] == "NUM":
            continue
        helpers = _passive_helpers(s, verb, is_plural(s, target))
        if helpers is None or s.lower[subject] in ("it", "you", "this", "one"):
            continue
        forms, added = helpers
        adverbs = [n for n in range(gap, verb) if s.upos[n] == "ADV"]
        forms |= {verb: participle} | _cased_pronouns(s, target, subject)
        links = {subject: (verb, "obl:agent"), target: (verb, "nsubj:pass")}
        penalty = (
            0.7
            + _penalty_of_end(s, patient)
            + 0.05 * len(patient)
            + 0.8 * s.has_verb(patient)
            + (s.upos[subject] == "PRON")
            + 1.5 * (s.pos(patient.stop - 1) in ("VERB", "ADP"))
        )
        penalty += 0.7 * s.habits.penalty_of_agent(participle, "by") + 0.8 * (s.tags[verb] == "VBG")
        penalty += 0.8 * (patient.stop < s.limit and len(doer) > 4)
        penalty += 2.0 * (
            s.words[target][0].isupper() and is_plural(s, target)
        )  # it may be a title
        parts = (
            *_closed(s, patient),
            *(node for node in range(gap, verb) if node not in adverbs),
            New(added, "AUX", "aux:pass", verb),
            *adverbs,
            range(verb, after),
            New("by", "ADP", "case", subject, "IN"),
            *_closed(s, doer),
        )
        yield s.edit("passive", penalty, doer.start, patient.stop, *parts, forms=forms, links=links)


def _passive_helpers(s: Sentence, verb: int, plural: bool) -> tuple[dict[int, str], str] | None:
    """New forms for the auxiliaries, and the form of "be" to add."""
    helpers, tag = s.dependents(verb, "aux"), s.tags[verb]
    if not helpers:
        return ({}, be(tag == "VBD", plural)) if tag in FINITE else None
    word = s.lower[helpers[0]]
    if len(helpers) > 1:
        return None
    if word in _PERFECT and tag == "VBN":
        return {helpers[0]: word if word == "had" else _PERFECT[plural]}, "been"
    if word in BE and tag == "VBG":
        return {helpers[0]: be(word[0] == "w", plural)}, "being"
    return ({}, "be") if word in ("can", "may", "will", "could", "might") and tag == "VB" else None
