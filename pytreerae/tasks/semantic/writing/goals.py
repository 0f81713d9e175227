"""What a search knows of each vector that it seeks."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from pytreerae.arrays import Floats
from pytreerae.models.t5.prompts import Prompt
from pytreerae.tasks.semantic.writing.edits import words_to_edit
from pytreerae.tasks.semantic.writing.surrogate import PairCosts, Surrogate

# A sentence's rank is its fluency, in nats a token, less this times the logarithm of its gap.
_NEARNESS = 2.0
_SLACK = 0.01


class Attempt(NamedTuple):
    """A sentence that was written for a goal."""

    text: str
    fluency: float
    gap: float
    is_reached: bool
    vector: Floats

    @property
    def rank(self) -> tuple[bool, float]:
        """Lower is better."""
        if self.is_reached:
            return False, self.gap - 1e-4 * self.fluency
        return True, _NEARNESS * math.log(max(self.gap, 0) + _SLACK) - self.fluency


@dataclass
class Goal:
    """A vector that is sought, and what has been written for it."""

    row: int  # in the gauge
    prompt: Prompt
    estimate: Floats | None  # the dense reader's; None if the pieces are sure
    attempts: dict[str, Attempt] = field(default_factory=dict)
    draft: Attempt | None = None  # the nearest edit that fell short
    surrogate: Surrogate = field(default_factory=Surrogate)
    pairs: PairCosts = field(default_factory=dict)  # what a survey found
    tried_edits: set[str] = field(default_factory=set)
    dead_ends: set[str] = field(default_factory=set)  # from which no edit came nearer

    @property
    def has_sure_pieces(self) -> bool:
        """Whether its pieces were read exactly, so that only their order is sought."""
        return self.estimate is None

    @property
    def is_reached(self) -> bool:
        """Whether some attempt has its very vector."""
        return any(attempt.is_reached for attempt in self.attempts.values())

    def nearest(self, count: int) -> list[Attempt]:
        """Of the attempts and the draft, however they read."""
        known = [*self.attempts.values(), *filter(None, [self.draft])]
        return sorted(known, key=lambda attempt: attempt.gap)[:count]

    def best_first(self) -> list[Attempt]:
        """All the attempts."""
        return sorted(self.attempts.values(), key=lambda attempt: attempt.rank)

    def take_untried(self, texts: Iterable[str], count: int) -> list[str]:
        """The first of these that have not been measured, which count as tried from now on."""
        taken = []
        for text in texts:
            if text not in self.tried_edits and text not in self.attempts:
                self.tried_edits.add(text)
                taken.append(text)
                if len(taken) == count:
                    break
        return taken

    def learn(self, base: Attempt, others: Iterable[Attempt]) -> None:
        """Shows the surrogate how some sentences compare with one."""
        words = words_to_edit(base.text)
        for other in others:
            self.surrogate.observe(words, words_to_edit(other.text), other.gap - base.gap)
