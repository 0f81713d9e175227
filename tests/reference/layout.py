"""The twin of csrc/forest/layout.cpp, and the shape of a sentence in the other twins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from pytreerae.arrays import NONE


@dataclass
class Sentence:
    """One entry for each word. Indices count from 0, with NONE where there is nothing."""

    words: list[int]
    heads: list[int]
    matrices: list[int]
    siblings: list[int]
    sibling_matrices: list[int]
    marks: list[list[float]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.children: list[list[int]] = [[] for _ in self.heads]
        for node, head in enumerate(self.heads):
            if head != NONE:
                self.children[head].append(node)
        self.root = self.heads.index(NONE)

    def top_down(self, top: int) -> list[int]:
        """The subtree of `top`, each node after its head and its left siblings."""
        order = [top]
        for node in order:
            order.extend(self.children[node])
        return order


def lay_out(
    heads: Sequence[int],
    rows: Sequence[int],
    table: Sequence[Sequence[Sequence[int]]],
    spares: Sequence[Sequence[int]],
) -> tuple[list[int], list[int], list[int]]:
    """The matrix, the like sibling to the left, and the place of each word of one sentence."""
    matrices, siblings, places = [NONE] * len(heads), [NONE] * len(heads), [0] * len(heads)
    for head in range(len(heads)):
        children = [node for node in range(len(heads)) if heads[node] == head]
        for node in children:
            alike = [other for other in children if other < node and rows[other] == rows[node]]
            siblings[node] = max(alike, default=NONE)
        left = [node for node in reversed(children) if node < head]
        right = [node for node in children if node > head]
        for side, outwards in enumerate([left, right]):
            spares_taken = 0
            for place, node in enumerate(outwards):
                by_rank = table[rows[node]][side]
                rank = sum(rows[other] == rows[node] for other in outwards[:place])
                matrices[node], places[node] = by_rank[min(rank, len(by_rank) - 1)], place
                if matrices[node] == NONE:
                    matrices[node] = spares[side][spares_taken % len(spares[side])]
                    spares_taken += 1
    return matrices, siblings, places
