"""What the decoder is told of a vector, and how that becomes the rows that T5's encoder reads.

A prompt is a few rows made from the vector, then the tokens of its pieces, the largest amount
first, then the end. Each row gains a learned mark: of the kind of prompt and the piece's amount.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np

from pytreerae.arrays import Array, Floats, Ints, Longs, offsets_of, ranges
from pytreerae.models.t5.architecture import END, START
from pytreerae.models.t5.spelling import Spelling

Kind = Literal["exact", "rough", "centre", "between"]
KINDS: tuple[Kind, ...] = get_args(Kind)
MOST_PIECES = 64

# A stored adapter fixes all of these.
VECTOR_ROWS = 2
_POLARITIES = (None, False, True)
_AMOUNT_MARKS = 14  # one for each factor of the root of two, up to 4
_MARK_OF_ONE = 9
# The first row of the vector is marked with the kind alone, and the second with the polarity too.
_MARKS_A_KIND = _AMOUNT_MARKS + 1 + len(_POLARITIES)
MARKS = len(KINDS) * _MARKS_A_KIND


class Prompt(NamedTuple):
    """A vector, and what was read from it.

    Attributes:
        vector: Of unit length, in the space that the adapter was trained on.
        pieces: Uncased words, or parts of words. One that goes on with a word starts with "##".
        amounts: How many times the vector holds each. A fraction is a faint or doubtful piece.
        kind: "exact" if these are all of a sentence's pieces, and "rough" if they are a guess at
            them; "centre" for a mean of several sentences; "between" for a midpoint or an offset.
        negated: Whether the sentence is, or None if that is not known.
    """

    vector: Floats
    pieces: Sequence[str]
    amounts: Sequence[float]
    kind: Kind
    negated: bool | None = None

    def largest_first(self) -> list[tuple[str, float]]:
        """Up to `MOST_PIECES` pieces whose amount is positive, each with it."""
        pairs = zip(self.pieces, map(float, self.amounts), strict=True)
        held = [(piece, amount) for piece, amount in pairs if 0 < amount < math.inf]
        return sorted(held, key=lambda pair: -pair[1])[:MOST_PIECES]


class Sources(NamedTuple):
    """Some prompts, as the encoder reads them. Prompt s has the rows [starts[s], starts[s + 1])."""

    vectors: Floats
    tokens: Ints
    marks: Ints
    starts: Ints

    @classmethod
    def of(cls, prompts: Sequence[Prompt], spelling: Spelling) -> Sources:
        """Spells one prompt or more."""
        tokens: list[int] = []
        marks: list[int] = []
        starts = [0]
        for prompt in prompts:
            first_mark = KINDS.index(prompt.kind) * _MARKS_A_KIND
            kind_mark = first_mark + _AMOUNT_MARKS
            tokens += [START] * VECTOR_ROWS
            marks += [kind_mark, kind_mark + 1 + _POLARITIES.index(prompt.negated)]
            for piece, amount in prompt.largest_first():
                spelled = spelling.of_piece(piece)
                tokens += spelled
                marks += [first_mark + _mark_of(amount)] * len(spelled)
            tokens.append(END)
            marks.append(first_mark)
            starts.append(len(tokens))
        return cls(
            vectors=np.array([prompt.vector for prompt in prompts], np.float32),
            tokens=np.array(tokens, np.int32),
            marks=np.array(marks, np.int32),
            starts=np.array(starts, np.int32),
        )

    def take(self, chosen: Array) -> Sources:
        """Some of the prompts."""
        rows, starts = take_runs(self.starts, chosen)
        return Sources(self.vectors[chosen], self.tokens[rows], self.marks[rows], starts)


def take_runs(starts: Ints, chosen: Array) -> tuple[Longs, Ints]:
    """The rows of some of the runs [starts[s], starts[s + 1]), and where each starts among them."""
    lengths = starts[chosen + 1] - starts[chosen]
    return ranges(starts[chosen], lengths), offsets_of(lengths).astype(np.int32)


def _mark_of(amount: float) -> int:
    """Mark 0 is the end's."""
    return min(max(_MARK_OF_ONE + round(2 * math.log2(amount)), 1), _AMOUNT_MARKS - 1)
