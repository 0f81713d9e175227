"""T5's scores from one pass over whole texts: the twin of scoring and searching step by step."""

import numpy as np

from pytreerae import _core
from pytreerae.models.t5.scoring import joined
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace


def score_texts(network, sources, targets):
    """The log-probability of each target after its source, with no adapter."""
    spelling = network.base.spelling
    tape = Tape(Workspace())
    tokens, starts = joined([spelling.of_text(text) for text in sources])
    memory = network.encode(tape, network.embed(tape, tokens), starts)
    return _scores_and_lengths(network, tape, memory, targets)[0]


def score_prompted(decoder, prompts, texts):
    """The log-probability of each text after its prompt, and its number of tokens."""
    tape = Tape(Workspace())
    memory = decoder._adapted.encode(tape, decoder._sources(prompts))
    return _scores_and_lengths(decoder._adapted.network, tape, memory, texts)


def _scores_and_lengths(network, tape, memory, texts):
    tokens, starts = joined([network.base.spelling.of_text(text) for text in texts])
    logits = network.decode(tape, memory, tokens, starts)
    _core.log_softmax(logits.rows, np.full(len(tokens), logits.width, np.int32))
    chosen = logits.rows[np.arange(len(tokens)), tokens]
    return np.add.reduceat(chosen, starts[:-1], dtype=float), np.diff(starts)
