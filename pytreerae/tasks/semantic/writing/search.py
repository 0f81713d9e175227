"""Seeking the one sentence that made a vector: write, encode again, edit, correct, and again.

What a reader gets wrong about a near sentence, it mostly gets wrong about the wanted one too. So

    corrected estimate = estimate(goal) + mean over near sentences of (truth - estimate(sentence))

Edits that fall short of the vector are broken text. They are never given out, but they show the
next round which pieces there are, and in what order.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pytreerae.arrays import Floats
from pytreerae.models.distilled.pieces import Pieces
from pytreerae.models.reading.dense import DenseReader
from pytreerae.models.t5.prompts import Prompt
from pytreerae.models.t5.rules import Rules
from pytreerae.tasks.semantic.writing.edits import neighbours
from pytreerae.tasks.semantic.writing.gauges import Gauge
from pytreerae.tasks.semantic.writing.readers import Readers

if TYPE_CHECKING:
    from pytreerae.models.t5.decoder import PromptedDecoder

_WIDTH = 6  # of the beam
_VARIANTS = 2  # of a prompt, in each round
_FAINT = 0.3  # the second leaves out pieces of a lower chance
# To charge much for a missing piece makes sentences long, and their ends broken.
_SURE_RULES = Rules(stray=6.0, excess=6.0, missing=4.0, punctuation=1.5)
_GUESSED_RULES = (Rules(stray=0.5, excess=4.0), Rules(stray=3.0, excess=6.0, missing=1.0))
_CORRECTING_SENTENCES = 2
# A sentence's rank is its fluency, in nats a token, less this times the logarithm of its gap.
_NEARNESS = 3.0
_SLACK = 0.01
_EDITS_A_ROUND = 4
_MOST_NEIGHBOURS = 100
_MOST_SURE_NEIGHBOURS = 250  # the student is cheap to run
_MOST_WORDS = 24
_EDITABLE_GAP = 0.35  # from farther off, edits seldom arrive
_LEAST_GAIN = 0.02  # the share of its gap that an edit must close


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
    edited: set[str] = field(default_factory=set)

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
            if number:
                near = [goal.nearest(_CORRECTING_SENTENCES) for goal in goals]
                for goal, prompt in zip(goals, self._corrected(goals, near), strict=True):
                    goal.prompt = prompt
            for variant in range(_VARIANTS):
                self._write(goals, variant, width=max(n, _WIDTH), seed=number)
                goals = [goal for goal in goals if not goal.is_reached]
            goals = [goal for goal in goals if goal.attempts]
            if rounds > 1:
                self._edit(goals)
                goals = [goal for goal in goals if not goal.is_reached]

    def _varied(self, goal: Goal, variant: int, seed: int) -> tuple[Prompt, Rules]:
        """One beam holds few sentences that really differ, so a goal is put in several ways."""
        prompt = goal.prompt
        amounts = dict(zip(prompt.pieces, prompt.amounts, strict=True))
        rules = _SURE_RULES if goal.estimate is None else _GUESSED_RULES[variant]
        if variant and goal.estimate is not None:
            amounts = {piece: chance**2 for piece, chance in amounts.items() if chance >= _FAINT}

        # The decoder leans to the order in which it is told pieces of equal amount.
        order = list(amounts)
        if variant:
            order = np.random.default_rng(seed).permutation(order).tolist()
        elif goal.attempts:
            ids = self.pieces.of_texts([goal.nearest(1)[0].text]).ids.tolist()
            order = [self.pieces.texts[piece] for piece in ids] + order
        pieces = [piece for piece in dict.fromkeys(order) if piece in amounts]
        return prompt._replace(pieces=pieces, amounts=[amounts[piece] for piece in pieces]), rules

    def _write(self, goals: list[Goal], variant: int, *, width: int, seed: int) -> None:
        varied = [self._varied(goal, variant, seed) for goal in goals]
        prompts = [prompt for prompt, _ in varied]
        lists = self.decoder.write(prompts, width, [rules for _, rules in varied])
        owners = []
        texts = []
        fluencies = []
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

    def _edit(self, goals: list[Goal]) -> None:
        """Climbs from each goal's nearest sentence that has not been edited yet."""
        climbs = []
        for goal in goals:
            fresh = (a for a in goal.nearest(len(goal.attempts) + 1) if a.text not in goal.edited)
            start = next(fresh, None)
            if start and start.gap <= _EDITABLE_GAP and len(start.text.split()) <= _MOST_WORDS:
                climbs.append((goal, start))
        for _ in range(_EDITS_A_ROUND):
            prompts = self._corrected([goal for goal, _ in climbs], [[at] for _, at in climbs])
            going_on = []
            for (goal, current), prompt in zip(climbs, prompts, strict=True):
                best = self._best_neighbour(goal, current, prompt)
                if best.is_reached:
                    goal.attempts[best.text] = best
                elif best.gap < (1 - _LEAST_GAIN) * current.gap:
                    going_on.append((goal, best))
                    if goal.draft is None or best.gap < goal.draft.gap:
                        goal.draft = best
            climbs = going_on

    def _best_neighbour(self, goal: Goal, current: Attempt, prompt: Prompt) -> Attempt:
        goal.edited.add(current.text)
        are_sure = goal.estimate is None
        most = _MOST_SURE_NEIGHBOURS if are_sure else _MOST_NEIGHBOURS
        texts = neighbours(current.text, prompt.pieces, are_sure=are_sure, most=most)
        texts = [text for text in texts if text not in goal.edited]
        attempts = self._measured([goal] * len(texts), texts)
        return min(attempts, key=lambda a: (not a.is_reached, a.gap), default=current)
