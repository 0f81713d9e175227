"""What the network reads of each word: its vectors, and the features of its spelling."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Ints, Longs
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.vectors import WordVectors
from pytreerae.lazy import cached_property
from pytreerae.models.parser.characters import describe
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.signs import COMMONER_SIGNS
from pytreerae.models.parser.whole_tokens import stand_in
from pytreerae.nn.word_tables import (
    Vectors,
    get_vocabulary,
    given_vectors,
    put_vocabulary,
    with_vectors,
)
from pytreerae.text.corpus import Strings
from pytreerae.text.vocabulary import Vocabulary, vocabulary_of, word_key

_LEAST_COUNT = 2  # of a word or a feature that gets a trained vector
_VECTOR_SCALE = 0.6  # the root mean square of the given vectors' numbers


@dataclass
class Lexicon:
    """The words and spellings that a parser knows.

    Attributes:
        vocabulary: The first of its words also have a trained vector.
        vectors: The given ones, in 16 bits; zeros for a word that has none.
        features: The sorted hashes of spelling features. Each is a row of a table, after a first
            row for those that training never saw.
    """

    vocabulary: Vocabulary
    vectors: Array
    features: Longs

    @staticmethod
    def learn(forms: Strings, vectors: Vectors, config: ParserConfig) -> Lexicon:
        """Gathers a treebank's `forms`, and as many words of `vectors` as `config` allows."""
        counts = Counter[str]()
        for form, count in forms.counts().items():
            counts[stand_in(form)] += count
        inside_sentences = Counter({(word, False): count for word, count in counts.items()})
        seen = vocabulary_of(inside_sentences, None)
        vocabulary, given = with_vectors(seen, vectors, config.unseen_words, config.word_size)
        return Lexicon(vocabulary, _vector_table(vocabulary, given), _common_features(counts))

    def to_file(self, file: ModelFile) -> None:
        """Adds its tensors to a parser's file."""
        put_vocabulary(file, self.vocabulary)
        file.tensors["vectors"] = self.vectors
        file.tensors["features"] = self.features

    @staticmethod
    def from_file(file: ModelFile, word_size: int) -> Lexicon:
        """Opens the lexicon of a parser's file. Raises ValueError or KeyError if it is damaged."""
        vectors = file.tensor("vectors", np.float16, (None, word_size))
        if not len(vectors):
            raise ValueError("it has no word vectors")
        return Lexicon(get_vocabulary(file), vectors, file.tensor("features", np.int64, (None,)))

    @property
    def trained_words(self) -> int:
        """How many words have a trained vector, with the unknown one."""
        return 1 + int(np.count_nonzero(self.vocabulary.counts[1:] >= _LEAST_COUNT))

    def read(self, forms: list[str]) -> tuple[Ints, Ints]:
        """Looks forms up.

        Args:
            forms: Words as they are written.

        Returns:
            Each one's place in the vocabulary, and a row of its spelling features.
        """
        return self._index.read(forms, self._reading, describe)

    def _reading(self, form: str) -> tuple[str, str]:
        """The word that is read for a form, and its key. The core asks for unusual forms only."""
        word = stand_in(form)
        if word in COMMONER_SIGNS:
            word = self._unseen_signs.get(word, word)
        return word, word_key(word)

    @cached_property
    def _index(self) -> _core.Lexicon:
        return _core.Lexicon(self.vocabulary.forms, word_key, self.features)

    @cached_property
    def _unseen_signs(self) -> dict[str, str]:
        """For each sign that training hardly met, one of the same use that it did meet."""
        trained = set(self.vocabulary.forms[: self.trained_words])
        return {
            sign: commoner
            for sign, commoner in COMMONER_SIGNS.items()
            if sign not in trained and commoner in trained
        }


def _vector_table(vocabulary: Vocabulary, vectors: WordVectors) -> Array:
    """With no vectors, one row of zeros serves every word."""
    count = len(vocabulary) if len(vectors) else 1
    table = np.zeros((count, vectors.vectors.shape[1]), np.float16)
    ids, given = given_vectors(vocabulary, vectors)
    if len(ids):
        table[ids] = given * (_VECTOR_SCALE / np.sqrt(np.square(given, dtype=float).mean()))
    return table


def _common_features(counts: Counter[str]) -> Longs:
    """Training also meets each word in lower case and in capitals."""
    cases = (str, str.lower, str.upper)
    hashes = _core.spelling_features([case(word) for case in cases for word in counts], describe)
    features, rows = np.unique(hashes, return_inverse=True)
    weights = np.tile(list(counts.values()), len(cases)).repeat(hashes.shape[1])
    totals = np.bincount(rows.ravel(), weights)
    return np.asarray(features[totals >= len(cases) * _LEAST_COUNT])
