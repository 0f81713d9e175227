"""A corpus as the evidence for wordings is read from it."""

from __future__ import annotations

from collections import Counter

import numpy as np

from pytreerae.arrays import Array, Floats, ranges
from pytreerae.text.corpus import Columns
from pytreerae.text.sequences import Sequences
from pytreerae.text.tree import fine_tag
from pytreerae.text.vocabulary import Vocabulary, word_ids

COMMON_WORDS = 30  # by rank; these are function words, or nearly


class Text:
    """`words`, `upos` and `tags` run beside `sentences.ids`, with a blank around each sentence."""

    def __init__(self, columns: Columns, vocabulary: Vocabulary) -> None:
        self.vocabulary, forms = vocabulary, columns.forms
        ids = word_ids(columns, vocabulary)
        self.sentences = Sequences(ids, columns.offsets).padded(1, 1)
        self._places = ranges(self.sentences.offsets[:-1] + 1, columns.lengths)
        tags = [name.split("\t") for name in columns.tags.names]
        self.words = self._spread([name.lower() for name in forms.names], forms.ids, "")
        self.upos = self._spread([upos for upos, _, _ in tags], columns.tags.ids, "PUNCT")
        fine = [fine_tag(*fields) for fields in tags]
        self.tags = self._spread(fine, columns.tags.ids, "")
        joined = columns.relations.is_among("conj")
        pairs = np.sort([ids[joined], ids[columns.absolute_heads()[joined]]], axis=0)
        self._joined = Counter(zip(*pairs.tolist(), strict=True))

    def _spread(self, names: list[str], ids: Array, blank: str) -> list[str]:
        cells = np.full(len(self.sentences.ids), len(names), np.int32)
        cells[self._places] = ids
        strings: list[str] = np.array([*names, blank], object)[cells].tolist()
        return strings

    def is_common(self, phrase: str) -> bool:
        return 0 < self.vocabulary._index.get(phrase, 0) < 4 * COMMON_WORDS

    def is_plain(self, phrase: str) -> bool:
        """Whether its words are known, and neither names nor numbers."""
        forms = (self.vocabulary._forms[index] for index in self.vocabulary.ids(phrase.split(" ")))
        return all(form.isalpha() and form == form.lower() for form in forms)

    def cosine(self, a: str, b: str, vectors: Floats) -> float:
        """Of the rarest word of each phrase."""
        first, second = (vectors[self.vocabulary.ids(phrase.split(" ")).max()] for phrase in (a, b))
        return float(first @ second)

    def times_joined(self, a: int, b: int) -> int:
        return self._joined[min(a, b), max(a, b)]

    def contrasts(self, a: str, b: str, support: float) -> bool:
        """Nobody writes "a couch and a sofa", but "red and blue" and "a man and a woman" abound."""
        first, second = self.vocabulary.ids([a.rpartition(" ")[2], b.rpartition(" ")[2]]).tolist()
        return self.times_joined(first, second) > 1 + 0.15 * support
