"""What the writer trains on: a sentence, and the readout of its vector blended with others'.

So it learns to take one sentence out of a midpoint or a centroid, and to leave the rest out. The
words of a blend are known, so its readout is simulated, which costs far less than the search.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Longs, offsets_of, places_in_runs, ranges
from pytreerae.models.writer.network import Source
from pytreerae.models.writer.readout import LEAST_AMOUNT, MOST_WORDS, Readout
from pytreerae.nn.tape import Tape
from pytreerae.text.sequences import Sequences
from pytreerae.training.distributed.group import ProcessGroup

_NEIGHBOURS, _SEARCHED_ROWS = 16, 16_384
# How many others are blended in, and how often. The second kind takes a stranger, not a neighbour.
_OTHERS = np.array([0, 1, 1, 2, 4, 8, 16])
_SHARES = np.cumsum([0.36, 0.2, 0.08, 0.08, 0.14, 0.08])


@dataclass
class Blends:
    sentences: Sequences
    amounts: Floats  # of each word, in its sentence's bag
    bags: Array  # of unit length
    structures: Array

    def neighbours(self, group: ProcessGroup) -> Longs:
        """Of each sentence, within a random part of the corpus."""
        order = np.random.default_rng(0).permutation(len(self.bags))
        found = np.zeros((len(order), _NEIGHBOURS), np.int64)
        for rows in np.array_split(order, -(-len(order) // _SEARCHED_ROWS)):
            bags = self.bags[rows].astype(np.float32)
            share = np.array_split(bags, group.size)[group.rank]
            nearest, _ = _core.top_k(share, bags, None, min(_NEIGHBOURS + 1, len(rows)))
            nearest = np.concatenate(group.gather(nearest))
            found[rows] = rows[nearest.take(range(1, _NEIGHBOURS + 1), axis=1, mode="wrap")]
        return found

    def alone(self, rows: Longs) -> Source:
        return self._source(np.arange(len(rows)), rows, np.ones(len(rows)), None)

    def draw(self, rows: Longs, neighbours: Longs, tape: Tape) -> Source:
        kinds = np.searchsorted(_SHARES, tape.draw(np.arange(len(rows))))
        owners = np.repeat(np.arange(len(rows)), 1 + _OTHERS[kinds])
        places = places_in_runs(owners)
        turns = (
            (_NEIGHBOURS * tape.draw(np.arange(len(rows))) ** 2).astype(int)[owners] + places - 1
        )
        strangers = (len(self.bags) * tape.draw(owners)).astype(np.int64) % len(self.bags)
        near = neighbours[rows[owners], turns % _NEIGHBOURS]
        members = np.select([places == 0, kinds[owners] == 1], [rows[owners], strangers], near)
        weights = np.where(places == 0, 1, np.minimum(1, 0.2 + 1.6 * tape.draw(owners)))
        return self._source(owners, members, weights, tape)

    def _source(self, owners: Longs, members: Longs, weights: Array, tape: Tape | None) -> Source:
        firsts, size = np.flatnonzero(places_in_runs(owners) == 0), self.bags.shape[1]
        bags = np.add.reduceat(self.bags[members] * weights[:, None].astype("f"), firsts)
        weights = weights / np.maximum(np.linalg.norm(bags, axis=1), 1e-3)[owners]
        structures = np.add.reduceat(self.structures[members] * weights[:, None], firsts)

        starts = self.sentences.offsets[members]
        lengths = self.sentences.offsets[members + 1] - starts
        at = ranges(starts, lengths)
        keys, places = np.unique(
            owners.repeat(lengths) << 32 | self.sentences.ids[at], return_inverse=True
        )
        amounts = np.bincount(places, self.amounts[at] * weights.repeat(lengths))
        order = np.lexsort((-amounts, keys >> 32))
        owners, words, amounts = keys[order] >> 32, keys[order] & 0xFFFFFFFF, amounts[order]
        ranks = places_in_runs(owners)
        # What a readout has no room for is noise to it, as is an unknown word. Faint words drown.
        lost = np.bincount(owners, amounts**2 * (ranks >= MOST_WORDS))
        if tape:
            lost += 0.3 * tape.draw(np.arange(len(lost))) ** 12
            noise = 3 * np.sqrt(lost / size)[owners]
            amounts = amounts + noise * (2 * tape.draw(owners) - 1)
            amounts *= amounts > 1.5 * noise
        is_kept = (ranks == 0) | (ranks < MOST_WORDS) & (amounts > LEAST_AMOUNT)
        found = Sequences(words[is_kept].astype(np.int32), offsets_of(np.bincount(owners[is_kept])))
        amounts = np.maximum(amounts[is_kept], LEAST_AMOUNT).astype(np.float32)
        return Source(Readout(found, amounts), structures.astype(np.float32))
