"""The tags that each common word takes, so that an open node gets a word that agrees."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Longs
from pytreerae.formats.model_file import ModelFile
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.tree import UNSPECIFIED
from pytreerae.text.vocabulary import Vocabulary, word_ids

_MOST_WORDS = 8000
_LEAST_SHARE = 0.1


class WordTags:
    def __init__(self, words: Longs, tags: Strings) -> None:
        """A row for each word and tag. A tag is UPOS and XPOS, with a tab between."""
        self._words, self._tags = words, tags

    @staticmethod
    def learn(columns: Columns, vocabulary: Vocabulary) -> WordTags:
        coarse = [name.rpartition("\t")[0] for name in columns.tags.names]
        names, numbers = np.unique(coarse, return_inverse=True)
        words = word_ids(columns, vocabulary)
        common = (words > 0) & (words < _MOST_WORDS)
        keys = words[common].astype(np.int64) * len(names) + numbers[columns.tags.ids[common]]
        keys, counts = np.unique(keys, return_counts=True)
        kept = keys[counts >= _LEAST_SHARE * vocabulary._counts[keys // len(names)]]
        return WordTags(kept // len(names), Strings.of(names[kept % len(names)].tolist()))

    def words(self, upos: str, xpos: str) -> Longs:
        """A tag that is not given allows any."""
        pairs = (name.split("\t") for name in self._tags.names)
        fits = [
            upos in (UNSPECIFIED, a) and (UNSPECIFIED in (xpos, b) or xpos == b) for a, b in pairs
        ]
        return np.unique(self._words[np.array(fits, bool)[self._tags.ids]])

    def put(self, file: ModelFile) -> None:
        file.tensors |= {"tags.words": self._words, "tags.ids": self._tags.ids}
        file.put_strings("tags.names", self._tags.names)

    @staticmethod
    def get(file: ModelFile, vocabulary: Vocabulary) -> WordTags:
        words, names = file.tensor("tags.words", np.int64, (None,)), file.strings("tags.names")
        ids = file.tensor("tags.ids", np.int32, words.shape)
        if np.any((words < 0) | (words >= len(vocabulary)) | (ids < 0) | (ids >= len(names))):
            raise ValueError("the words' tags are out of range")
        if any(name.count("\t") != 1 for name in names):
            raise ValueError("the words' tags are not in two parts")
        return WordTags(words, Strings(ids, names))
