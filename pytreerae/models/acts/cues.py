"""The extra features of a turn: how it starts and ends, its length, and its pairs of words."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Floats, Longs, offsets_of, ranges
from pytreerae.text.sequences import Sequences

_LONGEST_COUNTED = 20  # words; longer turns share one cue for their length
_KINDS = 8  # room in a key for the kind of cue
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def cues_of(words: Sequences, table_rows: int) -> tuple[Sequences, Floats]:
    """Hashes the cues of each turn.

    Args:
        words: The turns, of which none is empty.
        table_rows: The size of the table of cues.

    Returns:
        Each turn's rows of that table, and a weight for each. A turn's pairs share theirs.
    """
    padded = words.padded(1, 1)
    ids = padded.ids.astype(np.int64)
    first = padded.offsets[:-1] + 1
    last = padded.offsets[1:] - 2

    def pair_at(left: Longs) -> Longs:
        return np.asarray(ids[left] << 20 ^ ids[left + 1])

    length = np.minimum(words.lengths, _LONGEST_COUNTED)
    whole_turn_cues = [ids[first], pair_at(first), ids[last], pair_at(last - 1), length]
    pair_kind = len(whole_turn_cues)
    pair_counts = words.lengths - 1
    offsets = offsets_of(len(whole_turn_cues) + pair_counts)

    keys = np.zeros(offsets[-1], np.int64)
    for kind, cue in enumerate(whole_turn_cues):
        keys[offsets[:-1] + kind] = cue * _KINDS + kind
    pair_places = ranges(offsets[:-1] + len(whole_turn_cues), pair_counts)
    keys[pair_places] = pair_at(ranges(first, pair_counts)) * _KINDS + pair_kind

    weights = np.ones(offsets[-1], np.float32)
    weights[pair_places] = np.repeat(words.lengths**-0.5, pair_counts)
    hashes = keys.astype(np.uint64) * _GOLDEN_RATIO >> np.uint64(40)
    return Sequences((hashes % np.uint64(table_rows)).astype(np.int32), offsets), weights
