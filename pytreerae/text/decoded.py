"""A sentence that a model wrote."""

from __future__ import annotations

from typing import Any

from pytreerae.text.tree import Tree


class Decoded(str):
    """The sentence as cased, detokenised text, with its `tree`.

    `distance` is from the encoding of the decoded words to the vector that they were decoded from,
    over that vector's length. Below 1e-5, only rounding is left: the decoding is exact.
    """

    tree: Tree
    distance: float

    def __new__(cls, tree: Tree, distance: float) -> Decoded:
        decoded = super().__new__(cls, tree.text)
        decoded.tree, decoded.distance = tree, distance
        return decoded

    def __reduce__(self) -> tuple[Any, ...]:
        return Decoded, (self.tree, self.distance)

    @property
    def tokens(self) -> list[str]:
        return list(self.tree.words)

    @property
    def confidence(self) -> float:
        """One less the distance, and at least zero."""
        return max(0.0, 1 - self.distance)
