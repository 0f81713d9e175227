"""Relative clauses, participles, "there is", and the progressive."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import ROOT, Edit, New
from pytreerae.tasks.paraphrase.edits.phrases import subject_span
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.morphology import (
    FINITE,
    PRESENT,
    be,
    inflected,
    is_plural,
    lemma,
)
from pytreerae.tasks.paraphrase.english.words import BE, INDEFINITES, RELATIVES, RESULTS, STATES

_PLACES = ("in", "on", "at", "near", "under", "behind", "inside", "beside", "next")


def existentials(s: Sentence) -> Iterator[Edit]:
    if not s.is_statement or s.negations:
        return
    if s.word(0) == "there" and s.word(1) in BE:
        yield from _without_there(s)
    subject, noun = subject_span(s), s.child(s.root, "nsubj")
    if subject and noun is not None and subject.start == 0 and s.word(0) in INDEFINITES:
        verb = subject.stop
        is_scene = s.word(verb + 1) in _PLACES or (s.root == verb + 1 and s.tags[s.root] == "VBG")
        if s.word(verb) in BE and is_scene and not s.has_comma(subject):
            links = {verb: (ROOT, "root"), noun: (verb, "nsubj"), s.root: (noun, "acl")}
            there = New("there", "PRON", "expl", verb, "EX")
            penalty = 1.3 + 0.6 * s.has_verb(subject)
            yield s.edit("there-is", penalty, 0, verb + 1, there, verb, subject, links=links)


def _without_there(s: Sentence) -> Iterator[Edit]:
    noun = s.child(1, "nsubj")
    if noun is None or s.word(2) not in INDEFINITES:
        return
    for node in sorted(s.dependents(noun, "acl", "nmod") + s.dependents(1, "obl", "advcl"))[::-1]:
        rest = s.span(node)
        if not rest or rest.start <= noun or s.has(range(2, rest.start), "VERB", "PUNCT"):
            continue
        is_action = rest.start == node and s.tags[node] == "VBG"
        is_place = s.word(rest.start) in _PLACES and not s.has_verb(range(2, s.limit))
        if is_action or (is_place and rest.stop == s.limit):
            helper = "aux" if is_action else "cop"
            links = {node: (ROOT, "root"), noun: (node, "nsubj"), 1: (node, helper)}
            penalty = 0.5 if is_action else 1.5
            yield s.edit("there-is", penalty, 0, rest.start, range(2, rest.start), 1, links=links)
            return


def relatives(s: Sentence) -> Iterator[Edit]:
    for node in range(1, s.size - 1):
        if s.lower[node] in RELATIVES and s.roles[node] == "nsubj":
            yield from _reduce(s, node)
        elif s.relations[node] == "acl" and s.tags[node] in ("VBG", "VBN") and s.heads[node] < node:
            yield from _expand(s, node)


def _reduce(s: Sentence, pronoun: int) -> Iterator[Edit]:
    verb, first = s.heads[pronoun], pronoun + 1
    if s.relations[verb] != "acl:relcl" or s.dependents(verb, "conj"):
        return
    noun, is_aside = s.heads[verb], s.words[pronoun - 1] == ","
    # A joined verb that the parser missed would be left finite.
    if any(s.upos[n] == "CCONJ" and s.tags[n + 1] in FINITE for n in range(verb, s.size - 1)):
        return
    links = {verb: (noun, "acl")}
    if s.lower[first] in BE and all(s.upos[n] == "ADV" for n in range(first + 1, verb)):
        if s.tags[verb] in ("VBG", "VBN") and not s.ends_phrase(verb + 1):
            yield s.edit("reduce-relative", 0.4, pronoun, first + 1, links=links)
    elif first == verb and s.tags[verb] in PRESENT and not is_aside:
        forms = inflected(s, [verb], "VBG")
        if forms and lemma(s.lower[verb], "VERB") not in ("be", "have", "include"):
            yield s.edit("reduce-relative", 0.7, pronoun, verb + 1, verb, forms=forms, links=links)


def _expand(s: Sentence, verb: int) -> Iterator[Edit]:
    noun, span = s.heads[verb], s.span(verb)
    finite = next((tag for tag in s.tags if tag in FINITE), None)
    if (
        not span
        or span.start != verb
        or noun != verb - 1
        or not finite
        or s.dependents(verb, "conj")
    ):
        return
    if s.upos[noun] != "NOUN" or s.pos(verb + 1) not in ("DET", "ADP") or s.has(span, "CCONJ"):
        return
    if s.roles[noun] == "nmod":
        return  # the participle may be another noun's
    plural, links = is_plural(s, noun), {verb: (noun, "acl:relcl")}
    pronoun = New("", "PRON", "nsubj", verb, choices=("who", "that"))
    penalty = 1.6
    if s.tags[verb] == "VBG" and lemma(s.lower[verb], "VERB") in STATES:
        if forms := inflected(s, [verb], "VBD" if finite == "VBD" else PRESENT[plural]):
            parts, penalty = (pronoun, verb), penalty - 0.6
            yield s.edit("full-relative", penalty, verb, verb + 1, *parts, forms=forms, links=links)
        return
    tenses = (True,) if finite == "VBD" else (False,) if s.tags[verb] == "VBG" else (False, True)
    helper = New("", "AUX", "aux", verb, choices=tuple(be(past, plural) for past in tenses))
    yield s.edit("full-relative", penalty, verb, verb + 1, pronoun, helper, verb, links=links)


def participles(s: Sentence) -> Iterator[Edit]:
    """Opens with the subject's participle: "Wearing a hat, a man waits"."""
    subject, noun = subject_span(s), s.child(s.root, "nsubj")
    if not subject or subject.start or noun is None or not s.is_statement:
        return
    for verb in s.dependents(noun, "acl") + s.dependents(s.root, "advcl", "xcomp"):
        span = s.span(verb)
        if not span or span.start != verb or len(span) < 2 or s.tags[verb] not in ("VBG", "VBN"):
            continue
        is_aside = s.words[verb - 1] == ","
        before = range(verb - is_aside)
        if s.has_verb(span[1:]) or s.has_comma(before) or s.lower[verb] in RESULTS:
            continue
        end = span.stop + (s.word(span.stop) == ",")
        if s.heads[verb] == noun and span.stop == subject.stop and s.has_verb([end]):
            # Only an aside, or what an unnamed someone is doing, can leave its noun.
            is_scene = (
                s.word(0) in INDEFINITES and s.tags[verb] == "VBG" and s.tags[s.root] != "VBD"
            )
            is_scene &= STATES.isdisjoint(lemma(s.lower[n], "VERB") or "be" for n in (verb, s.root))
            penalty = 0.5 if is_aside else 1.2 if is_scene else None
        elif s.has_verb(range(s.root + 1, verb)) or s.has(span, "PRON"):
            continue
        elif span.stop == s.limit and s.tags[verb] == "VBG" and verb > s.root + 1:
            penalty = 2.2 if s.tags[s.root] == "VBD" else 1.3  # it may tell what happened next
        else:
            continue
        if penalty is not None:
            links = {verb: (s.root, "advcl")}
            yield s.edit("participle-first", penalty, 0, end, span, s.comma(), before, links=links)
