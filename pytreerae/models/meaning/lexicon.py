"""What the network reads of each word: its rows in the tables, and its letter n-grams."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints, hash_of, hashes_of, offsets_of, ranges, unit_rows
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.meaning.config import MeaningConfig
from pytreerae.nn.word_tables import (
    Vectors,
    get_vocabulary,
    given_vectors,
    put_vocabulary,
    with_vectors,
)
from pytreerae.text.corpus import Columns
from pytreerae.text.sequences import Sequences
from pytreerae.text.vocabulary import Vocabulary, merged, vocabulary_of, word_key

KINDS = 8  # letters, a number, a mixture or symbols; each with a given vector or without
_MOST_LETTERS = 64
# For trees that have no features. Those that do teach their own language's.
_ENGLISH_NEGATORS = "not n't nt no never nothing nobody none nowhere neither nor cannot".split()


class Words(NamedTuple):
    """An entry for each word type."""

    ids: Ints  # in the vocabulary
    kinds: Array
    negates: Array
    ngrams: Sequences

    def take(self, types: Array) -> Words:
        return Words(
            self.ids[types], self.kinds[types], self.negates[types], self.ngrams.take(types)
        )


def key_of(form: str) -> str:
    return word_key(form).replace("’", "'").replace("‘", "'").replace("“", '"').replace("”", '"')


@dataclass
class Lexicon:
    vocabulary: Vocabulary
    vectors: Array  # the given ones at unit length, in 16 bits; zeros for a word that has none
    negators: list[str]
    relations: list[str]  # after a first row of each table, for any other

    @staticmethod
    def learn(trees: Columns, vectors: Vectors, config: MeaningConfig) -> Lexicon:
        counts, negating = _counts_of(trees), Counter[str]()
        is_negative = trees.tags.is_among(*(tag for tag in trees.tags.names if "=Neg" in tag))
        for form, count in trees.forms.take(is_negative).counts().items():
            negating[key_of(form)] += count
        learned = [word for word, count in negating.items() if count > 5 + counts[word, False] / 2]
        vocabulary, vectors = with_vectors(
            vocabulary_of(counts, None), vectors, config.unseen_words, config.word_size
        )
        ids, given = given_vectors(vocabulary, vectors)
        table = np.zeros((len(vocabulary) if len(ids) else 1, given.shape[1]), np.float16)
        table[ids] = _half_whitened(given)
        negators = sorted({*learned, *_ENGLISH_NEGATORS})
        return Lexicon(vocabulary, table, negators, sorted(trees.relations.counts()))

    def extended(self, trees: Columns) -> Lexicon:
        """With their words too, which count for at least as much as all the text before."""
        old, own = self.vocabulary, vocabulary_of(_counts_of(trees), None)
        factor = max(1, int(old._counts.sum() // own._counts.sum()))
        vocabulary = merged(old, Vocabulary(own._forms, factor * own._counts))
        rows = old.ids(vocabulary._forms) if len(self.vectors) > 1 else [0]
        return Lexicon(vocabulary, self.vectors[rows], self.negators, self.relations)

    def put(self, file: ModelFile) -> None:
        put_vocabulary(file, self.vocabulary)
        file.tensors["vectors"] = self.vectors
        file.put_strings("negators", self.negators)
        file.put_strings("relations", self.relations)

    @staticmethod
    def get(file: ModelFile, word_size: int) -> Lexicon:
        vocabulary, vectors = (
            get_vocabulary(file),
            file.tensor("vectors", np.float16, (None, word_size)),
        )
        if len(vectors) not in (1, len(vocabulary)):
            raise ValueError("its word vectors do not fit its vocabulary")
        return Lexicon(vocabulary, vectors, file.strings("negators"), file.strings("relations"))

    def read(self, forms: Sequence[str], ngram_rows: int) -> Words:
        keys, negators = list(map(key_of, forms)), frozenset(self.negators)
        ids = self.vocabulary.ids(keys)
        has_vector = self.vectors.view(np.uint16).take(ids, axis=0, mode="clip").any(axis=1)
        kinds = 2 * np.fromiter(map(_kind_of, keys), int, len(keys)) + has_vector
        negates = np.fromiter(map(negators.__contains__, keys), bool, len(keys))
        return Words(ids, kinds, negates, _ngrams(keys, ngram_rows))


def _counts_of(trees: Columns) -> Counter[tuple[str, bool]]:
    counts = Counter[tuple[str, bool]]()
    for form, count in trees.forms.counts().items():
        counts[key_of(form), False] += count
    return counts


def _kind_of(word: str) -> int:
    if word.isalpha():
        return 0
    return 1 if any(map(str.isdigit, word)) else 2 if any(map(str.isalpha, word)) else 3


def _ngrams(words: Sequence[str], rows: int) -> Sequences:
    """A row for each three letters, with the word's two edges as letters, and for the whole."""
    marked = [f"<{word[:_MOST_LETTERS]}>" for word in words]
    text = "".join([*marked, " "]).encode("utf-32-le", "surrogatepass")
    points = np.frombuffer(text, "<u4").astype(np.uint64)
    counts = np.fromiter(map(len, marked), np.int64, len(marked)) - 1
    at, offsets = ranges(offsets_of(counts + 1)[:-1], counts), offsets_of(counts)
    keys = points[at] << np.uint64(42) | points[at + 1] << np.uint64(21) | points[at + 2]
    keys[offsets[1:] - 1] = list(map(hash_of, words))
    return Sequences(
        ((hashes_of(keys) >> np.uint64(32)) % np.uint64(rows)).astype(np.int32), offsets
    )


def _half_whitened(given: Floats) -> Floats:
    """Halfway from centred to whitened, which keeps some of what broad directions weigh."""
    if len(given) <= 2 * given.shape[1]:  # too few for a covariance
        return unit_rows(given)
    _core.whiten(white := given.copy())
    return unit_rows(unit_rows(white) + unit_rows(given - given.mean(axis=0)))
