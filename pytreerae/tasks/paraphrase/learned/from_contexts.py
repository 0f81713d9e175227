"""Wordings from a corpus alone: near words that fill the same rare frames, and are never set
against each other."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from pytreerae.arrays import Floats, Ints, Longs
from pytreerae.tasks.paraphrase.learned.text import COMMON_WORDS, Text
from pytreerae.tasks.paraphrase.learned.wordings import WordingsByPhrase, kind_of

# The neighbours that make a frame, by their distance from the word.
_FRAMES = ((-1, 1, 2), (-2, -1, 1), (1, 2, 3), (-3, -2, -1), (-2, -1, 1, 2), (1, 2, 3, 4))
_LEAST_FRAME_NATS = 18.0
_MOST_FILLERS = 4  # a frame that takes more words than this says nothing about them
_LEAST_WORD_COUNT = 15
# Near nouns and adjectives are mostly two of a kind, as "poem" and "story" are, so they stay out.
_LEAST_COSINES = {"VERB": 0.55, "ADV": 0.6}
_LEAST_STRENGTH = 0.92
_LEAST_SUPPORT = 2.0


def wordings_from_contexts(text: Text, vectors: Floats) -> WordingsByPhrase:
    ids, counts = text.sentences.ids, text.vocabulary._counts
    frames: defaultdict[tuple[int, int, str, str], dict[int, float]] = defaultdict(dict)
    for fillers in _fillers(text):
        for a, b in itertools.combinations(sorted(fillers, key=lambda at: ids[at]), 2):
            kind = kind_of(text.upos, text.tags, a, a + 1)
            if kind and kind == kind_of(text.upos, text.tags, b, b + 1):
                frames[int(ids[a]), int(ids[b]), kind, text.upos[a]][a] = 1 / (len(fillers) - 1)

    order = np.argsort(ids, kind="stable")
    bounds = np.searchsorted(ids[order], np.arange(len(counts) + 1))
    owners = text.sentences.owners[order]
    best: dict[tuple[int, str], tuple[float, int]] = {}
    for (a, b, kind, upos), seen in frames.items():
        cosine, support = float(vectors[a] @ vectors[b]), sum(seen.values())
        if support < _LEAST_SUPPORT or cosine < _LEAST_COSINES[upos] or text.times_joined(a, b):
            continue
        together = len(
            np.intersect1d(owners[bounds[a] : bounds[a + 1]], owners[bounds[b] : bounds[b + 1]])
        )
        strength = cosine + 0.1 * math.log(1000 * support / math.sqrt(counts[a] * counts[b]))
        if together <= support / 2:
            for word, other in ((a, b), (b, a)):
                best[word, kind] = max(best.get((word, kind), (0, 0)), (strength, other))
    return {
        (text.vocabulary[word], kind, ""): [
            ((text.vocabulary[other],), max(1.0, 4.6 - 3 * strength))
        ]
        for (word, kind), (strength, other) in best.items()
        if strength >= _LEAST_STRENGTH and best[other, kind][1] == word
    }


def _fillers(text: Text) -> Iterator[list[int]]:
    """For each rare frame that a few different words fill, a token of each."""
    ids, counts = text.sentences.ids, text.vocabulary._counts
    seen = np.flatnonzero(counts >= _LEAST_WORD_COUNT)
    usable = np.zeros(len(counts), bool)
    usable[
        [w for w in seen.tolist() if w > 10 * COMMON_WORDS and text.is_plain(text.vocabulary[w])]
    ] = True
    tokens = np.flatnonzero(usable[ids])
    tokens = tokens[np.array([text.upos[at] in _LEAST_COSINES for at in tokens.tolist()], bool)]
    surprisals, owners = -np.log((counts + 1) / counts.sum()), text.sentences.owners
    surprisals[0] = 2.0  # the edge of a sentence
    for distances in _FRAMES:
        keys, nats = np.zeros(len(tokens), np.int64), np.zeros(len(tokens))
        for distance in distances:
            near = np.clip(tokens + distance, 0, len(ids) - 1)
            words = np.where(owners[near] == owners[tokens], ids[near], 0)
            keys, nats = keys * 1_000_003 + words, nats + surprisals[words]
        yield from _groups(keys[nats > _LEAST_FRAME_NATS], tokens[nats > _LEAST_FRAME_NATS], ids)


def _groups(keys: Longs, tokens: Longs, ids: Ints) -> Iterator[list[int]]:
    order = np.lexsort((ids[tokens], keys))
    keys, tokens = keys[order], tokens[order]
    is_new = (np.diff(keys, prepend=keys[:1] - 1) != 0) | (np.diff(ids[tokens], prepend=-1) != 0)
    _, starts, sizes = np.unique(keys[is_new], return_index=True, return_counts=True)
    distinct, few = tokens[is_new], (sizes > 1) & (sizes <= _MOST_FILLERS)
    for start, size in zip(starts[few].tolist(), sizes[few].tolist(), strict=True):
        yield distinct[start : start + size].tolist()
