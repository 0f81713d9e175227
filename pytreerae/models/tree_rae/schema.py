"""All that defines an autoencoder apart from the values of its weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Ints
from pytreerae.lazy import cached_property
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.models.tree_rae.marks import Marks
from pytreerae.models.tree_rae.slots import Slots
from pytreerae.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class TreeSchema:
    config: TreeConfig
    vocabulary: Vocabulary
    slots: Slots
    tags: list[str]  # the parts of speech with a sibling matrix of their own, after the shared one
    contractions: dict[str, str]
    vectors_digest: str = ""  # of the word vectors that training started from; never saved

    @cached_property
    def marks(self) -> Marks | None:
        return Marks(self.slots.count) if self.config.marks else None

    def sibling_matrices(self, tags: list[str]) -> Ints:
        """The sibling matrix for each of a corpus's tag strings."""
        index = {tag: matrix for matrix, tag in enumerate(self.tags, 1)}
        return np.array([index.get(tag.partition("\t")[0], 0) for tag in tags], np.int32)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Stacks of matrices are (count, outputs, inputs); a bias is a table of one row."""
        hidden, word = self.config.hidden, self.config.word_size
        shapes: dict[str, tuple[int, ...]] = {
            "L": (len(self.vocabulary), word),
            "W_v": (1, hidden, word),
            "W_r": (self.slots.count, hidden, hidden),
            "b_1": (1, hidden),
            "D_r": (self.slots.count, hidden, hidden),
            "W_sib": (1 + len(self.tags), hidden, hidden),
            "b_2": (1, hidden),
            "D_v": (1, word, hidden),
        }
        # The paper's output shares b_2, which needs one size for words and states.
        if self.config.linear_output or hidden != word:
            shapes["b_v"] = (1, word)
        if self.marks:
            width = self.marks.width
            shapes |= {"W_m": (1, hidden, width), "D_m": (1, width, hidden), "b_m": (1, width)}
        return shapes
