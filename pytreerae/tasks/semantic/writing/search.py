"""Seeking the one sentence that made a vector: write, encode again, edit, correct, and again.

What a reader gets wrong about a near sentence, it mostly gets wrong about the wanted one too. So

    corrected estimate = estimate(goal) + mean over near sentences of (truth - estimate(sentence))

Edits that fall short of the vector are broken text. They are never given out, but the nearest is a
draft, which shows the decoder which pieces there are, and in what order.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pytreerae.models.distilled.pieces import Pieces
from pytreerae.models.reading.dense import DenseReader
from pytreerae.models.t5.prompts import Prompt
from pytreerae.tasks.semantic.writing.edits import neighbours, shuffles, written_like
from pytreerae.tasks.semantic.writing.gauges import Gauge, MeaningGauge
from pytreerae.tasks.semantic.writing.goals import Attempt, Goal
from pytreerae.tasks.semantic.writing.numbers import (
    has_split_number,
    may_invent_number,
    without_numbers,
)
from pytreerae.tasks.semantic.writing.prompting import Request, ordered, shuffled
from pytreerae.tasks.semantic.writing.readers import Readers
from pytreerae.tasks.semantic.writing.surrogate import Surrogate, pair_costs

if TYPE_CHECKING:
    from pytreerae.models.t5.decoder import PromptedDecoder

_WIDTH = 6  # of the beam
_CORRECTING_SENTENCES = 2
_SHUFFLES_A_WORD = 32
_LEAST_SHUFFLED_WORDS = 6
_EDITS_A_ROUND = 5
_PATIENCE = 1
_NEIGHBOURS = 40  # to try in a step
_SHORT_NEIGHBOURS = 64
_SURE_NEIGHBOURS = 100  # the student is cheap to run
_SHORT_TEXT = 10  # words
_MOST_WORDS = 24
_EDITABLE_GAP = 0.35  # from farther off, edits of guessed pieces seldom arrive
_MAGNIFIED_GAP = 0.35  # a smaller difference is read as if it were this large
_MOST_MAGNIFIED = 4.0
_LEAST_GAIN = 0.02  # the share of its gap that an edit must close


class _Climb(NamedTuple):
    goal: Goal
    at: Attempt
    patience: int  # how many more steps may fail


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
        width = max(n, _WIDTH)
        goals = self._write(goals, [self._ordered(goal) for goal in goals], width)
        for goal in goals:
            self._survey(goal)
        goals = self._write(goals, [shuffled(goal, 0) for goal in goals], width)
        goals = [goal for goal in goals if goal.attempts]

        for number in range(1, rounds):
            self._edit(goals)
            goals = [goal for goal in goals if not goal.is_reached]
            self._correct(goals)
            goals = self._write(goals, [self._ordered(goal) for goal in goals], width)
            goals = self._write(goals, [shuffled(goal, number) for goal in goals], width)
        self._leave_out_unsettled_numbers(goals, width)

    def _leave_out_unsettled_numbers(self, goals: list[Goal], width: int) -> None:
        """Short of its vector, a sentence had better lack a number than have a wrong one."""
        doubtful = []
        for goal in goals:
            for text in list(goal.attempts):
                if may_invent_number(text, goal.prompt, self.pieces):
                    del goal.attempts[text]
            if not goal.attempts or has_split_number(goal.prompt):
                goal.prompt = without_numbers(goal.prompt)
                doubtful.append(goal)
        self._write(doubtful, [self._ordered(goal) for goal in doubtful], width)

    def _ordered(self, goal: Goal) -> Request:
        return ordered(goal, self.pieces)

    def _survey(self, goal: Goal) -> None:
        """Where only their order is unknown, learns from shuffles which words are neighbours."""
        can_survey = goal.has_sure_pieces and goal.attempts
        if not (can_survey and isinstance(self.gauge, MeaningGauge)):
            return
        (base,) = goal.nearest(1)
        count = len(base.text.split())
        if not _LEAST_SHUFFLED_WORDS <= count <= _MOST_WORDS:
            return
        orders = shuffles(base.text, goal.prompt.pieces, _SHUFFLES_A_WORD * count)
        leanings = self.gauge.focus(goal.row, [written_like(base.text, words) for words in orders])
        goal.pairs = pair_costs(orders, -leanings)
        goal.surrogate = Surrogate(goal.pairs)
        for attempt in self._measured([goal] * len(goal.attempts), list(goal.attempts)):
            goal.attempts[attempt.text] = goal.attempts[attempt.text]._replace(gap=attempt.gap)

    def _correct(self, goals: list[Goal]) -> None:
        near = [goal.nearest(_CORRECTING_SENTENCES) for goal in goals]
        for goal, prompt in zip(goals, self._corrected(goals, near), strict=True):
            goal.prompt = prompt

    def _write(self, goals: list[Goal], requests: list[Request], width: int) -> list[Goal]:
        """Gives the goals that are still not reached."""
        prompts = [request.prompt for request in requests]
        lists = self.decoder.write(prompts, width, [request.rules for request in requests])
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
            goal.learn(goal.nearest(1)[0], [attempt])
        return [goal for goal in goals if not goal.is_reached]

    def _measured(self, owners: list[Goal], texts: list[str]) -> list[Attempt]:
        if not texts:
            return []
        gaps, is_reached, vectors = self.gauge.measure(np.array([g.row for g in owners]), texts)
        return [
            Attempt(text, 0.0, float(gaps[place]), bool(is_reached[place]), vectors[place])
            for place, text in enumerate(texts)
        ]

    def _corrected(
        self, goals: list[Goal], near: list[list[Attempt]], *, magnifies: bool = False
    ) -> list[Prompt]:
        """Each goal's prompt, read again in the light of some attempts that are near it.

        Magnifying the difference brings out a faint piece that they lack, and some false ones.
        """
        estimates = {}
        for place, (goal, attempts) in enumerate(zip(goals, near, strict=True)):
            if goal.estimate is not None:
                truths = self.reader.truths(self.pieces.of_texts([a.text for a in attempts]))
                seen = self.reader.estimates(np.stack([a.vector for a in attempts]))
                factor = _magnification(attempts[0].gap) if magnifies else 1
                estimates[place] = (truths + factor * (goal.estimate - seen)).mean(axis=0)
        prompts = [goal.prompt for goal in goals]
        if estimates:
            readings = self.reader.read(np.stack(list(estimates.values())))
            for place, reading in zip(estimates, readings, strict=True):
                old = prompts[place]
                prompts[place] = self.readers.rough_prompt(old.vector, reading, negated=old.negated)
        return prompts

    def _edit(self, goals: list[Goal]) -> None:
        """Climbs from each goal's nearest sentence, or from another where that has led nowhere."""
        climbs = []
        for goal in goals:
            known = goal.nearest(len(goal.attempts) + 1)
            start = next((attempt for attempt in known if attempt.text not in goal.dead_ends), None)
            if start is None or len(start.text.split()) > _MOST_WORDS:
                continue
            if goal.has_sure_pieces or start.gap <= _EDITABLE_GAP:
                climbs.append(_Climb(goal, start, _PATIENCE))
        for _ in range(_EDITS_A_ROUND):
            goals = [climb.goal for climb in climbs]
            prompts = self._corrected(goals, [[climb.at] for climb in climbs], magnifies=True)
            climbs = list(filter(None, map(self._step, climbs, prompts)))

    def _step(self, climb: _Climb, prompt: Prompt) -> _Climb | None:
        """Tries some edits. Gives None when the climb is over."""
        goal, current, patience = climb
        best = self._best_neighbour(goal, current, prompt)
        if best.is_reached:
            goal.attempts[best.text] = best
            return None
        if best.gap < (1 - _LEAST_GAIN) * current.gap:
            if goal.draft is None or best.gap < goal.draft.gap:
                goal.draft = best
            return _Climb(goal, best, _PATIENCE)
        if patience:
            return _Climb(goal, current, patience - 1)
        goal.dead_ends.add(current.text)
        return None

    def _best_neighbour(self, goal: Goal, current: Attempt, prompt: Prompt) -> Attempt:
        are_sure = goal.has_sure_pieces
        goal.surrogate.fit()
        texts = neighbours(current.text, prompt.pieces, are_sure=are_sure, cost=goal.surrogate.cost)
        count = _SHORT_NEIGHBOURS if len(current.text.split()) <= _SHORT_TEXT else _NEIGHBOURS
        chosen = goal.take_untried(texts, _SURE_NEIGHBOURS if are_sure else count)
        attempts = self._measured([goal] * len(chosen), chosen)
        goal.learn(current, attempts)
        return min(attempts, key=lambda a: (not a.is_reached, a.gap), default=current)


def _magnification(gap: float) -> float:
    return min(max(math.sqrt(_MAGNIFIED_GAP / max(gap, 1e-6)), 1.0), _MOST_MAGNIFIED)
