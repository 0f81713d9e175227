"""The last stage for a semantic model: a candidate is parsed and encoded again, and must still have
its source's meaning, negation and roles."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Floats, unit_rows
from pytreerae.models.meanings import AnyMeaning
from pytreerae.text.corpus import columns_of
from pytreerae.text.roles import ROLE_OF_RELATION
from pytreerae.text.tree import Tree

Parse = Callable[[list[str]], Sequence[Tree]]
_MOST_DISTANCE = 0.25  # one less the cosine
_MOST_NEGATED = 0.4  # the share of words that may enter or leave a negated clause


class Verdict(NamedTuple):
    """What the check found of one candidate."""

    tree: Tree  # as it was read back
    meaning: float  # its cosine with the source, less one
    roles: float  # the same of its structure, with that of the tree which the edits meant
    holds: bool


class Checker(NamedTuple):
    """An encoder and a parser, which read candidates as a user's model would."""

    network: AnyMeaning
    parse: Parse | None  # with none, a candidate is taken to have the tree that was meant

    def encode(self, trees: Sequence[Tree]) -> Floats:
        """Each row is a bag of words, then the structure, then one number for negation."""
        return self.network.encode(columns_of(trees))

    def verdicts(
        self, sources: list[Tree], vectors: Floats, meant: list[Tree], leeway: float
    ) -> list[Verdict]:
        """Check one candidate for each source.

        Args:
            sources: The sentences that were paraphrased.
            vectors: Theirs, from `encode`.
            meant: The candidates, with the trees that their edits made.
            leeway: A factor for the greatest distance in meaning.

        Returns:
            A verdict for each candidate.
        """
        config = self.network.config
        parsed = self.parse([tree.text for tree in meant]) if self.parse else meant
        found = self.encode(parsed)
        meanings = np.einsum("ij,ij->i", found, vectors) - 1

        found_structures = unit_rows(found[:, config.bag_size : -1])
        meant_structures = unit_rows(self.encode(meant)[:, config.bag_size : -1])
        roles = np.einsum("ij,ij->i", found_structures, meant_structures) - 1

        negation_range = max(1e-9, 2 * config.negation_share**0.5)
        negated = np.abs(found[:, -1] - vectors[:, -1]) / negation_range
        is_near = (-meanings <= _MOST_DISTANCE * leeway) & (negated <= _MOST_NEGATED)
        return [
            Verdict(
                tree=tree,
                meaning=float(meanings[row]),
                roles=float(roles[row]),
                holds=bool(is_near[row]) and not swaps_roles(sources[row], tree),
            )
            for row, tree in enumerate(parsed)
        ]


def swaps_roles(source: Tree, candidate: Tree) -> bool:
    """Whether some word did a thing in one, and had it done to it in the other.

    One such word is enough here, where a doubtful candidate costs nothing to drop.
    """
    before = _arguments(source)
    after = _arguments(candidate)
    lost_a_role = {word for word, _ in before - after}
    gained_a_role = {word for word, _ in after - before}
    return not lost_a_role.isdisjoint(gained_a_role)


def _arguments(tree: Tree) -> set[tuple[str, str]]:
    """Each agent and patient, with its role."""
    return {
        (word.lower(), ROLE_OF_RELATION[relation])
        for word, relation in zip(tree.words, tree.relations, strict=True)
        if relation in ROLE_OF_RELATION
    }
