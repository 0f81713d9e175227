"""The dative: "gave Ada a map" and "gave a map to Ada"."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit, New
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.morphology import lemma
from pytreerae.tasks.paraphrase.english.voice import argument
from pytreerae.tasks.paraphrase.english.words import GIVING, IDIOMS


def datives(s: Sentence) -> Iterator[Edit]:
    for verb in range(s.size):
        target = s.child(verb, "obj")
        if target is None or s.upos[verb] != "VERB" or lemma(s.lower[verb], "VERB") not in GIVING:
            continue
        gift, receiver = argument(s, target), s.child(verb, "iobj")
        if (
            not gift
            or s.upos[target] == "PRON"
            or s.lower[target] in (*IDIOMS, "rise", "birth", "name")
        ):
            continue
        if receiver is not None:
            person = argument(s, receiver)
            if person and person == range(verb + 1, gift.start) and s.ends_phrase(gift.stop):
                penalty = 0.6 + 0.1 * len(gift) + 1.5 * s.has_verb(gift)
                to, links = New("to", "ADP", "case", receiver, "IN"), {receiver: (verb, "obl")}
                yield s.swap("dative", penalty, person, gift, links, to)
            continue
        for receiver in s.dependents(verb, "obl") + s.dependents(target, "nmod"):
            phrase = argument(s, receiver)
            if (
                phrase
                and s.lower[phrase.start] == "to"
                and gift.start == verb + 1 < phrase.start <= gift.stop
            ):
                person = s.cut(phrase.start + 1, phrase.stop)
                thing = s.cut(gift.start, phrase.start)
                if person and thing and len(person) <= 4 and s.ends_phrase(person.stop):
                    penalty = 0.7 + 3.0 * (
                        lemma(s.lower[verb], "VERB") in ("send", "bring", "pass", "throw")
                    )
                    penalty += 2.5 * (s.tags[receiver] == "NN")  # it may be a place
                    links = {receiver: (verb, "iobj")}
                    yield s.edit(
                        "dative", penalty, thing.start, person.stop, person, thing, links=links
                    )
