"""The few target words that a translation of a source is likely to need."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Array, Ints, offsets_of, places_in_runs, ranges
from pytreerae.models.translation.specs import Sizes
from pytreerae.models.translation.spilled import SpilledExamples
from pytreerae.nn.softmax import Classes
from pytreerae.text.sequences import Sequences
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.distributed.shard import Shard

_PARTNERS = 12  # of each source word
_COMMON_WORDS = 128  # on every list
_MOST_LINKS = 1 << 23  # of a larger corpus, an even sample is counted


def learn_shortlists(
    examples: SpilledExamples, is_usable: Array, sizes: Sizes, group: ProcessGroup
) -> Ints:
    """Each source word's partners by Dice's coefficient, filled up with END.

    The examples are those of this rank's rows that are usable.
    """
    links = np.zeros(len(is_usable), np.int64)
    links[is_usable] = examples.sources.lengths * examples.targets.lengths
    shard = Shard(group, links)
    is_counted = (shard.numbers + 1) % -(-int(shard.lengths.sum() + 1) // _MOST_LINKS) == 0
    sample = examples.take(np.flatnonzero(is_counted[is_usable]))
    sources, targets = sample.sources, sample.targets
    widths = targets.lengths[sources.owners]
    keys = np.repeat(sources.ids.astype(np.int64) * sizes.target_words, widths)
    keys += targets.ids[ranges(targets.offsets[sources.owners], widths)]
    keys_by_rank, counts_by_rank = zip(
        *group.gather(np.unique(keys, return_counts=True)), strict=True
    )
    pairs, places = np.unique(np.concatenate(keys_by_rank), return_inverse=True)
    counts = np.bincount(places, np.concatenate(counts_by_rank))
    words, partners = np.divmod(pairs, sizes.target_words)
    scores = counts / (np.bincount(words, counts)[words] + np.bincount(partners, counts)[partners])
    order = np.lexsort((-scores, partners < _COMMON_WORDS, words))
    ranks = places_in_runs(words[order])
    kept, table = order[ranks < _PARTNERS], np.zeros((sizes.source_words, _PARTNERS), np.int32)
    table[words[kept], ranks[ranks < _PARTNERS]] = partners[kept]
    return table


def listed_choices(table: Ints, sources: Sequences, classes: Classes) -> tuple[Ints, Ints]:
    """For each source, the first choices of its words' partners and of the commonest words; and
    where each source's start."""
    is_listed = np.zeros((len(sources), classes.first_level), bool)
    common = np.arange(min(classes.words, _COMMON_WORDS), dtype=np.int32)
    is_listed[:, classes.first_choices(common)] = True
    is_listed[sources.owners[:, None], classes.first_choices(table[sources.ids])] = True
    starts = offsets_of(is_listed.sum(axis=1))
    return np.nonzero(is_listed)[1].astype(np.int32), starts.astype(np.int32)
