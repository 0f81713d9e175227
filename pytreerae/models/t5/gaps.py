"""How likely T5 finds each of some fillings of a gap, which is the task it was pretrained on.

The encoder reads a gap's text once. Its fillings share the decoder's steps as far as they begin
alike, so one of a single token costs one step.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from pytreerae.arrays import Array, runs_within
from pytreerae.models.t5.network import Network
from pytreerae.models.t5.scoring import TEXTS_AT_ONCE, joined, shared_log_probabilities
from pytreerae.models.t5.spelling import Spelling
from pytreerae.models.t5.streams import map_batches
from pytreerae.nn.tape import Tape

Gap = tuple[str, str, Sequence[str]]  # the text before it, the text after it, and its fillings

_OPENING = "<extra_id_0>"
_CLOSING = "<extra_id_1>"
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
        return shared_log_probabilities(network, tape, memory, targets)

    sizes = np.array([len(fillings) for _, _, fillings in gaps], np.int64)
    batches = map_batches(score, runs_within(sizes, TEXTS_AT_ONCE))
    return list(itertools.chain.from_iterable(batches))


def _tokens_of(text: str, spelling: Spelling) -> list[int]:
    return spelling.of_text(text)[:-1]
