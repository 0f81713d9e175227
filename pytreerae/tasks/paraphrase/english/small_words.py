"""Moving adverbs and particles."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.phrases import subject_span
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.words import PARTICLES, SENTENCE_ADVERBS

_SHORT_OBJECT = 3


def adverbs(s: Sentence) -> Iterator[Edit]:
    subject = subject_span(s)
    if not subject or not s.is_statement or s.negations:
        return
    for adverb in s.dependents(s.root, "advmod"):
        if s.lower[adverb] not in SENTENCE_ADVERBS or (s.children[adverb] and adverb):
            continue
        if adverb == 0 and subject.start == 1 + (s.word(1) == ",") and s.has_verb([subject.stop]):
            pause = s.lower[0] == "however"
            end = subject.stop + (s.pos(subject.stop) == "AUX" and not pause)
            comma = s.comma(pause)
            yield s.edit("move-adverb", 0.4, 0, end, range(subject.start, end), comma, 0, comma)
        elif (
            subject.start == 0
            and subject.stop <= adverb < s.root
            and not s.has_comma(range(s.root))
        ):
            is_plain = all(s.upos[node] == "AUX" for node in range(subject.stop, adverb))
            if is_plain and (s.upos[s.root] == "VERB" or s.pos(adverb + 1) == "DET"):
                yield s.edit("move-adverb", 0.6, 0, adverb + 1, adverb, s.comma(), range(adverb))


def particles(s: Sentence) -> Iterator[Edit]:
    """ "Put the box down" and "put down the box"."""
    for particle in range(s.size):
        if s.relations[particle] != "compound:prt" or s.lower[particle] not in PARTICLES:
            continue
        verb = s.heads[particle]
        target = s.child(verb, "obj")
        span = None if target is None or s.upos[target] == "PRON" else s.span(target)
        if not span or len(span) > _SHORT_OBJECT:
            continue
        if (span.start, span.stop) == (verb + 1, particle) and s.ends_phrase(particle + 1):
            yield s.edit("particle", 0.8, span.start, particle + 1, particle, span)
        elif (particle, span.start) == (verb + 1, verb + 2) and s.ends_phrase(span.stop):
            # In "walk down the road", the parser takes a preposition for a particle.
            if s.lower[verb].startswith(
                ("pick", "hold", "held", "put", "set", "giv", "gave", "cut", "hand")
            ):
                yield s.edit("particle", 0.8, particle, span.stop, span, particle)
