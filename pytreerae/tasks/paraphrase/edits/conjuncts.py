"""Swapping the things that "and" joins."""

from __future__ import annotations

import math
from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import ROOT, Edit
from pytreerae.tasks.paraphrase.edits.phrases import start_of
from pytreerae.tasks.paraphrase.edits.sentence import Sentence

_OWN_MODIFIERS = ("det", "amod", "compound", "nummod", "nmod", "flat", "advmod")
_DETERMINERS = ("det", "nmod", "nummod")
_LEAST_LIKENESS = 0.2
_LONGEST_CONJUNCT = 14
_AFTER_NOUN = ("", "PUNCT", "ADP", "VERB", "AUX", "SCONJ", "ADV", "PRON")


def swap_conjuncts(s: Sentence) -> Iterator[Edit]:
    yield from _swap_clauses(s)
    yield from _swap_main_predicates(s)
    for first in range(s.size):
        others = [node for node in s.dependents(first, "conj") if node > first]
        if not others or s.roles[first] == "conj":
            continue
        joiner = s.child(others[-1], "cc")
        if joiner is None or not _is_symmetric(s, joiner) or s.upos[first] == "NUM":
            continue
        if s.has_verb([first, joiner + 1]):
            yield from _swap_predicates(s, first, others, joiner)
        else:
            yield from _swap_phrases(s, first, others, joiner)


def _swap_clauses(s: Sentence) -> Iterator[Edit]:
    """Two whole clauses around a comma and "and", if the second does not lean on the first."""
    commas = s.commas(range(s.limit - 2))
    comma = next((node for node in commas if s.upos[node + 1] == "CCONJ"), None)
    if comma is None or len(commas) > 2 or not _is_symmetric(s, comma + 1) or not s.is_statement:
        return
    first, second = s.cut(0, comma), s.cut(comma + 2, s.limit)
    if (
        not (first and second and s.opens_subject(0) and s.opens_subject(second.start))
        or s.upos[0] == "PRON"
    ):
        return
    verbs = [next(filter(s.is_finite, span), None) for span in (first, second)]
    leaning = s.language.anaphors | s.language.order_words
    subject = range(second.start, verbs[1] or 0)
    if (
        verbs[0] is None
        or verbs[1] is None
        or (commas[0] < comma and not s.has_verb(range(commas[0], comma)))
    ):
        return
    if s.has(subject, "PRON") or s.has_word(subject, leaning) or s.has_comma(subject):
        return
    penalty = s.language.penalty_of_order(s, verbs[0], verbs[1]) + 1.0 * s.has(second, "PRON")
    penalty += 1.5 * s.has_word(second, leaning)
    yield s.edit("swap-conjuncts", penalty, 0, s.limit, second, range(comma, second.start), first)


def _swap_main_predicates(s: Sentence) -> Iterator[Edit]:
    """ "And" between the first two finite verbs joins them, whatever the parse says."""
    first = s.first_verb
    second = next((n for n in s.finite_verbs if n > (first or s.size)), None)
    if first is None or second is None:
        return
    if s.upos[second - 1] != "CCONJ" or not _is_symmetric(s, second - 1):
        return
    tail = s.cut(second, s.limit)
    head = tail and _first_span(s, first, tail)
    if head and tail and s.is_statement and s.pos(first - 1) != "ADV":
        verbs = [
            s.heads[n] if s.roles[n] in ("aux", "cop") and s.heads[n] > n else n
            for n in (first, second)
        ]
        penalty = _penalty_of_predicates(s, (verbs[0], head), (verbs[1], tail))
        yield s.edit(
            "swap-conjuncts", penalty + 0.1, first, s.limit, tail, range(head.stop, second), head
        )


def _is_symmetric(s: Sentence, joiner: int) -> bool:
    word = s.lower[joiner]
    later = s.lower[joiner:]
    is_plain = word in s.language.coordinators or word == s.habits.commonest_coordinator
    return is_plain and "respectively" not in later


def _later_spans(s: Sentence, others: list[int], joiner: int) -> list[range] | None:
    """Each later conjunct, if only commas and the joiner lie between them."""
    spans = []
    for node in others:
        span = s.span(node)
        span = s.cut(joiner + 1, span.stop) if span and span.start == joiner else span
        if not span or len(span) > _LONGEST_CONJUNCT or s.has_comma(span) or s.has(span, "CCONJ"):
            return None
        if s.has_word(span, s.language.order_words):
            return None
        spans.append(span)
    return spans


def _first_span(s: Sentence, start: int, second: range) -> range | None:
    end = second.start
    while end > start and (s.words[end - 1] == "," or s.upos[end - 1] == "CCONJ"):
        end -= 1
    span = s.cut(start, end)
    return span if span and span.stop < second.start and not s.has_comma(span) else None


def _swap_phrases(s: Sentence, first: int, others: list[int], joiner: int) -> Iterator[Edit]:
    kinds = {s.upos[node].replace("PROPN", "NOUN") for node in (first, *others)}
    spans = _later_spans(s, others, joiner)
    if len(kinds) > 1 or kinds.isdisjoint(("NOUN", "ADJ")) or not spans:
        return
    last, final = others[-1], spans[-1]
    is_whole = s.upos[first] == "ADJ" or s.pos(final.stop) in _AFTER_NOUN
    if not is_whole or any(s.has(span, "PRON") or s.has_verb(span) for span in spans):
        return
    if len(others) > 1 and s.has(final, "ADP") <= s.has(spans[0], "ADP"):
        # Two later members of a list, whose commas show just where they start.
        links = {child: (others[0], s.relations[child]) for child in s.dependents(last, "cc")}
        yield s.swap("swap-conjuncts", 0.5, spans[0], final, links)
    start = start_of(s, first, *_OWN_MODIFIERS)
    if start is None:
        return
    marked = [s.has_child(node, "case") for node in others]
    if any(marked):
        marker = s.child(first, "case")
        if marker is None or not all(marked):
            return
        start = min(start, marker)
    penalty = 0.4
    if s.upos[first] == "ADJ":
        start = first if len(final) == 1 and s.pos(first - 1) != "ADV" else -1
    elif s.roles[start] in _DETERMINERS and s.roles[final.start] not in _DETERMINERS:
        # The determiner serves both, unless it cannot go with the second.
        if all(
            s.tags[n] == s.tags[first] for n in final if s.upos[n] == "NOUN"
        ) or not s.language.is_singular_only(s.lower[start]):
            start, penalty = start + 1, 0.7
    head = _first_span(s, start, spans[0]) if start >= 0 else None
    if head is None or first not in head or s.has_verb(head) or s.has(head, "CCONJ"):
        return
    is_common = s.upos[first] == "NOUN"
    if s.upos[first] == "PROPN" and s.has(head, "NOUN") and not s.has(final, "NOUN"):
        return  # in "the bakers Ada and Hiro", the noun is for both
    if is_common and head.start < first and final.start == last:
        penalty += 1.8 / len(others) ** 2  # the first one's modifiers may be shared
    if is_common and len(head) == 1 < len(final) and s.roles[head.start - 1] == "det":
        penalty += 2.0  # in "a tan and white dog", the first is no noun
    if s.has(final, "ADP") and not s.has(head, "ADP"):
        return  # and so may the last one's
    if s.has(head, "ADP") and not s.has(final, "ADP"):
        penalty += 2.0
    if s.pos(head.start - 1) in ("NOUN", "PROPN") or not _are_separate(s, [head, *spans]):
        return
    penalty += _penalty_of_attachment(s, first, last, head.stop)
    penalty += 1.0 * (s.pos(final.stop) == "ADP" and s.roles[first] == "nsubj")
    yield _swapped(s, penalty, (first, head), (last, final), others)
    if len(others) > 1:
        yield _swapped(s, penalty + 0.2, (first, head), (others[0], spans[0]), others)


def _are_separate(s: Sentence, spans: list[range]) -> bool:
    """Two capitalised common words around "and" are most likely one title."""
    before, after = s.words[spans[-2].stop - 1], s.words[spans[-1].start]
    if len(spans) > 2 or not (before[0].isupper() and after[0].isupper()):
        return True
    return s.habits.is_name(before) and s.habits.is_name(s.words[spans[-1].stop - 1])


def _penalty_of_attachment(s: Sentence, first: int, last: int, end: int) -> float:
    """Conjuncts are alike. If another noun is more like the second, the parser chose wrongly."""
    likeness = s.habits.likeness(s.words[first], s.words[last])
    if likeness is None or s.upos[first] == s.upos[last] == "PROPN":
        return 0.4
    rivals = [node for node in range(first + 1, end) if s.upos[node] == "NOUN"]
    node = first
    while s.roles[node] in ("nmod", "obl", "obj", "acl") and ROOT < s.heads[node] < node:
        node = s.heads[node]
        rivals += [node] * (s.upos[node] == "NOUN")
    best = max((s.habits.likeness(s.words[n], s.words[last]) or 0 for n in rivals), default=0)
    return 3.0 * (best > likeness) + 2.0 * (likeness < _LEAST_LIKENESS)


def _swap_predicates(s: Sentence, first: int, others: list[int], joiner: int) -> Iterator[Edit]:
    """Events are told in the order they happened, so only what holds at one time may swap."""
    last = others[-1]
    span = s.span(last)
    end = (
        s.limit
        if first == s.root and span and not s.has_comma(range(span.stop, s.limit))
        else span and span.stop
    )
    final = s.cut(joiner + 1, end) if end and len(others) == 1 else None
    if not final or not s.ends_phrase(final.stop) or any(node < final.stop for node in s.negations):
        return
    if s.has_child(last, "nsubj"):
        start = 0 if first == s.root and s.has_child(first, "nsubj") else None
    elif s.is_finite(final.start):
        start = min([first, *s.dependents(first, "aux", "cop")])
        start = (
            start
            if s.is_finite(start)
            and (start == first or final.start != last or s.tags[last] != s.tags[first])
            else None
        )
    else:
        start = first if s.tags[first] == s.tags[last] and final.start == last else None
    head = None if start is None else _first_span(s, start, final)
    if head:
        penalty = _penalty_of_predicates(s, (first, head), (last, final))
        penalty += 3.0 * s.has(final, "PRON") * (start == 0)
        yield _swapped(s, penalty, (first, head), (last, final), others)


def _penalty_of_predicates(s: Sentence, a: tuple[int, range], b: tuple[int, range]) -> float:
    (first, head), (last, final), language = a, b, s.language
    if s.has_word(final, language.anaphors | language.order_words):
        return math.inf
    # If the first holds a clause, the second may be joined to that.
    if s.has_finite(range(first + 1, head.stop)) or s.has(head, "SCONJ"):
        return math.inf
    penalty = language.penalty_of_order(s, first, last) + 2.0 * any(
        node < final.stop for node in s.negations
    )
    penalty += 0.6 * s.has_verb(range(first + 1, head.stop)) + 0.6 * s.has_verb(
        range(last + 1, final.stop)
    )
    penalty += (
        0.5 * s.has(head, "CCONJ")
        + 1.0 * s.has_comma(final)
        + 2.0 * (s.pos(head.start - 1) == "ADV")
    )
    return penalty + 3.0 * (
        head.stop == first + 1 and final.stop > last + 1
    )  # an object may be shared


def _swapped(
    s: Sentence, penalty: float, a: tuple[int, range], b: tuple[int, range], others: list[int]
) -> Edit:
    """The later conjunct takes the first one's place in the tree, and what they share."""
    (first, head), (later, tail) = a, b
    links = {later: (s.heads[first], s.relations[first]), first: (later, "conj")}
    for child in s.children[first]:
        if child != later and (child in others or child not in head):
            links[child] = (later, s.relations[child])
    for child in s.children[later]:
        if child not in tail:
            links[child] = (first, s.relations[child])
    return s.swap("swap-conjuncts", penalty, head, tail, links)
