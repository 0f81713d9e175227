"""The last stage for a semantic model: a candidate is parsed and encoded again, and must still have
its source's meaning, negation and roles."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Floats, unit_rows
from pytreerae.models.meaning.network import MeaningNetwork
from pytreerae.text.corpus import Corpus, columns_of
from pytreerae.text.tree import Tree

Parse = Callable[[list[str]], Corpus]
_MOST_DISTANCE = 0.25  # one less the cosine
_MOST_NEGATED = 0.4  # the share of words that may enter or leave a negated clause
_ROLES = {"nsubj": "agent", "obl:agent": "agent", "obj": "patient", "nsubj:pass": "patient"}


class Verdict(NamedTuple):
    tree: Tree  # as it was read back
    meaning: float  # its cosine with the source, less one
    roles: float  # the same of its structure, with that of the tree which the edits meant
    holds: bool


class Checker(NamedTuple):
    network: MeaningNetwork
    parse: Parse | None  # with none, a candidate is taken to have the tree that was meant

    def encode(self, trees: Sequence[Tree]) -> Floats:
        return self.network.encode(columns_of(trees))

    def verdicts(
        self, sources: list[Tree], vectors: Floats, meant: list[Tree], leeway: float
    ) -> list[Verdict]:
        """For each source, with its vector, and one candidate."""
        parsed = self.parse([tree.text for tree in meant]) if self.parse else meant
        found, config = self.encode(parsed), self.network.config
        meanings = np.einsum("ij,ij->i", found, vectors) - 1
        structures = (
            unit_rows(rows[:, config.bag_size : -1]) for rows in (found, self.encode(meant))
        )
        roles = np.einsum("ij,ij->i", *structures) - 1
        negated = np.abs(found[:, -1] - vectors[:, -1]) / max(1e-9, 2 * config.negation_share**0.5)
        holds = (-meanings <= _MOST_DISTANCE * leeway) & (negated <= _MOST_NEGATED)
        rows = zip(sources, parsed, meanings.tolist(), roles.tolist(), holds.tolist(), strict=True)
        return [
            Verdict(tree, meaning, role, is_near and not _swaps_roles(source, tree))
            for source, tree, meaning, role, is_near in rows
        ]


def _swaps_roles(source: Tree, candidate: Tree) -> bool:
    """Whether some word did a thing in one, and had it done to it in the other."""
    before, after = (
        {
            (word.lower(), _ROLES[r])
            for word, r in zip(t.words, t.relations, strict=True)
            if r in _ROLES
        }
        for t in (source, candidate)
    )
    return bool({word for word, _ in before - after} & {word for word, _ in after - before})
