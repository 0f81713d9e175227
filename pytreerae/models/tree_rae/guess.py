"""What decoding believes about a batch of sentences, and what it settles on."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from pytreerae.arrays import NONE, Array, Floats, Ints, Mask
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.models.tree_rae.word_search import SHORTLIST

# The distance that float32 rounding leaves between two encodings of one sentence.
EXACT_DISTANCE = 3e-6


@dataclass
class Reading:
    """One decoded sentence, with an entry for each word in reading order."""

    words: Ints
    heads: Ints  # from 0, with NONE for the root
    slots: Ints
    cases: Array  # a Case, or UNSURE
    glued: Array  # 1 if no space follows, or UNSURE
    distance: float  # from its encoding to the vector, over the vector's length


@dataclass
class Guess:
    """A row for each node. Each sentence's nodes are together."""

    sentences: Ints
    heads: Ints
    slots: Ints
    siblings: Ints
    sibling_matrices: Ints

    # Set when a node is first seen
    is_new: Mask
    word_priors: Floats  # the decoder's output
    mark_priors: Floats
    gains: Floats  # how much of the square of a change at this node reaches the root

    # Revised at each step
    x: Floats  # the expected word vector
    marks: Floats  # the probability of each mark
    words: Ints
    rare_words: Ints
    searched_at: Floats  # the precision at the last search of the rare words; 0 before any

    @staticmethod
    def blank(schema: TreeSchema, sentences: Array, heads: Array, slots: Array) -> Guess:
        size, word_size = len(sentences), schema.config.word_size
        mark_count = schema.marks.width if schema.marks else 0
        return Guess(
            sentences=sentences.astype(np.int32),
            heads=heads.astype(np.int32),
            slots=slots.astype(np.int32),
            siblings=np.full(size, NONE, np.int32),
            sibling_matrices=np.zeros(size, np.int32),
            is_new=np.ones(size, bool),
            word_priors=np.zeros((size, word_size), np.float32),
            mark_priors=np.zeros((size, mark_count), np.float32),
            gains=np.zeros(size, np.float32),
            x=np.zeros((size, word_size), np.float32),
            marks=np.zeros((size, mark_count), np.float32),
            words=np.zeros(size, np.int32),
            rare_words=np.zeros((size, SHORTLIST), np.int32),
            searched_at=np.zeros(size, np.float32),
        )

    def __len__(self) -> int:
        return len(self.heads)

    @property
    def roots(self) -> Ints:
        return np.flatnonzero(self.heads == NONE).astype(np.int32)

    def take(self, nodes: Array) -> Guess:
        """These nodes, in this order. They must include their heads."""
        numbers = np.full(len(self) + 1, NONE, np.int32)  # the last entry keeps NONE as it is
        numbers[nodes] = np.arange(len(nodes))
        taken = Guess(**{field.name: getattr(self, field.name)[nodes] for field in fields(self)})
        taken.heads, taken.siblings = numbers[taken.heads], numbers[taken.siblings]
        return taken

    def of_sentences(self, chosen: Mask) -> Guess:
        kept = chosen[self.sentences]
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def extended(self, more: Guess) -> Guess:
        """With more nodes, whose heads are among the present ones."""
        names = [field.name for field in fields(self)]
        both = Guess(**{n: np.concatenate([getattr(self, n), getattr(more, n)]) for n in names})
        return both.take(np.argsort(both.sentences, kind="stable"))
