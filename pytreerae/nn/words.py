"""From texts to words, and from words to their starting vectors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from pytreerae.arrays import Floats, offsets_of
from pytreerae.errors import UsageError
from pytreerae.formats.source import PathLike
from pytreerae.formats.vectors import WordVectors
from pytreerae.models.tree_rae.initial import start_words, with_vectors
from pytreerae.tasks.classify.config import SmallModelConfig
from pytreerae.text.sequences import Sequences
from pytreerae.text.tokenise import tokenise
from pytreerae.text.tree import MOST_WORDS, Tree
from pytreerae.text.vocabulary import Vocabulary, vocabulary_of

_Row = TypeVar("_Row")
Text = str | Tree
Vectors = WordVectors | PathLike | None


def listed(rows: Iterable[_Row]) -> list[_Row]:
    if isinstance(rows, (str, Tree)):
        raise TypeError("expected a sequence; put a single text in a list")
    return list(rows)


def words_of(texts: Iterable[Text]) -> list[list[str]]:
    """In lower case. A tree is read as its text, so that it gives what that would."""
    sentences = []
    for text in texts:
        if not isinstance(text, (str, Tree)):
            raise TypeError(f"expected texts, not {type(text).__name__}")
        words = tokenise((text if isinstance(text, str) else text.text).lower())
        if len(words) > MOST_WORDS:
            raise UsageError(
                f"the text that begins {' '.join(words[:8])!r} has more than {MOST_WORDS:,} tokens"
            )
        sentences.append(_with_clitics(words))
    return sentences


def _with_clitics(words: list[str]) -> list[str]:
    """Word vectors have "do" and "n't", where the tokeniser gives "don" and "'t"."""
    for at in range(1, len(words)):
        if words[at] == "'t" and len(words[at - 1]) > 1 and words[at - 1].endswith("n"):
            words[at - 1 : at + 1] = words[at - 1][:-1], "n't"
    return words


def ids_of(sentences: Sequence[list[str]], vocabulary: Vocabulary) -> Sequences:
    lengths = np.array([len(words) for words in sentences], np.int64)
    return Sequences(
        vocabulary.ids(word for words in sentences for word in words), offsets_of(lengths)
    )


def starting_words(
    sentences: Sequence[list[str]], vectors: Vectors, config: SmallModelConfig
) -> tuple[Vocabulary, Floats]:
    """Unit vectors: the given ones whitened, and random ones for other words."""
    counts = Counter((word, False) for words in sentences for word in words)
    if not counts:
        raise UsageError("there are no sentences to train on")
    vocabulary, size = vocabulary_of(counts, None), config.word_size
    if vectors is not None:
        vocabulary, vectors = with_vectors(vocabulary, vectors, config.unseen_words)
        size = vectors.vectors.shape[1]
    table = np.zeros((len(vocabulary), size), np.float32)
    start_words(table, vocabulary, vectors, True, np.random.default_rng(config.seed))
    return vocabulary, table
