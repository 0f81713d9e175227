"""The examples that an adapter learns from, made of plain sentences and their vectors.

exact     a sentence's true pieces, now and then with a slip, and its vector with some noise
rough     the reading of its vector; or that moved towards the truth, as in a later round
centre    the reading of a mean of neighbours, for a short neighbour that says little else
between   the reading of the midpoint of two sentences, for a third that is like each in part
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, unit_rows
from pytreerae.models.t5.prompts import Kind, Prompt
from pytreerae.models.t5.spelling import CONTINUES
from pytreerae.models.t5.train import Example
from pytreerae.text.contrasts import claims_of_text

Reading = tuple[list[str], Sequence[float]]  # some pieces, and the amount of each
Reader = Callable[[Floats], list[Reading]]  # from unit vectors

_SHARES: dict[Kind, float] = {"exact": 0.33, "rough": 0.34, "centre": 0.2, "between": 0.13}
_FAINTEST = 0.12  # of amounts
_NEIGHBOURS = 20
_MOST_PIECES_BETWEEN = 15
_SHORT_PIECE = 3  # letters
# What counts against a neighbour as the sentence for a mean, beside its cosine to that.
_COST_OF_PIECE = 0.008
_COST_OF_UNREAD_WORD = 0.04
_COST_OF_UNTIDINESS = 0.2
# One sentence with a capital and a stop, and no number, bracket or quotation.
_TIDY = re.compile(r"[A-Z][^\d.?!:;()\[\]\"\u201c\u201d]+[.?!]")


class Corpus(NamedTuple):
    """Sentences to learn from, each with its unit vector and its pieces in order."""

    texts: Sequence[str]
    vectors: Floats
    pieces: Sequence[Sequence[str]]


def make_examples(corpus: Corpus, read: Reader, count: int, seed: int) -> list[Example]:
    """Makes examples of every kind of prompt.

    Args:
        corpus: At least one sentence. Its means and midpoints are better, the more it has.
        read: Finds the pieces in vectors, as it will when the adapter is used.
        count: The most examples to make. A kind starts from each sentence at most once.
        seed: Decides every choice.

    Returns:
        The examples, of one kind after another.
    """
    maker = _Maker(corpus, read, np.random.default_rng([seed, 1]))
    counts = {kind: int(share * count) for kind, share in _SHARES.items()}
    counts["exact"] += count - sum(counts.values())
    order = maker.random.permutation(len(corpus.texts))
    tidy = order[maker.is_tidy[order]]
    short = tidy[maker.lengths[tidy] <= _MOST_PIECES_BETWEEN]
    # Taking rows from opposite ends lets the two commonest kinds see different sentences.
    return [
        *maker.exact(order[: counts["exact"]]),
        *maker.rough(order[::-1][: counts["rough"]]),
        *maker.centres(tidy[: counts["centre"]]),
        *maker.between(short[len(short) // 3 :][: counts["between"]]),
    ]


class _Maker:
    def __init__(self, corpus: Corpus, read: Reader, random: np.random.Generator) -> None:
        self._corpus = corpus
        self._read = read
        self.random = random
        self.lengths = np.array([len(pieces) for pieces in corpus.pieces])
        self.is_tidy = np.array([bool(_TIDY.fullmatch(text)) for text in corpus.texts])

    def exact(self, rows: Array) -> list[Example]:
        examples = []
        for row in rows.tolist():
            pieces = list(self._corpus.pieces[row])
            if self._happens(0.1):
                pieces = [piece for piece in pieces if piece[-1].isalnum()]
            if len(pieces) > 4 and self._happens(0.08):
                pieces.pop(self.random.integers(len(pieces)))
            if self._happens(0.08):
                stranger = self._corpus.pieces[int(self.random.integers(len(self.lengths)))]
                pieces.append(stranger[int(self.random.integers(len(stranger)))])
            # A faster encoder's vector is only near its teacher's.
            vector = self._corpus.vectors[row]
            noise = unit_rows(self.random.standard_normal(len(vector)))
            noisy = unit_rows(vector + self.random.uniform(0, 0.6) * noise)
            examples.append(self._example(row, noisy, dict(Counter(pieces)), "exact"))
        return examples

    def rough(self, rows: Array) -> list[Example]:
        vectors = self._corpus.vectors[rows]
        examples = []
        for row, vector, amounts in zip(
            rows.tolist(), vectors, self._readings(vectors), strict=True
        ):
            truth = self._corpus.pieces[row]
            if self._happens(0.4):
                amounts = self._corrected(amounts, truth)
            # A sentence must never learn to hold a number that was not read.
            self._supply(amounts, [piece for piece in truth if any(map(str.isdigit, piece))], 1.0)
            examples.append(self._example(row, vector, amounts, "rough"))
        return examples

    def centres(self, rows: Array) -> list[Example]:
        vectors = self._corpus.vectors
        neighbourhoods = self._nearest(vectors[rows], _NEIGHBOURS)
        means = np.zeros((len(rows), vectors.shape[1]), np.float32)
        for mean, neighbours in zip(means, neighbourhoods, strict=True):
            members = self.random.permutation(neighbours)[: self.random.integers(3, 17)]
            mean[:] = unit_rows(vectors[members].sum(axis=0))

        examples = []
        for mean, neighbours, amounts in zip(
            means, neighbourhoods, self._readings(means), strict=True
        ):
            costs = [self._cost_as_centre(row, amounts) for row in neighbours.tolist()]
            best = neighbours[np.argmax((vectors[neighbours] * mean).sum(axis=1) - costs)]
            examples.append(self._example(best, mean, amounts, "centre"))
        return examples

    def between(self, rows: Array) -> list[Example]:
        """One end is a neighbour, and the other is near to what that neighbour lacks."""
        vectors = self._corpus.vectors
        goals = vectors[rows]
        firsts = vectors[self._another_near(goals, rows)]
        lacking = goals - (goals * firsts).sum(axis=1, keepdims=True) * firsts
        midpoints = unit_rows(firsts + vectors[self._another_near(lacking, rows)])
        examples = []
        for row, midpoint, amounts in zip(
            rows.tolist(), midpoints, self._readings(midpoints), strict=True
        ):
            self._supply(amounts, list(filter(_is_telling, self._corpus.pieces[row])), 0.8)
            examples.append(self._example(row, midpoint, amounts, "between"))
        return examples

    def _example(self, row: int, vector: Floats, amounts: dict[str, float], kind: Kind) -> Example:
        """Pieces of equal amounts are shuffled, or their order would give the answer away."""
        text = self._corpus.texts[row]
        pieces = list(amounts)
        pieces = [pieces[place] for place in self.random.permutation(len(pieces))]
        is_polarity_known = self._happens(0.9 if kind == "exact" else 0.5)
        negated = claims_of_text(text).negations > 0 if is_polarity_known else None
        prompt = Prompt(vector, pieces, [amounts[piece] for piece in pieces], kind, negated)
        return Example(prompt, text)

    def _readings(self, vectors: Floats) -> list[dict[str, float]]:
        readings = self._read(vectors) if len(vectors) else []
        return [dict(zip(pieces, map(float, amounts), strict=True)) for pieces, amounts in readings]

    def _corrected(self, amounts: dict[str, float], truth: Sequence[str]) -> dict[str, float]:
        """Each piece moves some way towards its true amount, and not all by as much."""
        progress = self.random.uniform(0.3, 1.0)
        moved = {}
        for piece in dict.fromkeys([*amounts, *truth]):
            amount = amounts.get(piece, 0.0)
            if self._happens(progress):
                amount += self.random.uniform(0.3, 1.0) * ((piece in truth) - amount)
            if amount >= _FAINTEST:
                moved[piece] = amount
        return moved

    def _supply(self, amounts: dict[str, float], pieces: Sequence[str], chance: float) -> None:
        for piece in pieces:
            if piece not in amounts and self._happens(chance):
                amounts[piece] = self.random.uniform(0.3, 1.0)

    def _cost_as_centre(self, row: int, amounts: dict[str, float]) -> float:
        pieces = self._corpus.pieces[row]
        unread = sum(_is_telling(piece) and piece not in amounts for piece in pieces)
        cost = _COST_OF_PIECE * len(pieces) + _COST_OF_UNREAD_WORD * unread
        return cost if self.is_tidy[row] else cost + _COST_OF_UNTIDINESS

    def _nearest(self, queries: Floats, count: int) -> Array:
        table = self._corpus.vectors
        return _core.top_k(np.ascontiguousarray(queries), table, None, min(count, len(table)))[0]

    def _another_near(self, queries: Floats, excluded: Array) -> Array:
        """For each query, one of the nearest rows. It is the excluded one only if that is alone."""
        nearest = self._nearest(queries, _NEIGHBOURS // 2)
        draws = self.random.random(nearest.shape) + (nearest == excluded[:, None])
        return np.asarray(nearest[np.arange(len(nearest)), draws.argmin(axis=1)])

    def _happens(self, chance: float) -> bool:
        return self.random.random() < chance


def _is_telling(piece: str) -> bool:
    """Whether it is likely to be a word of content, or part of one."""
    return len(piece) > _SHORT_PIECE or piece.startswith(CONTINUES)
