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
# From a sentence's words, and the start, end and new words of some rewordings, to their gains.
Critic = Callable[[list[str], Sequence[tuple[int, int, Sequence[str]]]], Sequence[float]]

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
}
_MOST_BOLDNESS = 10


@dataclass
class Request:
    count: int = 1
    like: Tree | None = None
    max_words: int | None = None
    keep: Iterable[str] = ()
    weights: Mapping[str, float] = field(default_factory=dict)
    proposers: Sequence[Proposer] = ()
    fillers: Sequence[Filler] = ()
    rankers: Sequence[Ranker] = ()
    boldness: float = 1.0
    critic: Critic | None = None

    def __post_init__(self) -> None:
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
        self.leeway = (1 + self.boldness) / 2  # which scales every bound on a cost
        self.most_words = self.max_words or MOST_WORDS
        phrases = [self.keep] if isinstance(self.keep, str) else self.keep
        self.kept = frozenset(word for phrase in phrases for word in phrase.lower().split())
        parts = (self.proposers, self.fillers, self.rankers, self.critic, self.boldness != 1)
        self.shapes_search = bool(self.like or self.kept or self.weights or any(parts))
        self.weights = WEIGHTS | dict(self.weights)


class Paraphrase(Decoded):
    """A new sentence. `score` is the weighted sum of `scores`, and `edits` names what was done.

    `distance` is one less the cosine of its meaning to the source's. A copy has no edits.
    """

    score: float
    scores: dict[str, float]
    edits: tuple[str, ...]

    def __new__(
        cls, tree: Tree, score: float, scores: dict[str, float], edits: tuple[str, ...]
    ) -> Paraphrase:
        made = str.__new__(cls, tree.text)
        made.tree, made.distance = tree, max(0.0, -scores.get("meaning", 0.0))
        made.score, made.scores, made.edits = score, scores, edits
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return Paraphrase, (self.tree, self.score, self.scores, self.edits)
