"""How long a job of several stages will still take."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import NamedTuple

_TRUST_SECONDS = 20.0  # the work after which this machine's pace outweighs the expected one


class _Report(NamedTuple):
    stage: str
    share: float
    time: float


class TimeLeft:
    """`costs` has each stage's expected seconds, in order. The pace so far corrects them."""

    def __init__(self, costs: Mapping[str, float]) -> None:
        self._costs = dict(costs)
        self._last: _Report | None = None
        self._expected = self._spent = _TRUST_SECONDS

    def at(self, stage: str, share: float = 0.0) -> str:
        """In words, once this share of the stage is done.

        Only the time between two reports of one stage sets the pace, since a resumed job leaps.
        """
        cost = self._costs[stage]
        now = time.monotonic()
        last = self._last
        if last and last.stage == stage and last.share > 0:
            self._expected += cost * (share - last.share)
            self._spent += now - last.time
        self._last = _Report(stage, share, now)
        later = list(self._costs.values())[list(self._costs).index(stage) :]
        minutes = round((sum(later) - cost * share) * self._spent / self._expected / 60)
        return f"about {minutes} min left" if minutes else "under a minute left"
