"""Wordings and edits from pairs: what differs between two words that both sentences share."""

from __future__ import annotations

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from pytreerae.arrays import Floats, Longs, find_sorted, ranges
from pytreerae.tasks.paraphrase.learned.text import COMMON_WORDS, Text
from pytreerae.tasks.paraphrase.learned.wordings import (
    LINK,
    LONGEST_PHRASE,
    WordingsByPhrase,
    cue_of,
    kind_of,
)
from pytreerae.text.sequences import Sequences

_CHUNK = 20_000
_LEAST_COUNT, _LEAST_LINK_COUNT = 5, 4
_LEAST_SHARE = 0.02
_VETO_COUNT = 25  # a cue seen this often has shown all the wordings that it takes
_COVERED_AT = 0.25
_MOST_UNCOVERED = 0.3
_MOST_WORDINGS = 3
_LEAST_COSINE = 0.45
_MOST_PENALTY, _MOST_LINK_PENALTY = 1.9, 1.3

_Key = tuple[str, str, str]


def wordings_from_pairs(text: Text, pairs: Longs, vectors: Floats) -> WordingsByPhrase:
    counts: defaultdict[_Key, Counter[str]] = defaultdict(Counter)
    for start, end, other_start, other_end in _aligned_phrases(text.sentences, pairs):
        kind = kind_of(text.upos, text.tags, start, end)
        if kind and kind == kind_of(text.upos, text.tags, other_start, other_end):
            spans = ((start, end), (other_start, other_end))
            phrases = [" ".join(text.words[a:b]) for a, b in spans]
            for (a, b), phrase, other in zip(spans, phrases, phrases[::-1], strict=True):
                for cue in {"", cue_of(text.words, text.upos, a, b)}:
                    counts[phrase, kind, cue][other] += 1
    table: WordingsByPhrase = {}
    for key, others in counts.items():
        found = sorted(_wordings(text, vectors, counts, key), key=lambda pair: (pair[1], pair[0]))
        if found or (key[2] and others.total() >= _VETO_COUNT):
            table[key] = found[:_MOST_WORDINGS]
    # An adjective's wording that some noun refuses is no wording for nouns not yet seen.
    for phrase, kind, cue in [key for key in table if key[2]]:
        general = table.get((phrase, kind, ""), [])
        kept = {words for words, _ in table[phrase, kind, cue]}
        if (
            counts[phrase, kind, cue].total() >= _VETO_COUNT
            and general
            and general[0][0] not in kept
            and kind.startswith(("JJ", "ADJ"))
        ):
            table.pop((phrase, kind, ""), None)
    return {key: found for key, found in table.items() if found or (*key[:2], "") in table}


def _wordings(
    text: Text, vectors: Floats, counts: dict[_Key, Counter[str]], key: _Key
) -> Iterator[tuple[tuple[str, ...], float]]:
    phrase, kind, cue = key
    own, is_link = counts[key], kind in (LINK, "ADP")
    if not cue and is_link and text.is_common(phrase):
        return
    for other, count in own.items():
        share, theirs = count / own.total(), counts.get((other, kind, cue))
        least = _LEAST_LINK_COUNT if cue and is_link else _LEAST_COUNT
        if other == phrase or count < least or share < _LEAST_SHARE or not theirs:
            continue
        if not text.is_plain(other) or text.contrasts(phrase, other, count):
            continue
        uncovered = _uncovered(own, theirs, other)
        penalty = 4 * uncovered - 0.1 * math.log(share) + 2.0 / math.sqrt(count) + 0.3 * (not cue)
        if not is_link and (
            text.cosine(phrase, other, vectors) < _LEAST_COSINE
            or _narrows(text, counts[phrase, kind, ""], phrase, other)
        ):
            continue
        # Writers agree on a word that says more, and choose freely among equal ones.
        agreement = (theirs[other] + share) / (theirs.total() + 1)
        penalty += 0.6 * max(0, math.log(agreement / share) - 0.7)
        if uncovered <= _MOST_UNCOVERED and penalty <= (
            _MOST_LINK_PENALTY if is_link else _MOST_PENALTY
        ):
            yield tuple(other.split(" ")), penalty


def _narrows(text: Text, own: Counter[str], phrase: str, other: str) -> bool:
    """Whether the phrase also stands for something that the other is set against."""
    return any(
        count >= max(2, own[other] / 4)
        and rival not in (phrase, other)
        and text.contrasts(rival, other, own[other] / 4)
        for rival, count in own.items()
    )


def _uncovered(own: Counter[str], theirs: Counter[str], other: str) -> float:
    """The share of a phrase's partners that the other phrase is seldom paired with.

    "Child" is paired with "boy" and "girl", but "boy" hardly with "girl": it says more than
    "child" did. And "red" is mostly paired with "red", which "blue" is not.
    """
    size, their_size = own.total(), theirs.total()
    return sum(
        count / size * max(0, 1 - theirs[partner] / their_size / (_COVERED_AT * count / size))
        for partner, count in own.items()
        if count > 1 and partner != other
    )


def _aligned_phrases(sentences: Sequences, pairs: Longs) -> Iterator[list[int]]:
    """Where two phrases start and end: equal, or differing in both first and last word."""
    ids = sentences.ids
    for first in range(0, len(pairs), _CHUNK):
        chunk = pairs[first : first + _CHUNK]
        (a, a_keys), (b, b_keys) = (_keyed(sentences, side) for side in chunk.T)
        low, high = (np.searchsorted(b_keys, a_keys, side) for side in ("left", "right"))
        # A match is a token of each sentence, with the same word.
        owners = np.repeat(a_keys >> 32, high - low)
        left, right = np.repeat(a, high - low), b[ranges(low, high - low)]
        keys = owners << 32 | (left - sentences.offsets[chunk[owners, 0]]) << 16
        keys |= right - sentences.offsets[chunk[owners, 1]]
        matches = np.sort(keys)
        for size, other_size in itertools.product(range(1, LONGEST_PHRASE + 1), repeat=2):
            closed = find_sorted(matches, keys + ((size + 1) << 16) + other_size + 1)[1]
            i, j = left[closed] + 1, right[closed] + 1
            differ = (ids[i] != ids[j]) & (ids[i + size - 1] != ids[j + other_size - 1])
            if size == other_size:
                differ |= np.all([ids[i + k] == ids[j + k] for k in range(size)], axis=0)
            for start, other, which in ((i, j, 1), (j, i, 0)):
                # A word that the other sentence also has names something else.
                present = find_sorted((a_keys, b_keys)[which], owners[closed] << 32 | ids[start])[1]
                differ &= ~present | (ids[start] == ids[other]) | (ids[start] < COMMON_WORDS)
            yield from np.stack([i, i + size, j, j + other_size], axis=1)[differ].tolist()


def _keyed(sentences: Sequences, chosen: Longs) -> tuple[Longs, Longs]:
    """The tokens of some sentences and their keys, sorted by sentence and word."""
    lengths = sentences.lengths[chosen]
    tokens = ranges(sentences.offsets[chosen], lengths)
    keys = np.repeat(np.arange(len(chosen)), lengths) << 32 | sentences.ids[tokens]
    order = np.argsort(keys, kind="stable")
    return tokens[order], keys[order]
