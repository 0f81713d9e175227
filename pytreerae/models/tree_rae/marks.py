"""Marks: the bits that each node adds to the vector beside its word.

They say which child slots the node fills, its place among its siblings, its case, and whether a
space follows it. With them the vector holds the whole sentence, not only its words.
"""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import NONE, Array, Floats, Ints, Mask
from pytreerae.nn.softmax import softmax
from pytreerae.text.casing import Case

PLACES = 12  # the last stands for all further ones
UNSURE = -1
_CERTAIN = 0.9


class Marks:
    """The columns of a node's marks. Exactly one of `places` is set, and one of `cases`."""

    def __init__(self, slot_count: int) -> None:
        self.children = slice(0, slot_count)
        self.places = slice(slot_count, slot_count + PLACES)
        self.shape = slice(0, self.places.stop)  # the marks that the tree decides
        self.cases = slice(self.places.stop, self.places.stop + len(Case))
        self.glue = self.cases.stop
        self.width = self.glue + 1
        self.surface = slice(self.shape.stop, self.width)

    def fill_shape(self, out: Floats, heads: Ints, slots: Ints, places: Ints) -> None:
        """Sets the marks that the tree decides, and clears the rest."""
        out.fill(0)
        children = np.flatnonzero(heads != NONE)
        out[heads[children], slots[children]] = 1
        out[np.arange(len(out)), self.places.start + np.minimum(places, PLACES - 1)] = 1

    def fill_surface(self, out: Floats, cases: Array, glued: Array) -> None:
        out[np.arange(len(out)), self.cases.start + cases.astype(np.intp)] = 1
        out[:, self.glue] = glued

    def probabilities(self, logits: Floats) -> Floats:
        result: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits[:, : self.width])
        for group in (self.places, self.cases):
            result[:, group] = softmax(logits[:, group])
        return result

    def likeliest_surface(self, probabilities: Floats) -> tuple[Array, Mask]:
        """Each node's case, and whether it is glued to the next word."""
        return probabilities[:, self.cases].argmax(axis=1), probabilities[:, self.glue] > 0.5

    def certain_surface(self, probabilities: Floats) -> tuple[Array, Array]:
        """The same, with UNSURE where neither is clear."""
        cases, glued = self.likeliest_surface(probabilities)
        glue = probabilities[:, self.glue]
        return (
            np.where(probabilities[:, self.cases].max(axis=1) > _CERTAIN, cases, UNSURE),
            np.where(np.maximum(glue, 1 - glue) > _CERTAIN, glued, UNSURE),
        )
