"""What a user asks of the search, and what comes back."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pytreerae.errors import UsageError, check_choice
from pytreerae.text.decoded import Decoded
from pytreerae.text.tree import MOST_WORDS, Tree

Proposer = Callable[[Tree], Iterable[Tree]]
Filler = Callable[[Tree, int], Iterable[str]]
Ranker = Callable[[Tree, list[Tree]], Sequence[float]]

# Set on dev sets. `trust` is the unit.
WEIGHTS = {
    "trust": 1.0,
    "critic": 1.0,
    "meaning": 3.0,
    "roles": 3.0,
    "fluency": 0.55,
    "rescorer": 0.15,
    "difference": 9.0,
    "rewording": 1.0,
    "likeness": 6.0,
    "rankers": 1.0,
    "soundness": 14.0,
}
_MOST_BOLDNESS = 10


@dataclass
class Request:
    """What a user asks of the search.

    Attributes:
        count: The most paraphrases of a line.
        like: A tree whose order of constituents they should come nearer to.
        max_words: The most words in one.
        keep: Words or phrases that must not change.
        weights: Of the scores, by name. Those not given are filled in from `WEIGHTS`.
        proposers: The user's own sources of candidate trees.
        fillers: The user's own sources of words for a node.
        rankers: The user's own scores of candidates.
        boldness: From 0, for the safest edits alone, to 10.
        leeway: The factor by which `boldness` scales every bound on a cost.
        most_words: `max_words`, or the limit of any tree.
        kept: The words of `keep`, in lower case.
        shapes_search: Whether anything was asked that only the search can honour.

    Raises:
        UsageError: If a weight is unknown, or a value is out of range.
    """

    count: int = 1
    like: Tree | None = None
    max_words: int | None = None
    keep: Iterable[str] = ()
    weights: Mapping[str, float] = field(default_factory=dict)
    proposers: Sequence[Proposer] = ()
    fillers: Sequence[Filler] = ()
    rankers: Sequence[Ranker] = ()
    boldness: float = 1.0

    def __post_init__(self) -> None:
        self._check()
        self.leeway = (1 + self.boldness) / 2
        self.most_words = self.max_words or MOST_WORDS
        phrases = [self.keep] if isinstance(self.keep, str) else self.keep
        self.kept = frozenset(word for phrase in phrases for word in phrase.lower().split())
        has_users_parts = bool(self.proposers or self.fillers or self.rankers)
        has_settings = bool(self.like or self.kept or self.weights) or self.boldness != 1
        self.shapes_search = has_users_parts or has_settings
        self.weights = WEIGHTS | dict(self.weights)

    def total(self, scores: Mapping[str, float]) -> float:
        """The weighted sum of a candidate's scores."""
        return sum(self.weights[name] * score for name, score in scores.items())

    def _check(self) -> None:
        for name, weight in self.weights.items():
            check_choice("weight", name, WEIGHTS)
            if not isinstance(weight, (int, float)) or not math.isfinite(weight):
                raise UsageError(f"the weight {name} must be a number, not {weight!r}")
        if self.like is not None and not (isinstance(self.like, Tree) and self.like):
            raise UsageError("the example to be like must be one tree, and not an empty one")
        if self.max_words is not None and self.max_words < 1:
            raise UsageError(f"max_words must be at least 1, not {self.max_words}")
        if not isinstance(self.boldness, (int, float)) or not 0 <= self.boldness <= _MOST_BOLDNESS:
            raise UsageError(f"boldness must be from 0 to {_MOST_BOLDNESS}, not {self.boldness!r}")


class Paraphrase(Decoded):
    """A new sentence, as a string that also tells how it was made.

    Attributes:
        tree: Its parse.
        score: The weighted sum of `scores`.
        scores: Each part of that, by the name of its weight.
        edits: The names of the changes that were made. A copy has none.
        distance: One less the cosine of its meaning to the source's.
    """

    score: float
    scores: dict[str, float]
    edits: tuple[str, ...]

    def __new__(
        cls, tree: Tree, score: float, scores: dict[str, float], edits: tuple[str, ...]
    ) -> Paraphrase:
        paraphrase = str.__new__(cls, tree.text)
        paraphrase.tree = tree
        paraphrase.distance = max(0.0, -scores.get("meaning", 0.0))
        paraphrase.score = score
        paraphrase.scores = scores
        paraphrase.edits = edits
        return paraphrase

    @property
    def confidence(self) -> float:
        """The chance that it is natural and true, if pretrained models judged it.

        Otherwise it is one less the distance, and tells little.
        """
        if "soundness" in self.scores:
            return math.exp(self.scores["soundness"])
        return super().confidence

    def __reduce__(self) -> tuple[Any, ...]:
        return Paraphrase, (self.tree, self.score, self.scores, self.edits)
