"""T5's decoder, as the beam search drives it."""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Longs, Mask
from pytreerae.models.t5.architecture import END, START
from pytreerae.models.t5.network import Memory, Network
from pytreerae.models.t5.rules import Progress, Referee
from pytreerae.nn.beam import Hypotheses
from pytreerae.nn.tape import Tape

_STRIPES = 32  # that a row of logits is cut into, to find its largest


class Steps:
    """Offers the likeliest next tokens of each hypothesis, scored by log-probability.

    Args:
        network: The model.
        tape: One that does not train.
        memory: A source for each problem.
        limits: The most tokens for each problem, of which the last is the end.
        choices: How many tokens to offer for each hypothesis.
        also: A row for each problem, of tokens to offer however unlikely they are.
        usual_share: Of the limits, that hypotheses use. Memory for more is taken when needed.
    """

    def __init__(
        self,
        network: Network,
        tape: Tape,
        memory: Memory,
        *,
        limits: Array,
        choices: int,
        also: Array | None = None,
        usual_share: float = 1.0,
    ) -> None:
        self._network = network
        self._tape = tape
        self._memory = memory
        self._limits = limits
        self._choices = choices
        self._also = also
        usual_steps = int(usual_share * choices * limits.sum())
        self._caches = network.new_caches(tape, len(limits), usual_steps)

    def start(self) -> Array:
        """The score of each problem's empty hypothesis."""
        return np.zeros(len(self._limits))

    def step(self, beam: Hypotheses) -> tuple[Longs, Array, Array, Mask]:
        """Each continuation's row in the beam, its token, its score, and whether it is the end."""
        count, length = beam.symbols.shape
        last = beam.symbols[:, -1] if length else np.full(count, START)
        starts = np.searchsorted(beam.problems, np.arange(len(self._limits) + 1)).astype(np.int32)
        logits = self._network.step(self._tape, self._memory, last, starts, self._caches)
        _core.log_softmax(logits.rows, np.full(count, logits.width, np.int32))
        log_probabilities = logits.unpadded

        tokens = largest_columns(log_probabilities, self._choices)
        if self._also is not None:
            tokens = np.sort(np.hstack([tokens, self._also[beam.problems]]), axis=1)
        is_offered = np.diff(tokens, axis=1, prepend=-1) != 0
        must_end = self._limits[beam.problems] <= length + 1
        tokens[must_end, 0] = END
        is_offered[must_end, 1:] = False
        rows = np.nonzero(is_offered)[0]
        tokens = tokens[is_offered]
        return rows, tokens, beam.scores[rows] + log_probabilities[rows, tokens], tokens == END

    def reorder(self, rows: Longs) -> None:
        """The next beam goes on from these rows of the last."""
        for cache in self._caches:
            cache.reorder(rows)


class _Path(NamedTuple):
    progress: Progress
    log_probability: float


class RuledSteps:
    """Offers the same, less what rules charge. The rules see only what could enter the beam.

    Of hypotheses that differ only in case or in their tokens, it offers the likeliest.

    Args:
        steps: The search without rules.
        referees: One for each problem.
        spellings: Of each token. One that has none is never written.
        width: That of the beam.

    Attributes:
        log_probabilities: Of each finished hypothesis that was offered, by problem and tokens.
    """

    def __init__(
        self, steps: Steps, referees: Sequence[Referee], spellings: Sequence[str], width: int
    ) -> None:
        self._steps = steps
        self._referees = referees
        self._most_rewards = np.array([referee.most_reward for referee in referees])
        self._spellings = spellings
        self._width = width
        self._paths: dict[tuple[int, ...], _Path] = {
            (problem,): _Path(referee.start, 0.0) for problem, referee in enumerate(referees)
        }
        self._offered: set[tuple[int, Progress]] = set()  # in this step
        self.log_probabilities: dict[tuple[int, ...], float] = {}

    def start(self) -> Array:
        """The score of each problem's empty hypothesis."""
        return self._steps.start()

    def step(self, beam: Hypotheses) -> tuple[Longs, Array, Array, Mask]:
        """Each continuation's row in the beam, its token, its score, and whether it is the end."""
        keys = list(map(tuple, np.column_stack([beam.problems, beam.symbols]).tolist()))
        paths = [self._paths[key] for key in keys]
        unruled = beam._replace(scores=np.array([path.log_probability for path in paths]))
        rows, tokens, log_probabilities, _ = self._steps.step(unruled)

        # No continuation scores above its bound.
        problems = beam.problems[rows]
        bounds = log_probabilities - np.array([path.progress.cost for path in paths])[rows]
        bounds += self._most_rewards[problems]
        order = np.lexsort((-bounds, problems))
        self._paths = {}
        self._offered.clear()
        scores = np.full(len(rows), -np.inf)
        for offers in np.split(order, np.flatnonzero(np.diff(problems[order])) + 1):
            leaders = [-math.inf] * self._width  # a heap of the best scores so far
            for offer in offers.tolist():
                if bounds[offer] <= leaders[0]:
                    break
                row = rows[offer]
                path = _Path(paths[row].progress, float(log_probabilities[offer]))
                score = self._score((*keys[row], int(tokens[offer])), path)
                scores[offer] = score
                heapq.heappushpop(leaders, score)
        kept = np.isfinite(scores)
        return rows[kept], tokens[kept], scores[kept], tokens[kept] == END

    def reorder(self, rows: Longs) -> None:
        """The next beam goes on from these rows of the last."""
        self._steps.reorder(rows)

    def _score(self, key: tuple[int, ...], path: _Path) -> float:
        """Of a problem's number and some tokens. The rules have yet to see the last."""
        referee = self._referees[key[0]]
        token = key[-1]
        if token == END:
            self.log_probabilities[key] = path.log_probability
            return path.log_probability - referee.finish(path.progress)
        if token >= len(self._spellings) or not self._spellings[token]:
            return -math.inf
        progress, cost = referee.advance(path.progress, self._spellings[token])
        if (key[0], progress) in self._offered:
            return -math.inf
        self._offered.add((key[0], progress))
        self._paths[key] = _Path(progress, path.log_probability)
        return path.log_probability - cost


def largest_columns(scores: Floats, count: int) -> Longs:
    """The columns of the `count` largest numbers of each row, in no order; all, if it has fewer.

    A partition of whole rows is slow. So each is cut into stripes that are laid on each other, and
    only the places whose maxima are among the largest are searched.
    """
    rows, width = scores.shape
    places = width // _STRIPES
    if places <= count:
        return np.argsort(-scores, axis=1)[:, :count]
    covered = places * _STRIPES
    maxima = scores[:, :covered].reshape(rows, _STRIPES, places).max(axis=1)
    best_places = np.argpartition(maxima, -count, axis=1)[:, -count:]
    striped = (best_places[:, :, None] + places * np.arange(_STRIPES)).reshape(rows, -1)
    columns = np.hstack([striped, np.tile(np.arange(covered, width), (rows, 1))])
    best = np.argpartition(np.take_along_axis(scores, columns, axis=1), -count, axis=1)
    return np.take_along_axis(columns, best[:, -count:], axis=1)
