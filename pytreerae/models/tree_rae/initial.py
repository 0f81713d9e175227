"""The values that training starts from."""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats
from pytreerae.formats.vectors import WordVectors
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.nn.parameters import starting_values
from pytreerae.nn.word_tables import starting_table

# The length that a mark adds to its node, beside a word's 1. A child's mark is about as strong as
# the child itself; the others can wait until the words around them have been taken away.
_CHILD_MARK_STRENGTH = 0.5
_OTHER_MARK_STRENGTH = 0.2
_MARK_DECODER_GAIN = 3.0
_MARK_START_LOGIT = -4.0


def initial_values(schema: TreeSchema, vectors: WordVectors) -> dict[str, Floats]:
    random = np.random.default_rng(schema.config.seed)
    words = starting_table(schema.vocabulary, vectors, schema.config.whiten, random)
    values = starting_values(schema.specs(), random, L=words)
    if schema.config.orthogonal_gain:
        _start_orthogonal(values, schema, random)
    return values


def _start_orthogonal(
    values: dict[str, Floats], schema: TreeSchema, random: np.random.Generator
) -> None:
    """An encoder that loses nothing but scale, and a decoder that is its transpose."""
    config, marks = schema.config, schema.marks
    gain, word = config.orthogonal_gain, config.word_size
    random.standard_normal(dtype=np.float32, out=values["W_r"])
    _core.orthonormalise(values["W_r"])
    values["W_r"] *= gain
    values["D_r"][:] = values["W_r"].transpose(0, 2, 1)

    shape = (1, config.hidden, word + (marks.width if marks else 0))
    inputs = random.standard_normal(shape, np.float32)
    _core.orthonormalise(inputs)
    values["W_v"][:] = inputs[..., :word]
    values["D_v"][:] = inputs[..., :word].transpose(0, 2, 1)
    if marks:
        strengths = np.full(marks.width, _OTHER_MARK_STRENGTH, np.float32)
        strengths[marks.children] = _CHILD_MARK_STRENGTH
        values["W_m"][:] = inputs[..., word:] * strengths
        values["D_m"][:] = inputs[..., word:].transpose(0, 2, 1) * _MARK_DECODER_GAIN
        values["b_m"][:] = _MARK_START_LOGIT
