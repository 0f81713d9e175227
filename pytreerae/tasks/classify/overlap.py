"""What two sentences share, in words, letters and numbers: features for paraphrase detection."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from pytreerae.nn.meaning import Meaning
from pytreerae.text.vocabulary import UNKNOWN_ID

PLAIN_COUNT, EXTRA_COUNT = 4, 27
RUN_COUNT = 14
_LONGEST_MATCHED = 500


def plain_features(a: list[str], b: list[str]) -> list[float]:
    """The published model's: the difference in length, and how the numbers agree."""
    ours, theirs = _numbers(a), _numbers(b)
    return [
        abs(len(a) - len(b)),
        ours == theirs,
        ours == theirs != set(),
        ours < theirs or theirs < ours,
    ]


def shared_runs(a: list[str], b: list[str]) -> list[float]:
    """The shares of their runs of words, stems and runs of letters that the two have in common."""
    features: list[float] = []
    for size in (1, 2, 3, 4):
        features += _shared(_runs(a, size), _runs(b, size))
    features += _shared((word[:4] for word in a), (word[:4] for word in b))
    for size in (3, 5):
        features += _shared(_runs(" ".join(a), size), _runs(" ".join(b), size))
    return features


def extra_features(a: list[str], b: list[str], meaning: Meaning) -> list[float]:
    """No feature changes if the two swap."""
    ids = [meaning.vocabulary.ids(words) for words in (a, b)]
    vectors = [meaning.table[side] * (side != UNKNOWN_ID)[:, None] for side in ids]
    weights = [meaning.weights[side] for side in ids]
    features = shared_runs(a, b)
    first, second = sorted((a[:_LONGEST_MATCHED], b[:_LONGEST_MATCHED]))
    blocks = difflib.SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    matched = sum(block.size for block in blocks)
    features += [*sorted((matched / len(a), matched / len(b))), len(blocks) ** 0.5]

    cosines = np.where(np.array(a)[:, None] == np.array(b), 1, vectors[0] @ vectors[1].T)
    best = cosines.max(axis=1), cosines.max(axis=0)
    features += sorted(float(match @ w / w.sum()) for match, w in zip(best, weights, strict=True))
    for bound in (0.5, 0.99):
        features += sorted(
            float(w[match < bound].sum()) ** 0.5 for match, w in zip(best, weights, strict=True)
        )
    features += sorted(float(np.log(len(words))) for words in (a, b))
    ours, theirs = _numbers(a), _numbers(b)
    return [*features, *sorted((min(2, len(ours - theirs)), min(2, len(theirs - ours))))]


def _numbers(words: list[str]) -> set[str]:
    return {word for word in words if word[0].isdigit()}


def _runs(items: Sequence[Hashable], size: int) -> Iterable[Hashable]:
    return zip(*(items[start:] for start in range(size)), strict=False)


def _shared(a: Iterable[Hashable], b: Iterable[Hashable]) -> list[float]:
    """The share of each that the other has too, the lesser first."""
    ours, theirs = Counter(a), Counter(b)
    common = (ours & theirs).total()
    return sorted(common / max(1, counts.total()) for counts in (ours, theirs))
