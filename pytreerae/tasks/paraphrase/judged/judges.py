"""The pretrained models that judge edits, and what each is shown of one."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Floats
from pytreerae.tasks.paraphrase.edits.drafts import OPEN, Draft
from pytreerae.text.detokenise import capitalise_opening, spacing_by_rule

Gap = tuple[str, str, Sequence[str]]  # the text before it, the text after it, and its fillings

# In words, on either side of a change. A fixed width makes the figures of any two lines comparable.
_GAP_CONTEXT = 10
_MEANING_CONTEXT = 4


class Judges(NamedTuple):
    """Two functions, which may fetch their models when they are first called.

    Attributes:
        fillings: Gives each gap the natural log-probability of each of its fillings.
        vectors: Gives each text a row of unit length, which stands for its meaning.
    """

    fillings: Callable[[Sequence[Gap]], list[Array]]
    vectors: Callable[[list[str]], Floats]


class Place(NamedTuple):
    """Some words in their context."""

    before: str
    after: str
    filling: str


class Change(NamedTuple):
    """Where a draft differs from its source.

    Attributes:
        draft: Of one edit.
        old: Positions in the source.
        new: Positions in the draft.
    """

    draft: Draft
    old: range
    new: range

    @staticmethod
    def of(draft: Draft) -> Change:
        """That of a draft with one edit. Neither side is empty."""
        old = draft.source.words
        new = draft.words
        if {old[-1], new[-1]} <= {".", "?", "!"}:  # a new stop follows from the change
            old = [*old[:-1], new[-1]]
        spare = min(len(old), len(new)) - 1
        start = next((at for at in range(spare) if old[at] != new[at]), spare)
        spare -= start
        tail = next((at for at in range(spare) if old[-1 - at] != new[-1 - at]), spare)
        return Change(draft, range(start, len(old) - tail), range(start, len(new) - tail))

    def places(self) -> tuple[Place, Place]:
        """The old words in the source, and the new ones in the draft."""
        source = self.draft.source
        return (
            place_of(source.words, self.old, source.is_capitalised),
            place_of(self.draft.words, self.new, source.is_capitalised),
        )

    def rarity(self) -> float:
        """The log of how much rarer the rarest new word is than the rarest old one."""
        source = self.draft.source
        old = min(source.statistics.count(source.words[at]) for at in self.old)
        new = min(source.statistics.count(self.draft.words[at]) for at in self.new)
        return math.log((1 + old) / (1 + new))

    def surroundings(self) -> tuple[str, str]:
        """The same, each with its nearest neighbours alone."""
        return _around(self.draft.source.words, self.old), _around(self.draft.words, self.new)


def place_of(words: list[str], span: range, is_capitalised: bool) -> Place:
    """Some words of a sentence, with as much of it as T5 is shown."""
    if is_capitalised:
        words = capitalise_opening(words)
    if words[-1][-1].isalnum():
        words = [*words, "."]  # so that a gap at the end does not seem to hold a whole clause
    spaces = spacing_by_rule(words)
    pieces = [
        " " * (at > 0 and spaces[at - 1]) + word if word != OPEN else ""
        for at, word in enumerate(words)
    ]
    return Place(
        before="".join(pieces[max(0, span.start - _GAP_CONTEXT) : span.start]).strip(),
        after="".join(pieces[span.stop : span.stop + _GAP_CONTEXT]),
        filling="".join(pieces[span.start : span.stop]).strip(),
    )


def log_probabilities(places: Sequence[Place], judges: Judges) -> Array:
    """Of each filling in its place. Those with one context share a gap."""
    fillings: dict[tuple[str, str], list[str]] = defaultdict(list)
    for before, after, filling in dict.fromkeys(places):
        fillings[before, after].append(filling)
    gaps = [(before, after, texts) for (before, after), texts in fillings.items()]
    found = {}
    for (before, after, texts), scores in zip(gaps, judges.fillings(gaps), strict=True):
        for text, score in zip(texts, scores.tolist(), strict=True):
            found[before, after, text] = score
    return np.array([found[place] for place in places], float)


def distances(pairs: Sequence[tuple[str, str]], judges: Judges) -> Array:
    """One less the cosine of each pair's meanings. A text that recurs is encoded once."""
    if not pairs:
        return np.zeros(0)
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    vectors = dict(zip(texts, judges.vectors(texts), strict=True))
    cosines = [np.einsum("i,i", vectors[first], vectors[second]) for first, second in pairs]
    return np.asarray(np.maximum(0, 1 - np.array(cosines, float)))


def _around(words: list[str], span: range) -> str:
    return " ".join(words[max(0, span.start - _MEANING_CONTEXT) : span.stop + _MEANING_CONTEXT])
