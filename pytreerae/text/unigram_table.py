"""A Unigram tokenizer's pieces, in arrays that a file can map.

For the 250,000 pieces of a multilingual model, tokenizers builds a trie of 300 MB, and takes over
a second. But only the pieces that occur in a text can matter to it. We find those by their hashes,
and give the library a model of them alone, which cuts that text just as the whole one would.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pytreerae.arrays import Array, Ints, Longs, offsets_of, ranges, sorted_set

_WORD_START = "▁"
# The hash of a string is a polynomial in its code points. A collision only adds a needless piece.
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


def suits_unigram_table(definition: dict[str, Any]) -> bool:
    """Whether a tokenizer.json is a Unigram model whose pieces never span two words."""
    model = definition["model"]
    if model.get("type") != "Unigram" or model.get("byte_fallback") or model["unk_id"] is None:
        return False
    pre_tokenizer = definition.get("pre_tokenizer") or {}
    *earlier, last = pre_tokenizer.get("pretokenizers") or [pre_tokenizer]
    return (
        all(step["type"] == "WhitespaceSplit" for step in earlier)
        and last.get("type") == "Metaspace"
        and last["replacement"] == _WORD_START
        and last.get("split", True)
    )


class UnigramTable(NamedTuple):
    """Pieces and their scores by id, and an index of them by hash."""

    letters: Array  # the UTF-8 of every piece, one after another
    offsets: Ints  # where each piece starts in `letters`, and where the last ends
    scores: Array  # log-probabilities
    hashes: Array  # sorted; of each piece without its mark of a word's start
    ids_by_hash: Ints
    unknown_id: int
    rarest_id: int  # of the least likely piece, which sets the score of an unknown one
    longest: int  # piece, in characters

    @classmethod
    def of(cls, vocabulary: Sequence[tuple[str, float]], unknown_id: int) -> UnigramTable:
        """From each piece and its score, in the order of their ids."""
        spellings = [piece.encode() for piece, _ in vocabulary]
        stems = [piece.removeprefix(_WORD_START) for piece, _ in vocabulary]
        lengths = np.array([len(stem) for stem in stems])
        starts = offsets_of(lengths)[:-1]
        characters = _code_points("".join(stems))
        hashes = np.zeros(len(stems), np.uint64)
        for place in range(lengths.max()):
            longer = np.flatnonzero(lengths > place)
            hashes[longer] = hashes[longer] * _HASH_BASE + characters[starts[longer] + place]
        scores = np.array([score for _, score in vocabulary], np.float64)
        order = np.argsort(hashes, kind="stable")
        return cls(
            letters=np.frombuffer(b"".join(spellings), np.uint8),
            offsets=offsets_of(np.array([len(piece) for piece in spellings])).astype(np.int32),
            scores=scores,
            hashes=hashes[order],
            ids_by_hash=order.astype(np.int32),
            unknown_id=unknown_id,
            rarest_id=int(scores.argmin()),
            longest=int(lengths.max()),
        )

    def ids_for(self, text: str) -> Longs:
        """The sorted ids of the pieces that a model needs for this text, once it is normalised."""
        words = set(text.split(" "))
        characters = _code_points(" ".join(words) + " ")
        ends = np.flatnonzero(characters != ord(" "))
        hashes = np.zeros(len(ends), np.uint64)
        found = [np.zeros(1, np.uint64)]  # the hash of the bare mark of a word's start
        for _ in range(self.longest):  # each round makes every substring a character longer
            hashes = hashes * _HASH_BASE + characters[ends]
            found.append(hashes)
            goes_on = characters[ends + 1] != ord(" ")
            ends = ends[goes_on] + 1
            hashes = hashes[goes_on]
            if not len(ends):
                break
        wanted = sorted_set(np.concatenate(found))
        firsts = np.searchsorted(self.hashes, wanted, "left")
        counts = np.searchsorted(self.hashes, wanted, "right") - firsts
        ids = self.ids_by_hash[ranges(firsts, counts)]
        return sorted_set(np.append(ids, [self.unknown_id, self.rarest_id]))

    def entries(self, ids: Longs) -> list[tuple[str, float]]:
        """The spelling and the score of each of these pieces."""
        letters = self.letters.data
        spans = zip(self.offsets[ids].tolist(), self.offsets[ids + 1].tolist(), strict=True)
        spellings = [str(letters[start:end], "utf-8") for start, end in spans]
        return list(zip(spellings, self.scores[ids].tolist(), strict=True))


def _code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)
