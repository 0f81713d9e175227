"""Edits for text that describes a scene, where "runs", "is running" and "running" are one."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import ROOT, Edit, New
from pytreerae.tasks.paraphrase.edits.forwards import front_phrases
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.morphology import PRESENT, be, inflected, is_plural, lemma
from pytreerae.tasks.paraphrase.english.words import BE, INDEFINITES, POSTURES, RELATIVES, STATES


def aspects(s: Sentence) -> Iterator[Edit]:
    if s.negations or not s.is_statement:
        return
    finite = s.finite_verbs
    if not finite:
        yield from _complete_fragment(s)
    elif s.word(finite[0] - 1) not in (*RELATIVES, "there"):
        between = range(finite[0], finite[1] if len(finite) > 1 else 0)
        if between and not s.has(between, "CCONJ", "SCONJ", "PRON", "PUNCT"):
            return  # one of the two is no verb
        yield from _other_aspect(s, finite[0])


def _joined_verbs(s: Sentence, verb: int) -> list[int] | None:
    """The verb and those that "and" adds to it. None if it is unclear which they are."""
    joined = [
        n + 1 for n in range(verb, s.limit - 1) if s.upos[n] == "CCONJ" and s.has_verb([n + 1])
    ]
    between = range(verb + 1, joined[-1] if joined else 0)
    are_alike = all(s.tags[node] == s.tags[verb] for node in joined)
    is_clear = are_alike and not s.has_verb(node for node in between if node not in joined)
    hidden = any(
        s.upos[n] == "NOUN" and (s.heads[n] == verb or s.lower[n].endswith("ing"))
        for n in range(verb, s.limit)
        if s.pos(n - 1) == "CCONJ"
    )
    return [verb, *joined] if is_clear and not hidden else None


def _other_aspect(s: Sentence, first: int) -> Iterator[Edit]:
    is_progressive = s.lower[first] in BE[:2] and first + 1 < s.limit and s.tags[first + 1] == "VBG"
    verb = first + is_progressive
    verbs = _joined_verbs(s, verb)
    if s.has(range(first), "SCONJ", "PRON") or s.word(verb + 1) == "like":
        return
    if not verbs or any(lemma(s.lower[node], "VERB") in STATES for node in verbs):
        return
    if is_progressive and (forms := _inflected(s, verbs, PRESENT[s.lower[first] == "are"])):
        yield s.edit("aspect", 0.2, first, verb + 1, verb, forms=forms)
        yield from _inversion(s, range(first), verb, first)
    elif s.tags[verb] in PRESENT and s.upos[verb] == "VERB" and s.pos(verb - 1) != "ADV":
        if forms := _inflected(s, verbs, "VBG"):
            helper = New(be(False, s.tags[verb] == "VBP"), "AUX", "aux", verb, s.tags[verb])
            yield s.edit("aspect", 0.2, verb, verb + 1, helper, verb, forms=forms)


def _complete_fragment(s: Sentence) -> Iterator[Edit]:
    """ "A man sleeping" as "A man sleeps" or "A man is sleeping"."""
    actions = [
        node
        for node in range(1, s.limit)
        if s.tags[node] == "VBG" and s.roles[node] not in ("amod", "compound")
        if s.pos(node - 1) in ("NOUN", "PROPN")
        or (s.pos(node - 1), s.word(node - 2)) == ("ADJ", "in")
    ]
    noun = next((n for n in range(s.limit) if s.upos[n] == "NOUN" and s.pos(n + 1) != "NOUN"), None)
    if not actions or noun is None:
        return
    verb = actions[1] if len(actions) > 1 and s.lower[actions[0]] == "wearing" else actions[0]
    verbs, subject = _joined_verbs(s, verb), range(verb)
    is_group = s.lower[noun] in ("group", "crowd") and s.word(noun + 1) == "of"
    # In "a picture of a man waving" and "a man with a dog running", the first noun does nothing.
    is_unclear = any(s.lower[n] == "of" or s.lower[n : n + 2] == ["with", "a"] for n in subject)
    has_second_subject = any(s.upos[n] == "CCONJ" for n in range(verb, actions[-1])) and verbs == [
        verb
    ]
    if (
        noun > verb
        or not verbs
        or has_second_subject
        or s.has_comma(subject)
        or (is_unclear and not is_group)
    ):
        return
    plural = is_plural(s, noun) or is_group or s.word(noun + 1) == "and"
    links = {verb: (ROOT, "root"), noun: (verb, "nsubj")}
    helper = New(be(False, plural), "AUX", "aux", verb, PRESENT[plural])
    yield s.edit(
        "aspect", 0.5, verb, verb + 1, helper, verb, forms={verb: s.words[verb]}, links=links
    )
    if forms := _inflected(s, verbs, PRESENT[plural]):
        yield s.edit("aspect", 0.5, verb, verb + 1, verb, forms=forms, links=links)
    yield from _inversion(s, subject, verb, helper)
    for edit in front_phrases(s, verb, 0.0):
        edit.needs = "aspect"
        yield edit


def _inversion(s: Sentence, subject: range, verb: int, helper: int | New) -> Iterator[Edit]:
    """ "Sitting on a bench is an old man"."""
    place = s.cut(verb, s.limit)
    if not place or s.lower[verb] not in POSTURES or s.word(0) not in INDEFINITES:
        return
    if s.pos(verb + 1) in ("ADP", "ADV") and not s.has(
        place[1:], "VERB", "PRON", "PUNCT", "CCONJ", "SCONJ"
    ):
        penalty = 1.8 + 0.1 * max(0, len(place) - len(subject))
        yield s.edit("inversion", penalty, 0, s.limit, place, helper, subject)


def actions(s: Sentence) -> Iterator[Edit]:
    """Two things that someone is doing at once change places."""
    verbs = [
        n for n in range(s.limit) if s.tags[n] == "VBG" and s.roles[n] not in ("amod", "compound")
    ]
    if len(verbs) != 2 or s.negations or s.has_comma(range(s.limit)) or not s.is_statement:
        return
    first, second = verbs
    is_subjects = s.pos(first - 1) == "NOUN" and not s.has(
        range(first), "ADP", "CCONJ", "VERB", "AUX"
    )
    joint = s.word(second - 1)
    if not (
        (is_subjects and joint in BE[:2])
        or (joint == "while" and (is_subjects or s.word(first - 1) in BE[:2]))
    ):
        return
    a, b = s.cut(first, second - 1), s.cut(second, s.limit)
    if a and b and len(a) > 1 < len(b) and not s.has_finite([*a, *b]):
        if not s.has_word(b, s.language.anaphors):
            other = {first: second, second: first}
            links = {
                other.get(node, node): (other.get(s.heads[node], s.heads[node]), s.relations[node])
                for node in (*range(first + 1), second - 1, second)
                if node in other or s.heads[node] in other
            }
            penalty = 0.8 + 0.6 * (joint != "while")
            yield s.edit("swap-actions", penalty, first, s.limit, b, second - 1, a, links=links)


def _inflected(s: Sentence, verbs: list[int], tag: str) -> dict[int, str]:
    return {} if s.has(verbs, "AUX") else inflected(s, verbs, tag)
