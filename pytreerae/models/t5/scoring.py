"""How likely T5 finds given texts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Ints, offsets_of, runs_within
from pytreerae.models.t5.network import Memory, Network
from pytreerae.models.t5.streams import map_batches
from pytreerae.nn.tape import Tape

TOKENS_AT_ONCE = 256  # each has a row of logits


def score_texts(network: Network, sources: Sequence[str], targets: Sequence[str]) -> Array:
    """Scores texts by T5 as it was pretrained, with no prompt from a vector.

    Args:
        network: The model.
        sources: What the encoder reads. `<extra_id_0>` marks a gap.
        targets: What the decoder is to write for each.

    Returns:
        The natural log-probability of each target, with its end.
    """
    source_tokens = [network.base.spelling.of_text(text) for text in sources]
    target_tokens = [network.base.spelling.of_text(text) for text in targets]
    sizes = [max(len(a), len(b)) for a, b in zip(source_tokens, target_tokens, strict=True)]

    def score(tape: Tape, run: slice) -> Array:
        tokens, starts = joined(source_tokens[run])
        memory = network.encode(tape, network.embed(tape, tokens), starts)
        return log_probabilities(network, tape, memory, target_tokens[run])

    scores = map_batches(score, runs_within(np.array(sizes, np.int64), TOKENS_AT_ONCE))
    return np.concatenate([np.zeros(0), *scores])


def log_probabilities(
    network: Network, tape: Tape, memory: Memory, targets: Sequence[Sequence[int]]
) -> Array:
    """Scores one batch of texts.

    Args:
        network: T5, with or without an adapter.
        tape: One that does not train.
        memory: A source for each text.
        targets: The tokens of each text, at least one.

    Returns:
        The natural log-probability of each text.
    """
    tokens, starts = joined(targets)
    logits = network.decode(tape, memory, tokens, starts)
    _core.log_softmax(logits.rows, np.full(len(tokens), logits.width, np.int32))
    chosen = logits.rows[np.arange(len(tokens)), tokens]
    return np.asarray(np.add.reduceat(chosen, starts[:-1], dtype=float))


def joined(texts: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """The tokens of one text after another; and where each starts, and the last one ends."""
    starts = offsets_of(np.array([len(tokens) for tokens in texts]))
    return np.concatenate(texts).astype(np.int32), starts.astype(np.int32)
