"""The vector [meaning | form]: joining the two, and parting them at any scale."""

from __future__ import annotations

import math

import numpy as np

from pytreerae.arrays import Array, Floats, directions, leading_directions, unit_rows
from pytreerae.models.form.code import FormCode
from pytreerae.models.protocols import Encoder, Part, size_of
from pytreerae.tasks.search.space import Encoding
from pytreerae.text.sentences import Sentences


class SemanticEncoder:
    """An `Encoder` that adds a form to the vectors of another, which have unit length."""

    reads_trees = True

    def __init__(self, meaning: Encoder, form: FormCode) -> None:
        self.meaning = meaning
        self.form = form
        self.parts = (*meaning.parts, Part("form", form.size))
        self.meaning_size = size_of(meaning.parts)
        # Beside a meaning of length one. Even numbers from -1 to 1 have a mean square of a third.
        self.amplitude = math.sqrt(3 * form.share / form.size)

    def encode(self, sentences: Sentences) -> Floats:
        """Unit vectors, or zeros for a blank sentence."""
        return self.encoding(sentences).vectors

    def encoding(self, sentences: Sentences) -> Encoding:
        """The vectors, and which hold only the start of their text."""
        trees = sentences.trees
        forms, is_cut = self.form.encode(trees, goes_on=sentences.is_long)
        forms *= np.float32(self.amplitude) * (trees.lengths > 0)[:, None]
        return Encoding(unit_rows(np.hstack([self.meaning.encode(sentences), forms])), is_cut)

    def meanings_in(self, vectors: Array) -> Floats:
        """At unit length. Where the vectors have only a meaning's first parts, the rest is zero."""
        return leading_directions(vectors, self.meaning_size)

    def forms_in(self, vectors: Array) -> Floats:
        """From whole vectors, at the scale at which the form's code wrote them."""
        meanings, forms = np.hsplit(directions(vectors), [self.meaning_size])
        scales = np.linalg.norm(meanings, axis=1, keepdims=True) * self.amplitude
        return np.asarray(forms / np.maximum(scales, 1e-12))
