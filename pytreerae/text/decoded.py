"""A sentence that a model wrote."""

from __future__ import annotations

from typing import Any

from pytreerae.text.tree import Tree
from pytreerae.text.vocabulary import UNKNOWN


class Decoded(str):
    """The sentence as cased, detokenised text, with its `tree`.

    `distance` is from the encoding of the decoded words to the vector that they were decoded from,
    over that vector's length. Below 1e-5, only rounding is left: the decoding is exact.
    A response's is one less the geometric mean of its words' probabilities after the prompt.

    A semantic model gives the distance between the meanings, and says in `method` how it came by
    the text: "exact"; "cut", the start of a line that was too long for the vector; "fluent",
    written from the meaning; "member", a topic's nearest sentence; or "none".
    Other models leave that empty.
    """

    tree: Tree
    distance: float
    method: str = ""

    def __new__(cls, tree: Tree, distance: float, method: str = "") -> Decoded:
        decoded = super().__new__(cls, tree.text)
        decoded.tree, decoded.distance, decoded.method = tree, distance, method
        return decoded

    def __reduce__(self) -> tuple[Any, ...]:
        return Decoded, (self.tree, self.distance, self.method)

    @property
    def tokens(self) -> list[str]:
        return list(self.tree.words)

    @property
    def exact(self) -> bool:
        """Whether this is the very sentence that was encoded."""
        return self.method == "exact" if self.method else self.confidence > 1 - 1e-5

    @property
    def confidence(self) -> float:
        """One less the distance, and at least zero, times the share of words that are not <unk>."""
        words = self.tree.words
        return max(0.0, 1 - self.distance) * (1 - words.count(UNKNOWN) / max(1, len(words)))


def no_sentence() -> Decoded:
    """The blank that stands where a model has no answer."""
    return Decoded(Tree(), 1.0, "none")
