"""How likely T5 finds each of some fillings of a gap, which is the task it was pretrained on.

The encoder reads a gap's text once. Its fillings share the decoder's steps as far as they begin
alike, so one of a single token costs one step.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, runs_within
from pytreerae.models.t5.architecture import START
from pytreerae.models.t5.network import Memory, Network
from pytreerae.models.t5.scoring import joined
from pytreerae.models.t5.spelling import Spelling
from pytreerae.models.t5.streams import map_batches
from pytreerae.nn.tape import Tape

Gap = tuple[str, str, Sequence[str]]  # the text before it, the text after it, and its fillings

_OPENING = "<extra_id_0>"
_CLOSING = "<extra_id_1>"
_FILLINGS_AT_ONCE = 128  # each has a row of logits
_ANY_WORD = "the"


def score_fillings(network: Network, gaps: Sequence[Gap]) -> list[Array]:
    """Scores the fillings of each gap. Those of one gap do not depend on the others.

    Args:
        network: T5 with no adapter.
        gaps: Each has at least one filling. The text after one begins with a space, unless it
            clings to the filling as a comma does.

    Returns:
        For each gap, the natural log-probability that it holds each filling and nothing more.
    """
    spelling = network.base.spelling
    opening = _tokens_of(_OPENING, spelling)
    closing = _tokens_of(_CLOSING, spelling)
    skipped = len(_tokens_of(_ANY_WORD, spelling))

    def score(tape: Tape, run: slice) -> list[Array]:
        sources = []
        targets = []
        for before, after, fillings in gaps[run]:
            rest = spelling.of_text(_ANY_WORD + after)[skipped:]  # so that a comma gets no space
            sources.append([*_tokens_of(before, spelling), *opening, *rest])
            targets.append([(*opening, *_tokens_of(text, spelling), *closing) for text in fillings])
        tokens, starts = joined(sources)
        memory = network.encode(tape, network.embed(tape, tokens), starts)
        return _log_probabilities(network, tape, memory, targets)

    sizes = np.array([len(fillings) for _, _, fillings in gaps], np.int64)
    batches = map_batches(score, runs_within(sizes, _FILLINGS_AT_ONCE))
    return list(itertools.chain.from_iterable(batches))


def _tokens_of(text: str, spelling: Spelling) -> list[int]:
    return spelling.of_text(text)[:-1]


def _log_probabilities(
    network: Network, tape: Tape, memory: Memory, targets: list[list[tuple[int, ...]]]
) -> list[Array]:
    """Of each source's targets. A path is a source's number, and then the tokens so far."""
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
