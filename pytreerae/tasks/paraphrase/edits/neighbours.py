"""Swapping two phrases that follow one verb."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.phrases import (
    LEAST_MOBILITY,
    VERBAL_SHARE,
    Phrase,
    is_bound,
    is_timed,
    marked_phrase,
    mobility,
)
from pytreerae.tasks.paraphrase.edits.sentence import Sentence


def swap_neighbours(s: Sentence) -> Iterator[Edit]:
    for verb in range(s.size):
        if s.upos[verb] != "VERB":
            continue
        for first, second in _neighbours(s, verb):
            both = range(first.span.start, second.span.stop)
            if s.has_verb(both) or s.has_comma(first.span) or not s.ends_phrase(both.stop):
                continue
            timed = [is_timed(s, phrase.span) for phrase in (first, second)]
            freedom = [mobility(s, phrase, verb) for phrase in (first, second)]
            if all(timed) or (first.marker == second.marker and not any(timed)):
                continue
            if max(freedom) < LEAST_MOBILITY or (
                not any(timed) and min(freedom) < 2 * LEAST_MOBILITY
            ):
                continue
            penalty = 0.4 if any(timed) else 1.0 - 0.3 * min(0, *freedom)
            penalty += 0.2 * max(0, len(second.span) - 7)
            penalty += 1.5 * (s.word(both.stop) == ",") + 0.6 * (s.roles[second.node] == "nmod")
            penalty += is_bound(s, first, verb) * (0.7 if timed[1] else 1.5)
            links, comma = {second.node: (verb, "obl")}, s.comma(s.has_comma(second.span))
            yield s.swap("swap-phrases", penalty, first.span, second.span, links, comma)


def _neighbours(s: Sentence, verb: int) -> Iterator[tuple[Phrase, Phrase]]:
    marked = (marked_phrase(s, node) for node in s.dependents(verb, "obl") if node > verb)
    phrases = [phrase for phrase in marked if phrase]
    for first, second in itertools.pairwise(phrases):
        if first.span.stop == second.span.start:
            yield first, second
    for whole in phrases:
        for node in s.dependents(whole.node, "nmod"):
            last = marked_phrase(s, node)
            if last and last.span.stop == whole.span.stop and last.span.start > whole.node:
                verbal = s.habits.verbal_share(last.marker, s.words[node]) or 0
                if verbal >= VERBAL_SHARE:
                    yield whole._replace(span=range(whole.span.start, last.span.start)), last
