"""Seeking the one sentence that made a vector: write, encode again, correct, and then edit.

What a reader gets wrong about a near sentence, it mostly gets wrong about the wanted one too. So

    corrected estimate = estimate(goal) + mean over near sentences of (truth - estimate(sentence))
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Floats
from pytreerae.models.distilled.pieces import Pieces
from pytreerae.models.reading.dense import DenseReader
from pytreerae.models.t5.decoder import PromptedDecoder
from pytreerae.models.t5.prompts import Prompt
from pytreerae.tasks.semantic.writing.edits import neighbours
from pytreerae.tasks.semantic.writing.gauges import Gauge
from pytreerae.tasks.semantic.writing.readers import Readers

_WIDTH = 8  # of the beam
_WIDEST = 32
_CORRECTING_SENTENCES = 3
# A sentence's rank is its fluency, in nats a token, less this times the logarithm of its gap.
_NEARNESS = 3.0
_SLACK = 0.01
_EDITS_A_ROUND = 2
_MOST_NEIGHBOURS = 120
_MOST_EDITED_WORDS = 16
_EDITABLE_GAP = 0.15  # from farther off, edits seldom arrive
_LEAST_GAIN = 0.05  # the share of its gap that an edit must close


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

    @property
    def is_reached(self) -> bool:
        """Whether some attempt has its very vector."""
        return any(attempt.is_reached for attempt in self.attempts.values())

    def best_first(self) -> list[Attempt]:
        """All the attempts."""
        return sorted(self.attempts.values(), key=lambda attempt: attempt.rank)


@dataclass(frozen=True, kw_only=True)
class Search:
    """What one goal gets does not depend on the others."""

    decoder: PromptedDecoder
    readers: Readers
    pieces: Pieces
    gauge: Gauge
    reader: DenseReader  # of the vectors that the gauge gives

    def run(self, goals: list[Goal], rounds: int, n: int) -> None:
        """Fills in the goals' attempts. A goal leaves as soon as it is reached."""
        for number in range(rounds):
            guessed = [goal for goal in goals if goal.estimate is not None]
            if number:
                near = [goal.best_first()[:_CORRECTING_SENTENCES] for goal in guessed]
                for goal, prompt in zip(guessed, self._corrected(guessed, near), strict=True):
                    goal.prompt = prompt
            self._write(guessed, max(n, _WIDTH))

            # Where the pieces are sure, only their order is sought, so the beam grows instead.
            sure = [goal for goal in goals if goal.estimate is None]
            if _WIDTH << number <= _WIDEST:
                self._write(sure, max(n, _WIDTH << number))
            goals = [goal for goal in goals if goal.attempts and not goal.is_reached]
        self._edit(goals, steps=_EDITS_A_ROUND * (rounds - 1))

    def _write(self, goals: list[Goal], width: int) -> None:
        owners = []
        texts = []
        fluencies = []
        lists = self.decoder.write([goal.prompt for goal in goals], width)
        for goal, candidates in zip(goals, lists, strict=True):
            for candidate in candidates:
                if candidate.text not in goal.attempts:
                    owners.append(goal)
                    texts.append(candidate.text)
                    fluencies.append(candidate.log_probability / candidate.tokens)
        measured = self._measured(owners, texts)
        for goal, attempt, fluency in zip(owners, measured, fluencies, strict=True):
            goal.attempts[attempt.text] = attempt._replace(fluency=fluency)

    def _measured(self, owners: list[Goal], texts: list[str]) -> list[Attempt]:
        if not texts:
            return []
        gaps, is_reached, vectors = self.gauge.measure(np.array([g.row for g in owners]), texts)
        return [
            Attempt(text, 0.0, float(gaps[place]), bool(is_reached[place]), vectors[place])
            for place, text in enumerate(texts)
        ]

    def _corrected(self, goals: list[Goal], near: list[list[Attempt]]) -> list[Prompt]:
        """Each goal's prompt, read again in the light of some attempts that are near it."""
        estimates = {}
        for place, (goal, attempts) in enumerate(zip(goals, near, strict=True)):
            if goal.estimate is not None:
                truths = self.reader.truths(self.pieces.of_texts([a.text for a in attempts]))
                errors = truths - self.reader.estimates(np.stack([a.vector for a in attempts]))
                estimates[place] = goal.estimate + errors.mean(axis=0)
        prompts = [goal.prompt for goal in goals]
        if estimates:
            readings = self.reader.read(np.stack(list(estimates.values())))
            for place, reading in zip(estimates, readings, strict=True):
                old = prompts[place]
                prompts[place] = self.readers.rough_prompt(old.vector, reading, negated=old.negated)
        return prompts

    def _edit(self, goals: list[Goal], steps: int) -> None:
        """Climbs from each goal's nearest attempt. What falls short is broken text, so a goal only
        gains an attempt that reaches it."""
        starts = [min(goal.attempts.values(), key=lambda attempt: attempt.gap) for goal in goals]
        climbs = [
            (goal, start)
            for goal, start in zip(goals, starts, strict=True)
            if start.gap <= _EDITABLE_GAP and len(start.text.split()) <= _MOST_EDITED_WORDS
        ]
        for _ in range(steps):
            prompts = self._corrected([goal for goal, _ in climbs], [[at] for _, at in climbs])
            going_on = []
            for (goal, current), prompt in zip(climbs, prompts, strict=True):
                are_sure = goal.estimate is None
                texts = neighbours(
                    current.text, prompt.pieces, are_sure=are_sure, most=_MOST_NEIGHBOURS
                )
                attempts = self._measured([goal] * len(texts), texts)
                best = min(attempts, key=lambda a: (not a.is_reached, a.gap), default=current)
                if best.is_reached:
                    goal.attempts[best.text] = best
                elif best.gap < (1 - _LEAST_GAIN) * current.gap:
                    going_on.append((goal, best))
            climbs = going_on
