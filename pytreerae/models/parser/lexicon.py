"""What the network reads of each word: its vectors, and the features of its spelling."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Array, Ints, Longs, find_sorted, hashes_of
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.parser.characters import Characters
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.whole_tokens import stand_in
from pytreerae.nn.word_tables import (
    Vectors,
    get_vocabulary,
    given_vectors,
    put_vocabulary,
    with_vectors,
)
from pytreerae.text.corpus import Strings
from pytreerae.text.vocabulary import Vocabulary, vocabulary_of

_PREFIXES, _SUFFIXES = np.array([[1], [2], [3]]), np.array([[1], [2], [3], [4], [5]])
_LEAST_COUNT = 2
_VECTOR_SCALE = 0.6  # the root mean square of the given vectors' numbers


@dataclass
class Lexicon:
    """The first words of the vocabulary also have a trained vector. Spelling features are rows of
    a table, after a first row for those that training never saw."""

    vocabulary: Vocabulary
    vectors: Array  # the given ones, in 16 bits; zeros for a word that has none
    features: Longs  # their sorted hashes

    @staticmethod
    def learn(forms: Strings, vectors: Vectors, config: ParserConfig) -> Lexicon:
        counts = Counter[tuple[str, bool]]()
        for form, count in forms.counts().items():
            counts[stand_in(form), False] += count
        vocabulary, vectors = with_vectors(
            vocabulary_of(counts, None), vectors, config.unseen_words, config.word_size
        )
        table = np.zeros(
            (len(vocabulary) if len(vectors) else 1, vectors.vectors.shape[1]), np.float16
        )
        if len((found := given_vectors(vocabulary, vectors))[0]):
            ids, given = found
            table[ids] = given * (_VECTOR_SCALE / np.sqrt(np.square(given, dtype=float).mean()))
        words = [form for form, _ in counts]
        keys = _spelling([*words, *map(str.lower, words), *map(str.upper, words)])
        features, rows = np.unique(keys, return_inverse=True)
        totals = np.bincount(rows.ravel(), np.tile(list(counts.values()), 3 * len(keys)))
        return Lexicon(vocabulary, table, features[totals >= 3 * _LEAST_COUNT])

    def put(self, file: ModelFile) -> None:
        put_vocabulary(file, self.vocabulary)
        file.tensors |= {"vectors": self.vectors, "features": self.features}

    @staticmethod
    def get(file: ModelFile, word_size: int) -> Lexicon:
        vectors = file.tensor("vectors", np.float16, (None, word_size))
        if not len(vectors):
            raise ValueError("it has no word vectors")
        return Lexicon(get_vocabulary(file), vectors, file.tensor("features", np.int64, (None,)))

    @property
    def trained_words(self) -> int:
        return 1 + int(np.count_nonzero(self.vocabulary._counts[1:] >= _LEAST_COUNT))

    def read(self, forms: Sequence[str]) -> tuple[Ints, Ints]:
        """Each form's word, and a row for each of the features of its spelling."""
        words = list(map(stand_in, forms))
        keys = _spelling(words)
        rows, found = find_sorted(self.features, keys)
        return self.vocabulary.ids(words), np.where(found, rows + 1, 0).astype(np.int32)


def _spelling(words: Sequence[str]) -> Longs:
    """The shape, which alone shows the case; prefixes; and suffixes."""
    text = Characters(words)
    starts, ends = text.starts, text.ends
    prefixes = text.letters(starts, np.minimum(starts + _PREFIXES, ends))
    suffixes = text.letters(np.maximum(ends - _SUFFIXES, starts), ends)
    keys = np.vstack([text.shape(starts, ends), prefixes, suffixes])
    return np.asarray(keys + hashes_of(np.arange(len(keys)))[:, None]).view(np.int64)
