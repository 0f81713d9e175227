"""A tree's outline, the order of its constituents, and giving a sentence that of another."""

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

    def lines(self) -> list[str]:
        """For a model file: each outline's count and relations, with tabs between."""
        return ["\t".join([str(count), *outline]) for outline, count in self.counts.items()]

    @staticmethod
    def from_lines(lines: Iterable[str]) -> Outlines:
        """Read what `lines` gave."""
        rows = (line.split("\t") for line in lines)
        return Outlines({tuple(outline): max(1, int(count)) for count, *outline in rows})

    def edits(self, sentence: Sentence) -> Iterator[Edit]:
        close = self._by_signature.get(_signature(outline_of(sentence.tree)), [])
        total = sum(self.counts[outline] for outline in close)
        for outline in close:
            if (share := self.counts[outline] / total) >= _LEAST_SHARE:
                yield from reorder_like(sentence, outline, "bank", 1.5 - math.log(share))


def reorder_like(sentence: Sentence, outline: Outline, name: str, penalty: float) -> Iterator[Edit]:
    """Gives the root's dependents the order of an outline that has the same ones."""
    nodes = sorted(
        n
        for n in (sentence.root, *sentence.children[sentence.root])
        if sentence.relations[n] != "punct"
    )
    spans = {
        node: sentence.cut(node, node + 1) if node == sentence.root else sentence.span(node)
        for node in nodes
    }
    if _signature(sentence.relations[node] for node in nodes) != _signature(outline):
        return
    if not sentence.is_statement or not all(
        span and span.stop <= sentence.limit for span in spans.values()
    ):
        return
    waiting, order = list(nodes), []
    parts: list[Part] = []
    for relation in outline:
        if relation == _PAUSE:
            parts.append(sentence.comma())
        else:
            order.append(next(node for node in waiting if sentence.relations[node] == relation))
            waiting.remove(order[-1])
            span = spans[order[-1]] or range(0)
            parts += [span, sentence.comma(sentence.has_comma(span))]
    covered = {node for span in spans.values() for node in span or ()}
    if order != nodes and all(
        n in covered or sentence.words[n] == "," for n in range(sentence.limit)
    ):
        moved = [
            n for n in nodes if (n < sentence.root) != (order.index(n) < order.index(sentence.root))
        ]
        core = [[n for n in row if sentence.roles[n] not in _ADJUNCTS] for row in (nodes, order)]
        if (core[0] == core[1] or not sentence.language.has_fixed_order) and _are_free(
            sentence, moved, name == "bank"
        ):
            # Among several verbs, a phrase that has moved may seem to belong to another.
            strays = sum(upos == "VERB" for upos in sentence.upos) > 1
            yield sentence.edit(
                name, penalty + 1.5 * (strays or not moved), 0, sentence.limit, *parts
            )


def _are_free(sentence: Sentence, nodes: list[int], by_corpus: bool) -> bool:
    """An order that the user asked for need not be one that the corpus likes."""
    phrases = [marked_phrase(sentence, node) for node in nodes if sentence.roles[node] in _ADJUNCTS]
    if any(
        phrase and sentence.language.governs(sentence, sentence.root, phrase.span.start)
        for phrase in phrases
    ):
        return False
    if by_corpus:
        return all(
            phrase and mobility(sentence, phrase, sentence.root) > -0.5 for phrase in phrases
        )
    return all(
        phrase and sentence.language.mobility(phrase.marker) > LEAST_MOBILITY for phrase in phrases
    )
