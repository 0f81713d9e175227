"""How likely T5 finds given texts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Ints, offsets_of
from pytreerae.models.t5.architecture import START
from pytreerae.models.t5.network import Memory, Network
from pytreerae.nn.tape import Tape

TEXTS_AT_ONCE = 128  # each has a row of logits at every step


def shared_log_probabilities(
    network: Network, tape: Tape, memory: Memory, targets: list[list[tuple[int, ...]]]
) -> list[Array]:
    """Scores several texts for each source. They share steps as far as they begin alike.

    Args:
        network: T5, with or without an adapter.
        tape: One that does not train.
        memory: The sources.
        targets: For each source, the tokens of at least one text.

    Returns:
        For each source, the natural log-probability of each of its texts.
    """
    # A path is a source's number, and then the tokens so far.
    paths = [(source, *target) for source, texts in enumerate(targets) for target in texts]
    totals = np.zeros(len(paths))
    caches = network.new_caches(tape, len(targets), sum(map(len, paths)))
    row_of: dict[tuple[int, ...], int] = {(source,): source for source in range(len(targets))}
    for length in range(1, max(map(len, paths))):
        unfinished = [number for number, path in enumerate(paths) if len(path) > length]
        prefixes = sorted({paths[number][:length] for number in unfinished})
        if length > 1:
            parents = np.array([row_of[prefix[:-1]] for prefix in prefixes])
            for cache in caches:
                cache.reorder(parents)
        row_of = {prefix: row for row, prefix in enumerate(prefixes)}

        last_tokens = np.array([prefix[-1] if length > 1 else START for prefix in prefixes])
        sources = [prefix[0] for prefix in prefixes]
        starts = np.searchsorted(sources, np.arange(len(targets) + 1)).astype(np.int32)
        logits = network.step(tape, memory, last_tokens, starts, caches)
        _core.log_softmax(logits.rows, np.full(len(prefixes), logits.width, np.int32))
        rows = [row_of[paths[number][:length]] for number in unfinished]
        next_tokens = [paths[number][length] for number in unfinished]
        totals[unfinished] += logits.rows[rows, next_tokens]
    return np.split(totals, np.cumsum([len(texts) for texts in targets])[:-1])


def joined(texts: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """The tokens of one text after another; and where each starts, and the last one ends."""
    starts = offsets_of(np.array([len(tokens) for tokens in texts]))
    return np.concatenate(texts).astype(np.int32), starts.astype(np.int32)
