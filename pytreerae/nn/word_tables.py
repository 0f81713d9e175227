"""Tables of word vectors: how they start, and their vocabulary's place in a model file."""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats, Ints
from pytreerae.errors import warn
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.formats.vectors import WordVectors, read_vectors
from pytreerae.text.vocabulary import UNKNOWN_ID, Vocabulary, with_unseen_words

Vectors = WordVectors | PathLike | None


def with_vectors(
    vocabulary: Vocabulary, vectors: Vectors, unseen: int, size: int
) -> tuple[Vocabulary, WordVectors]:
    """The vocabulary with up to `unseen` more words, and the vectors, read if need be. With no
    vectors, they are an empty table of `size` columns."""
    if vectors is None:
        return vocabulary, WordVectors([], np.zeros((0, size), np.float32))
    if not isinstance(vectors, WordVectors):
        vectors = read_vectors(vectors, keep=vocabulary, others=unseen)
    if not any(word in vocabulary for word in vectors.words):
        warn("the word vectors have none of the training words, which all start at random")
    return with_unseen_words(vocabulary, vectors.words, unseen), vectors


def given_vectors(vocabulary: Vocabulary, vectors: WordVectors) -> tuple[Ints, Floats]:
    """The words that have a vector, and a copy of those."""
    # Of the spellings of one word, the file's first is its commonest.
    ids, rows = np.unique(vocabulary.ids(vectors.words), return_index=True)
    usable = (ids != UNKNOWN_ID) & (np.count_nonzero(vectors.vectors, axis=1)[rows] > 0)
    return ids[usable], vectors.vectors[rows[usable]]


def starting_table(
    vocabulary: Vocabulary, vectors: WordVectors, whiten: bool, random: np.random.Generator
) -> Floats:
    """Unit vectors: the given ones, and random ones for other words."""
    table = random.standard_normal((len(vocabulary), vectors.vectors.shape[1]), np.float32)
    ids, given = given_vectors(vocabulary, vectors)
    # A covariance from few words would flatten what they have in common.
    if whiten and len(given) > 2 * table.shape[1]:
        _core.whiten(given)
    table[ids] = given
    table /= np.maximum(np.sqrt(np.einsum("ij,ij->i", table, table)), 1e-30)[:, None]
    return table


def put_vocabulary(file: ModelFile, vocabulary: Vocabulary) -> None:
    file.put_strings("vocabulary.forms", vocabulary._forms)
    file.tensors["vocabulary.counts"] = vocabulary._counts


def get_vocabulary(file: ModelFile) -> Vocabulary:
    forms = file.strings("vocabulary.forms")
    counts = file.tensor("vocabulary.counts", np.int64, (len(forms),))
    if counts.min() < 0 or not all(forms):
        raise ValueError("a word is empty, or its count negative")
    return Vocabulary(forms, counts)
