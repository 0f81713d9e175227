"""The values that training starts from."""

from __future__ import annotations

import math

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats
from pytreerae.errors import warn
from pytreerae.formats.source import PathLike
from pytreerae.formats.vectors import WordVectors, read_vectors
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.text.vocabulary import UNKNOWN_ID, Vocabulary, with_unseen_words

# The length that a mark adds to its node, beside a word's 1. A child's mark is about as strong as
# the child itself; the others can wait until the words around them have been taken away.
_CHILD_MARK_STRENGTH = 0.5
_OTHER_MARK_STRENGTH = 0.2
_MARK_DECODER_GAIN = 3.0
_MARK_START_LOGIT = -4.0


def with_vectors(
    vocabulary: Vocabulary, vectors: WordVectors | PathLike, unseen: int
) -> tuple[Vocabulary, WordVectors]:
    """The vocabulary with up to `unseen` more words, and the vectors, read if need be."""
    if not isinstance(vectors, WordVectors):
        vectors = read_vectors(vectors, keep=vocabulary, others=unseen)
    if not any(word in vocabulary for word in vectors.words):
        warn("the word vectors have none of the training words, which all start at random")
    return with_unseen_words(vocabulary, vectors.words, unseen), vectors


def initial_values(schema: TreeSchema, vectors: WordVectors | None) -> dict[str, Floats]:
    random = np.random.default_rng(schema.config.seed)
    values = {name: np.zeros(shape, np.float32) for name, shape in schema.shapes().items()}
    start_words(values["L"], schema.vocabulary, vectors, schema.config.whiten, random)
    if schema.config.orthogonal_gain:
        _start_orthogonal(values, schema, random)
    else:
        for array in values.values():
            if array.ndim == 3:
                limit = math.sqrt(6 / sum(array.shape[1:]))
                array[:] = (2 * random.random(array.shape, np.float32) - 1) * limit
    return values


def start_words(
    table: Floats,
    vocabulary: Vocabulary,
    vectors: WordVectors | None,
    whiten: bool,
    random: np.random.Generator,
) -> None:
    """Unit vectors: the given ones, and random ones for other words."""
    random.standard_normal(dtype=np.float32, out=table)
    if vectors is not None:
        # Of the spellings of one word, the file's first is its commonest.
        ids, rows = np.unique(vocabulary.ids(vectors.words), return_index=True)
        usable = (ids != UNKNOWN_ID) & (np.count_nonzero(vectors.vectors, axis=1)[rows] > 0)
        given = vectors.vectors[rows[usable]]
        # A covariance from few words would flatten what they have in common.
        if whiten and len(given) > 2 * table.shape[1]:
            _core.whiten(given)
        table[ids[usable]] = given
    table /= np.maximum(np.sqrt(np.einsum("ij,ij->i", table, table)), 1e-30)[:, None]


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
