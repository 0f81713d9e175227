"""Where the two sentences of each pair differ: in a short phrase, or round a shared subtree."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Longs
from pytreerae.tasks.paraphrase.learned.phrase_table import (
    CONTENT,
    LONGEST_OPENING,
    LONGEST_PHRASE,
    LONGEST_TAIL,
)
from pytreerae.text.corpus import Columns

_LONGEST_SENTENCE = 80
_LEAST_SHARED = 0.3  # of the words, for the sentences to be aligned at all
_LEAST_SHARED_IN_SLOT = 0.6
_MODIFIERS = ("DET", "ADJ", "NUM", "NOUN", "PROPN")


class Differences(NamedTuple):
    """Each row has the pair, and a start and an end on either side, as positions in the corpus."""

    phrases: Longs  # stretches that stand in each other's place
    slots: Longs  # the stretch that both have, with all else rewritten round it


def differences_of(trees: Columns, words: Longs, pairs: Longs) -> Differences:
    """`words` numbers the tokens, alike where they are the same word."""
    from rapidfuzz.distance import Indel  # loading a model need not wait for this

    text = (words % 0x110000).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
    upos, offsets = trees.upos, trees.offsets.tolist()
    tags, is_content = upos.ids.tolist(), upos.is_among(*CONTENT[:3], "PROPN", "NUM").tolist()
    modifies = (upos.is_among(*_MODIFIERS) | trees.relations.is_among("nmod:poss")).tolist()
    phrases, slots = list[int](), list[int]()
    for pair, (first, second) in enumerate(pairs.tolist()):
        (a, a_end), (b, b_end) = offsets[first : first + 2], offsets[second : second + 2]
        if (size := max(a_end - a, b_end - b)) > _LONGEST_SENTENCE:
            continue
        found = Indel.editops(text[a:a_end], text[b:b_end]).as_matching_blocks()
        blocks = [(a + block.a, b + block.b, block.size) for block in found]
        if sum(block[2] for block in blocks) >= _LEAST_SHARED * size:
            for gap in _gaps([(a, b, 0), *blocks], tags):
                phrases += pair, *gap
        shared = [(i + k, j + k) for i, j, n in blocks for k in range(n) if is_content[i + k]]
        if shared:
            (i, j), (last_i, last_j) = shared[0], shared[-1]
            while i > a and j > b and modifies[i - 1] and text[i - 1] == text[j - 1]:
                i, j = i - 1, j - 1
            if (
                max(i - a, j - b) <= LONGEST_OPENING
                and max(a_end - last_i, b_end - last_j) <= LONGEST_TAIL + 2
                and Indel.normalized_similarity(text[i : last_i + 1], text[j : last_j + 1])
                >= _LEAST_SHARED_IN_SLOT
            ):
                slots += pair, i, last_i + 1, j, last_j + 1
    return Differences(*(np.array(rows, np.int64).reshape(-1, 5) for rows in (phrases, slots)))


def _gaps(blocks: list[tuple[int, int, int]], tags: list[int]) -> Iterator[tuple[int, ...]]:
    """What is only added takes the next word with it. Like runs of tags go word by word."""
    for (i, j, size), (i_end, j_end, following) in itertools.pairwise(blocks):
        i, j = i + size, j + size
        if (i == i_end) != (j == j_end) and following:
            i_end, j_end = i_end + 1, j_end + 1
        if 0 < i_end - i <= LONGEST_PHRASE and 0 < j_end - j <= LONGEST_PHRASE:
            yield i, i_end, j, j_end
            if i_end - i > 1 and tags[i:i_end] == tags[j:j_end]:
                yield from ((i + k, i + k + 1, j + k, j + k + 1) for k in range(i_end - i))
