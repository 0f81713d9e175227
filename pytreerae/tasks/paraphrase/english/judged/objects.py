"""The two orders of a verb's objects, and of its particle."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit, NewWord
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.morphology import lemma
from pytreerae.tasks.paraphrase.english.words import words

_PREPOSITION_OF_VERB = {
    **dict.fromkeys(words("send email mail lend sell hand"), "to"),
    **dict.fromkeys(words("buy book order find cook bake reserve"), "for"),
}
_SEPARABLE_VERBS = words("turn switch shut put pick take send bring give throw")
_PARTICLES = words("on off up down back away")
_LONGEST_OBJECT = 4
_PENALTY = 0.4


def objects(sentence: Sentence) -> Iterator[Edit]:
    """ "Send Ada a map" as "send a map to Ada", "turn off the light" as "turn the light off", and
    back."""
    for verb in range(sentence.limit):
        thing = sentence.child(verb, "obj")
        if thing is None or sentence.upos[thing] != "NOUN" or sentence.upos[verb] != "VERB":
            continue
        span = sentence.span(thing)
        if not span or len(span) > _LONGEST_OBJECT or sentence.has(span, "ADP", "VERB", "PUNCT"):
            continue
        stem = lemma(sentence.lower[verb], "VERB") or ""
        if stem in _SEPARABLE_VERBS:
            yield from _particle(sentence, verb, span)
        if stem in _PREPOSITION_OF_VERB:
            yield from _receiver(sentence, verb, span, _PREPOSITION_OF_VERB[stem])


def _particle(sentence: Sentence, verb: int, thing: range) -> Iterator[Edit]:
    particle = sentence.child(verb, "compound")
    if particle is None or sentence.lower[particle] not in _PARTICLES:
        return
    # "Put on a show" and "take up arms" do not part, so only a definite object moves.
    is_definite = sentence.lower[thing.start] in ("the", "my", "all", "this", "your")
    is_switch = lemma(sentence.lower[verb], "VERB") in ("turn", "switch", "shut")
    if particle == verb + 1 == thing.start - 1 and is_definite and is_switch:
        yield sentence.edit("move-particle", _PENALTY, particle, thing.stop, thing, particle)
    elif thing.start == verb + 1 and particle == thing.stop and sentence.ends_phrase(particle + 1):
        yield sentence.edit("move-particle", _PENALTY, thing.start, particle + 1, particle, thing)


def _receiver(sentence: Sentence, verb: int, thing: range, preposition: str) -> Iterator[Edit]:
    receiver = sentence.child(verb, "iobj")
    if receiver == verb + 1 == thing.start - 1 and sentence.ends_phrase(thing.stop):
        marker = NewWord(preposition, "ADP", "case", verb + 1, "IN")
        links = {verb + 1: (verb, "obl")}
        yield sentence.edit(
            "move-object", _PENALTY, verb + 1, thing.stop, thing, marker, verb + 1, links=links
        )
    person = thing.stop + 1
    is_marked = thing.start == verb + 1 and sentence.word(thing.stop) == preposition
    if is_marked and sentence.word(person) in ("me", "us", "him", "them"):
        links = {person: (verb, "iobj")}
        yield sentence.edit(
            "move-object", _PENALTY, thing.start, person + 1, person, thing, links=links
        )
