"""The outline of a tree, and pouring a sentence's phrases into the outline of another."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.phrases import LEAST_MOBILITY, marked_phrase, mobility
from pytreerae.tasks.paraphrase.edits.sentence import Part, Sentence
from pytreerae.text.tree import Tree

# The relations of the root and its dependents in reading order, with "," for a pause between.
Outline = tuple[str, ...]

_PAUSE = ","
_ADJUNCTS = ("obl", "advcl")
_LEAST_COUNT, _LEAST_SHARE = 3, 0.1


def outline_of(tree: Tree) -> Outline:
    root = tree.heads.index(0) + 1
    outline, last_top, paused = list[str](), 0, False
    for number, relation in enumerate(tree.relations, 1):
        top = number
        while top != root and tree.heads[top - 1] != root:
            top = tree.heads[top - 1]
        if relation == "punct":
            paused = tree.xpos[number - 1] == "," or tree.words[number - 1] == ","
        elif top != last_top:
            outline += [_PAUSE] * (paused and bool(outline)) + [tree.relations[top - 1]]
            last_top, paused = top, False
        else:
            paused = False
    return tuple(outline)


def _signature(outline: Iterable[str]) -> Outline:
    return tuple(sorted(relation for relation in outline if relation != _PAUSE))


class Outlines:
    """The bank's trees by the dependents of their roots, so that close ones are found at once."""

    def __init__(self, counts: dict[Outline, int]) -> None:
        self.counts = counts
        self._by_signature: dict[Outline, list[Outline]] = {}
        for outline in counts:
            self._by_signature.setdefault(_signature(outline), []).append(outline)

    @staticmethod
    def learn(trees: Iterable[Tree]) -> Outlines:
        counts = Counter(map(outline_of, trees))
        return Outlines({key: n for key, n in sorted(counts.items()) if n >= _LEAST_COUNT})

    def edits(self, s: Sentence) -> Iterator[Edit]:
        close = self._by_signature.get(_signature(outline_of(s.tree)), [])
        total = sum(self.counts[outline] for outline in close)
        for outline in close:
            if (share := self.counts[outline] / total) >= _LEAST_SHARE:
                yield from pour(s, outline, "bank", 1.5 - math.log(share))


def pour(s: Sentence, outline: Outline, name: str, penalty: float) -> Iterator[Edit]:
    """Gives the root's dependents the order of an outline that has the same ones."""
    nodes = sorted(n for n in (s.root, *s.children[s.root]) if s.relations[n] != "punct")
    spans = {node: s.cut(node, node + 1) if node == s.root else s.span(node) for node in nodes}
    if _signature(s.relations[node] for node in nodes) != _signature(outline):
        return
    if not s.is_statement or not all(span and span.stop <= s.limit for span in spans.values()):
        return
    waiting, order = list(nodes), []
    parts: list[Part] = []
    for relation in outline:
        if relation == _PAUSE:
            parts.append(s.comma())
        else:
            order.append(next(node for node in waiting if s.relations[node] == relation))
            waiting.remove(order[-1])
            span = spans[order[-1]] or range(0)
            parts += [span, s.comma(s.has_comma(span))]
    covered = {node for span in spans.values() for node in span or ()}
    if order != nodes and all(n in covered or s.words[n] == "," for n in range(s.limit)):
        moved = [n for n in nodes if (n < s.root) != (order.index(n) < order.index(s.root))]
        core = [[n for n in row if s.roles[n] not in _ADJUNCTS] for row in (nodes, order)]
        if (core[0] == core[1] or not s.language.has_fixed_order) and _are_free(
            s, moved, name == "bank"
        ):
            # Among several verbs, a phrase that has moved may seem to belong to another.
            strays = sum(upos == "VERB" for upos in s.upos) > 1
            yield s.edit(name, penalty + 1.5 * (strays or not moved), 0, s.limit, *parts)


def _are_free(s: Sentence, nodes: list[int], by_habit: bool) -> bool:
    """An order that the user asked for need not be one that the corpus likes."""
    phrases = [marked_phrase(s, node) for node in nodes if s.roles[node] in _ADJUNCTS]
    if any(phrase and s.language.governs(s, s.root, phrase.span.start) for phrase in phrases):
        return False
    if by_habit:
        return all(phrase and mobility(s, phrase, s.root) > -0.5 for phrase in phrases)
    return all(phrase and s.language.mobility(phrase.marker) > LEAST_MOBILITY for phrase in phrases)
