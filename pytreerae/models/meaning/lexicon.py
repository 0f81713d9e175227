"""What the network reads of each word: its rows in the tables, and its letter n-grams."""

from __future__ import annotations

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
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.sequences import Sequences
from pytreerae.text.vocabulary import FormCounts, Vocabulary, merged, vocabulary_of, word_key
from pytreerae.training.distributed.shared_trees import SharedTrees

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


class Usage(NamedTuple):
    """The words and relations of a corpus."""

    counts: FormCounts
    negators: list[str]  # the words that the parser mostly marks as negative, and those of English
    relations: list[str]

    @staticmethod
    def of(trees: SharedTrees) -> Usage:
        """The same on every rank."""
        counts = trees.total(lambda part: _counts_of(part.forms))
        tagged = [
            word
            for (word, opens), count in trees.total(_negative_counts).items()
            if count > 5 + counts[word, opens] / 2
        ]
        relations = trees.total(lambda part: part.relations.counts())
        return Usage(counts, sorted({*tagged, *_ENGLISH_NEGATORS}), sorted(relations))


def key_of(form: str) -> str:
    """What a form is looked up by: its `word_key`, with straight quotes."""
    return word_key(form).replace("’", "'").replace("‘", "'").replace("“", '"').replace("”", '"')


@dataclass
class Lexicon:
    """All that the network knows of words and relations, apart from its weights."""

    vocabulary: Vocabulary
    vectors: Array  # the given ones at unit length, in 16 bits; zeros for a word that has none
    negators: list[str]
    relations: list[str]  # after a first row of each table, for any other

    @staticmethod
    def learn(usage: Usage, vectors: Vectors, config: MeaningConfig) -> Lexicon:
        """The words of a corpus, and the commonest others that have a vector."""
        vocabulary, vectors = with_vectors(
            vocabulary_of(usage.counts, None), vectors, config.unseen_words, config.word_size
        )
        ids, given = given_vectors(vocabulary, vectors)
        table = np.zeros((len(vocabulary) if len(ids) else 1, given.shape[1]), np.float16)
        table[ids] = _half_whitened(given)
        return Lexicon(
            vocabulary=vocabulary,
            vectors=table,
            negators=usage.negators,
            relations=usage.relations,
        )

    def extended(self, usage: Usage) -> Lexicon:
        """With a corpus's words too, which count for at least as much as all the text before."""
        old = self.vocabulary
        new = vocabulary_of(usage.counts, None)
        factor = max(1, int(old.counts.sum() // new.counts.sum()))
        vocabulary = merged(old, Vocabulary(new.forms, factor * new.counts))
        rows = old.ids(vocabulary.forms) if len(self.vectors) > 1 else [0]
        return Lexicon(vocabulary, self.vectors[rows], self.negators, self.relations)

    def given_vectors(self, words: list[str]) -> Floats:
        """Of unit length, or zeros for a word that has none."""
        return self.vectors.take(self.vocabulary.ids(words), axis=0, mode="clip").astype(np.float32)

    def add_to(self, file: ModelFile) -> None:
        """Stores it in the meaning's file."""
        put_vocabulary(file, self.vocabulary)
        file.tensors["vectors"] = self.vectors
        file.put_strings("negators", self.negators)
        file.put_strings("relations", self.relations)

    @staticmethod
    def from_file(file: ModelFile, word_size: int) -> Lexicon:
        """Reads what `add_to` stored."""
        vocabulary = get_vocabulary(file)
        vectors = file.tensor("vectors", np.float16, (None, word_size))
        if len(vectors) not in (1, len(vocabulary)):
            raise ValueError("its word vectors do not fit its vocabulary")
        return Lexicon(vocabulary, vectors, file.strings("negators"), file.strings("relations"))

    def read(self, forms: Sequence[str], ngram_rows: int) -> Words:
        """An entry for each form, known or not."""
        keys = [key_of(form) for form in forms]
        negators = frozenset(self.negators)
        ids = self.vocabulary.ids(keys)
        has_vector = self.vectors.view(np.uint16).take(ids, axis=0, mode="clip").any(axis=1)
        kinds = 2 * np.fromiter(map(_kind_of, keys), int, len(keys)) + has_vector
        negates = np.fromiter(map(negators.__contains__, keys), bool, len(keys))
        return Words(ids, kinds, negates, _ngrams(keys, ngram_rows))


def _counts_of(forms: Strings) -> FormCounts:
    """As `vocabulary_of` takes them. Case does not count, so nor does opening a sentence."""
    counts = FormCounts()
    for form, count in forms.counts().items():
        counts[key_of(form), False] += count
    return counts


def _negative_counts(trees: Columns) -> FormCounts:
    is_negative = trees.tags.is_among(*(tag for tag in trees.tags.names if "=Neg" in tag))
    return _counts_of(trees.forms.take(is_negative))


def _kind_of(word: str) -> int:
    if word.isalpha():
        return 0
    if any(map(str.isdigit, word)):
        return 1
    return 2 if any(map(str.isalpha, word)) else 3


def _ngrams(words: Sequence[str], rows: int) -> Sequences:
    """A row for each three letters, with the word's two edges as letters, and for the whole."""
    marked = [f"<{word[:_MOST_LETTERS]}>" for word in words]
    text = "".join([*marked, " "]).encode("utf-32-le", "surrogatepass")
    points = np.frombuffer(text, "<u4").astype(np.uint64)
    counts = np.fromiter(map(len, marked), np.int64, len(marked)) - 1
    starts = ranges(offsets_of(counts + 1)[:-1], counts)
    keys = (
        points[starts] << np.uint64(42) | points[starts + 1] << np.uint64(21) | points[starts + 2]
    )
    offsets = offsets_of(counts)
    keys[offsets[1:] - 1] = list(map(hash_of, words))  # in place of the last, which runs over
    ids = (hashes_of(keys) >> np.uint64(32)) % np.uint64(rows)
    return Sequences(ids.astype(np.int32), offsets)


def _half_whitened(given: Floats) -> Floats:
    """Halfway from centred to whitened, which keeps some of what broad directions weigh."""
    if len(given) <= 2 * given.shape[1]:  # too few for a covariance
        return unit_rows(given)
    white = given.copy()
    _core.whiten(white)
    return unit_rows(unit_rows(white) + unit_rows(given - given.mean(axis=0)))
