"""The fluency model: a pruned Kneser-Ney, which reads a rare word as its part of speech."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from pytreerae.arrays import Array, Floats, Ints
from pytreerae.formats.model_file import ModelFile
from pytreerae.lazy import cached_property
from pytreerae.nn.kneser_ney import KneserNey
from pytreerae.text.corpus import Columns
from pytreerae.text.sequences import Sequences
from pytreerae.text.vocabulary import Vocabulary, word_ids

ORDER = 4
_MOST_WORDS = 8000
_LEAST_COUNT = 3
_CLASSES = {upos: number for number, upos in enumerate("NUM NOUN PROPN VERB ADJ ADV".split(), 2)}
_OTHER, _FIRST_WORD = 1, 2 + len(_CLASSES)  # 0 ends a sentence


class Fluency:
    def __init__(self, vocabulary: Vocabulary, values: dict[str, Array]) -> None:
        self._vocabulary, self._values = vocabulary, values
        self._words = min(
            _MOST_WORDS, 1 + int(np.count_nonzero(vocabulary._counts[1:] >= _LEAST_COUNT))
        )

    @staticmethod
    def learn(columns: Columns, vocabulary: Vocabulary) -> Fluency:
        model, upos = Fluency(vocabulary, {}), columns.upos
        classes = Fluency.classes(upos.names)
        tokens = model.tokens(word_ids(columns, vocabulary), classes[upos.ids])
        sentences = Sequences(tokens, np.unique(columns.offsets)).padded(0, 1)
        values = KneserNey.train(sentences, ORDER, _FIRST_WORD + model._words, least=2).values
        return Fluency(vocabulary, {name: _narrowed(array) for name, array in values.items()})

    def put(self, file: ModelFile) -> None:
        file.tensors |= self._values

    @staticmethod
    def get(file: ModelFile, vocabulary: Vocabulary) -> Fluency:
        KneserNey(ORDER, 1, file.tensors)  # checks the shapes
        return Fluency(vocabulary, file.tensors)

    @staticmethod
    def classes(upos: Iterable[str]) -> Ints:
        return np.array([_CLASSES.get(name, _OTHER) for name in upos], np.int32)

    def tokens(self, words: Ints, classes: Ints) -> Ints:
        """What the model reads for words of the vocabulary. All numbers read alike."""
        is_own = (words > 0) & (words < self._words) & (classes != _CLASSES["NUM"])
        return np.where(is_own, words + _FIRST_WORD, classes).astype(np.int32)

    def within_class(self, words: Ints, tokens: Ints) -> Floats:
        """Without this term, a rare word would be as likely as all of its class together."""
        counts = self._vocabulary._counts
        shares = np.log((np.where(words > 0, counts[words], 0) + 1) / self._class_size)
        return np.where(tokens < _FIRST_WORD, np.minimum(shares, 0), 0).astype(np.float32)

    def log_probabilities(self, tokens: Sequences) -> Array:
        """Of each token."""
        return self._model.of_sequences(tokens)

    def totals(self, sentences: Sequences, classes: Ints) -> Array:
        """The log-probability of each sentence of vocabulary ids, with its end."""
        tokens = self.tokens(sentences.ids, classes)
        ended = Sequences(tokens, sentences.offsets).padded(0, 1)
        shares = np.bincount(
            sentences.owners, self.within_class(sentences.ids, tokens), len(sentences)
        )
        return np.add.reduceat(self.log_probabilities(ended), ended.offsets[:-1]) + shares

    @cached_property
    def _class_size(self) -> float:
        return 1 + float(self._vocabulary._counts[self._words :].sum()) / len(_CLASSES)

    @cached_property
    def _model(self) -> KneserNey:
        wide = {
            n: v.astype(np.int64 if n.startswith("keys") else np.float32)
            for n, v in self._values.items()
        }
        return KneserNey(ORDER, _FIRST_WORD + self._words, wide)


def _narrowed(array: Array) -> Array:
    if array.dtype.kind == "f":
        return array.astype(np.float16)
    return array.astype(np.uint32) if array.max(initial=0) < 1 << 32 else array
