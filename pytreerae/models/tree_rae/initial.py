"""The values that training starts from."""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array
from pytreerae.formats.vectors import WordVectors
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.nn.parameters import starting_values
from pytreerae.nn.transforms import as_matrices, random_transforms
from pytreerae.nn.word_tables import starting_table

# The length that a mark adds to its node, beside a word's 1. A child's mark is about as strong as
# the child itself; the others can wait until the words around them have been taken away.
_CHILD_MARK_STRENGTH = 0.5
_OTHER_MARK_STRENGTH = 0.2
_MARK_DECODER_GAIN = 3.0
_MARK_START_LOGIT = -4.0


def initial_values(schema: TreeSchema, vectors: WordVectors) -> dict[str, Array]:
    random = np.random.default_rng(schema.config.seed)
    words = starting_table(schema.vocabulary, vectors, schema.config.whiten, random)
    values: dict[str, Array] = starting_values(schema.specs(), random, L=words)
    if schema.config.orthogonal_gain:
        _start_edges(values, schema, random)
        _start_inputs(values, schema, random)
    return values


def _start_edges(values: dict[str, Array], schema: TreeSchema, random: np.random.Generator) -> None:
    """An encoder that loses nothing but scale, and a decoder that is its transpose."""
    config = schema.config
    if schema.transforms:
        places, signs = random_transforms(schema.slots.count + 1, config.hidden, config.seed)
        values["W_r.places"] = places[1:]
        values["W_r.factors"] = signs[1:] * np.float32(config.orthogonal_gain)
        return
    random.standard_normal(dtype=np.float32, out=values["W_r"])
    _core.orthonormalise(values["W_r"])
    values["W_r"] *= config.orthogonal_gain
    values["D_r"][:] = values["W_r"].transpose(0, 2, 1)


def _start_inputs(
    values: dict[str, Array], schema: TreeSchema, random: np.random.Generator
) -> None:
    """The words and the marks take different columns of one orthogonal matrix."""
    config, marks = schema.config, schema.marks
    word = config.word_size
    strengths = np.full(word + (marks.width if marks else 0), _OTHER_MARK_STRENGTH, np.float32)
    strengths[:word] = 1
    parts = {"W_v": slice(word)}
    if marks:
        parts["W_m"] = slice(word, len(strengths))
        strengths[word:][marks.children] = _CHILD_MARK_STRENGTH

    if "W_v" in schema.transforms:
        places, signs = random_transforms(1, config.hidden, config.seed)
        inputs = as_matrices(places, signs, config.hidden)
        for name, columns in parts.items():
            values[f"{name}.places"] = places[:, columns].copy()
            values[f"{name}.factors"] = signs[:, columns] * strengths[columns]
    else:
        inputs = random.standard_normal((1, config.hidden, len(strengths)), np.float32)
        _core.orthonormalise(inputs)
        for name, columns in parts.items():
            values[name][:] = inputs[..., columns] * strengths[columns]
    values["D_v"][:] = inputs[..., :word].transpose(0, 2, 1)
    if marks:
        values["D_m"][:] = inputs[..., parts["W_m"]].transpose(0, 2, 1) * _MARK_DECODER_GAIN
        values["b_m"][:] = _MARK_START_LOGIT
