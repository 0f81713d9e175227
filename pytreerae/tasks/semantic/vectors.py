"""The vector [meaning | form]: joining the two parts, and parting them at any scale."""

from __future__ import annotations

import math

import numpy as np

from pytreerae.arrays import Array, Floats, Mask, directions, unit_rows
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.form import code
from pytreerae.models.form.transcript import Held
from pytreerae.models.meaning import network
from pytreerae.text.corpus import Columns

# Of the squared length, so the most that the form moves a cosine. Stored vectors fix it.
_FORM_SHARE = 0.02


class SemanticVectors:
    def __init__(self, file: ModelFile) -> None:
        self.meaning = network.MeaningNetwork.get(file.needed_part(network.KIND))
        self._form = code.FormCode(file.needed_part(code.KIND))
        self.meaning_size = self.meaning.config.meaning_size
        self.size = self.meaning_size + self._form.size
        # Beside a meaning of length one. Even numbers from -1 to 1 have a mean square of a third.
        self._amplitude = math.sqrt(3 * _FORM_SHARE / self._form.size)

    def encode(self, trees: Columns) -> tuple[Floats, Mask]:
        """Unit vectors, or zeros for an empty tree; and whether each text was too long to hold."""
        form, is_cut = self._form.encode(trees)
        form *= np.float32(self._amplitude) * (trees.lengths > 0)[:, None]
        return unit_rows(np.hstack([self.meaning.encode(trees.single_spaced()), form])), is_cut

    def meanings(self, vectors: Array) -> Floats:
        """At unit length, from vectors of either width."""
        return directions(vectors[:, : self.meaning_size])

    def forms(self, vectors: Array) -> dict[int, Held]:
        """By row, for those that hold a sentence."""
        if vectors.shape[1] < self.size:
            return {}
        meanings, forms = np.hsplit(directions(vectors), [self.meaning_size])
        scales = np.linalg.norm(meanings, axis=1, keepdims=True) * self._amplitude
        return self._form.decode(forms / np.maximum(scales, 1e-20))
