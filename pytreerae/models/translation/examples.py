"""Sentence pairs as token ids, and the steps that predict their words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import NONE, Array, Ints, Longs
from pytreerae.text.sequences import END, Sequences


@dataclass(frozen=True)
class Examples:
    """Targets end in END. Several may share a source, and those are adjacent."""

    sources: Sequences
    labels: Ints  # one for each source; 0 for none
    source_of: Longs  # one for each target
    targets: Sequences

    def take(self, chosen: Array) -> Examples:
        sources = self.source_of[chosen]
        is_first = np.diff(sources, prepend=NONE) != 0
        kept = sources[is_first]
        numbers = np.cumsum(is_first) - 1
        return Examples(
            self.sources.take(kept), self.labels[kept], numbers, self.targets.take(chosen)
        )


@dataclass(frozen=True)
class Contexts:
    """What targets are conditioned on: a source and its label, and for some kinds a length."""

    sources: Sequences
    labels: Ints
    source_of: Longs  # one for each context
    lengths: Longs  # of each context's targets, with END


@dataclass(frozen=True)
class Steps:
    """A row for each state that predicts a word. Those of one context are adjacent."""

    contexts: Longs
    positions: Longs
    history: Ints  # the words before, nearest first
    parents: Ints  # the step before, or NONE


def contexts_of(examples: Examples, by_length: bool) -> tuple[Contexts, Longs]:
    """The distinct contexts, and each target's."""
    lengths = examples.targets.lengths
    keys = examples.source_of * (lengths.max() + 1) + lengths * by_length
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    source_of = examples.source_of[firsts]
    return Contexts(examples.sources, examples.labels, source_of, lengths[firsts]), numbers


def steps_of(targets: Sequences, contexts: Longs, history: int) -> tuple[Steps, Longs]:
    """The steps for some targets, and the one that predicts each token.

    Targets of one context that begin alike share those steps.
    """
    positions, tokens = targets.positions, np.arange(len(targets.ids))
    token_contexts = contexts[targets.owners]
    if np.all(np.diff(contexts) > 0):
        firsts = steps = tokens
    else:
        firsts, steps = _shared_prefixes(targets, contexts)
        order = np.argsort(token_contexts[firsts], kind="stable")
        firsts, steps = firsts[order], np.argsort(order)[steps]
    positions, back = positions[firsts], np.arange(1, history + 1)
    words = np.where(
        back <= positions[:, None], targets.ids.take(firsts[:, None] - back, mode="clip"), END
    )
    parents = np.where(positions > 0, steps[firsts - 1], NONE)
    return Steps(
        token_contexts[firsts], positions, words.astype(np.int32), parents.astype(np.int32)
    ), steps


def _shared_prefixes(targets: Sequences, contexts: Longs) -> tuple[Longs, Longs]:
    """A token for each distinct prefix, and the number of the prefix before each token."""
    steps, firsts, total = np.zeros(len(targets.ids), np.int64), [], 0
    tokens, keys, radix = targets.offsets[:-1], contexts, int(targets.ids.max()) + 1
    while len(tokens):
        _, chosen, numbers = np.unique(keys, return_index=True, return_inverse=True)
        steps[tokens] = total + numbers
        firsts.append(tokens[chosen])
        total += len(chosen)
        words = targets.ids[tokens]
        tokens, keys = tokens[words != END] + 1, (numbers * radix + words)[words != END]
    return np.concatenate(firsts), steps
