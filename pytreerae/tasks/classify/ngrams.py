"""A label from words and pairs of words, weighted by how they divide the labels (Wang and
Manning 2012). These are the classifier's extra features."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Floats, Longs, find_sorted
from pytreerae.formats.model_file import ModelFile
from pytreerae.tasks.classify.labels import UNLABELLED
from pytreerae.tasks.classify.regression import fit_regression
from pytreerae.text.sequences import Sequences

_MOST_WEIGHTS = 4_000_000


@dataclass
class Ngrams:
    keys: Longs
    weights: Floats  # a row for each key, and then the bias

    @staticmethod
    def train(sentences: Sequences, labels: Longs) -> Ngrams:
        from scipy.sparse import csr_matrix

        sentences = sentences.take(np.flatnonzero(labels != UNLABELLED))
        labels = labels[labels != UNLABELLED]
        owners, grams = _grams(sentences)
        keys, counts = np.unique(grams, return_counts=True)
        classes = int(labels.max()) + 1
        keys = np.sort(keys[np.argsort(-counts, kind="stable")[: _MOST_WEIGHTS // classes]])
        columns, found = find_sorted(keys, grams)
        owners, columns = owners[found], columns[found]
        seen = np.ones((len(keys), classes))
        np.add.at(seen, (columns, labels[owners]), 1)
        others = seen.sum(axis=1, keepdims=True) - seen
        ratios = np.log(seen / seen.sum(axis=0)) - np.log(others / others.sum(axis=0))
        scales = np.abs(ratios).max(axis=1)
        weights = fit_regression(
            csr_matrix((scales[columns], (owners, columns)), (len(labels), len(keys))), labels, 1.0
        )
        weights[:-1] *= scales[:, None]
        return Ngrams(keys, weights)

    def logits(self, sentences: Sequences) -> Floats:
        owners, grams = _grams(sentences)
        rows, found = find_sorted(self.keys, grams)
        logits = np.tile(self.weights[-1], (len(sentences), 1))
        np.add.at(logits, owners[found], self.weights[rows[found]])
        return logits

    def put(self, file: ModelFile) -> None:
        file.tensors |= {"ngrams.keys": self.keys, "ngrams.weights": self.weights}

    @staticmethod
    def get(file: ModelFile, labels: int) -> Ngrams:
        keys = file.tensor("ngrams.keys", np.int64, (None,))
        return Ngrams(keys, file.tensor("ngrams.weights", np.float32, (len(keys) + 1, labels)))


def _grams(sentences: Sequences) -> tuple[Longs, Longs]:
    """Each sentence's distinct words and pairs, as the sentence and a key."""
    ids, owners = sentences.ids.astype(np.int64), sentences.owners
    follows = np.flatnonzero(sentences.positions > 0)
    keys = np.concatenate([ids, (ids[follows - 1] + 1) << 31 | ids[follows]])
    owners = np.concatenate([owners, owners[follows]])
    order = np.lexsort((keys, owners))
    owners, keys = owners[order], keys[order]
    is_new = (np.diff(owners, prepend=-1) != 0) | (np.diff(keys, prepend=-1) != 0)
    return owners[is_new], keys[is_new]
