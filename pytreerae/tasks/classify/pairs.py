"""Paraphrase detection: dynamic pooling over the nodes of two trees, into a logistic regression."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats, Mask, in_lists
from pytreerae.errors import Error
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.binary_rae.network import BinaryAutoencoder, binary_shapes
from pytreerae.models.tree_rae.storage import get_vocabulary, put_vocabulary
from pytreerae.nn.meaning import Meaning
from pytreerae.nn.parameters import Parameters
from pytreerae.nn.words import Text, Vectors, ids_of, starting_words, words_of
from pytreerae.tasks.classify import overlap, regression
from pytreerae.tasks.classify.config import PairsConfig
from pytreerae.tasks.classify.labels import (
    UNLABELLED,
    get_labels,
    labeller_file,
    number_labels,
    softmax,
)
from pytreerae.text.vocabulary import UNKNOWN_ID, Vocabulary
from pytreerae.training.run import Run

KIND = "pair-classifier"
Pair = Sequence[Text]
# The grid's many cells are held back more than the other features, and more so beside extras.
_GRID_SCALES = {False: 0.1, True: 0.06}
_STRENGTH = 0.1
_PART_PAIRS = 512


def train_pairs(
    pairs: Sequence[Pair], label_texts: list[str], vectors: Vectors, config: PairsConfig, run: Run
) -> ModelFile:
    if not regression.has_sklearn():
        raise Error(regression.MISSING)
    words, usable = _read(pairs)
    names, labels = number_labels(label_texts, usable)
    vocabulary, table = starting_words(words, vectors, config)
    config = dataclasses.replace(config, word_size=table.shape[1])
    model, history = BinaryAutoencoder.train(config, table, ids_of(words, vocabulary), run)
    labelled = np.flatnonzero(labels != UNLABELLED)
    chosen = [words[2 * row + side] for row in labelled.tolist() for side in (0, 1)]
    features = _features(config, vocabulary, model, chosen)

    means, scales = features.mean(axis=0), 1 / (features.std(axis=0) + 1e-3)
    scales[: config.grid**2] *= _GRID_SCALES[config.extras]
    weights = regression.fit_regression((features - means) * scales, labels[labelled], _STRENGTH)
    weights[:-1] *= scales[:, None]
    weights[-1] -= means @ weights[:-1]
    file = labeller_file(KIND, config, history, names, labels)
    file.tensors |= model.parameters.values | {"regression": weights}
    put_vocabulary(file, vocabulary)
    return file


class PairLabeller:
    def __init__(self, file: ModelFile) -> None:
        self.config = config = PairsConfig(**file.settings["config"])
        self.labels, self._vocabulary = get_labels(file), get_vocabulary(file)
        self._model = BinaryAutoencoder(
            config, Parameters.get(file, binary_shapes(config, len(self._vocabulary)))
        )
        rows = config.grid**2 + overlap.PLAIN_COUNT + overlap.EXTRA_COUNT * config.extras + 1
        self._weights = file.tensor("regression", np.float32, (rows, len(self.labels)))

    def probabilities(self, pairs: Sequence[Pair]) -> Floats:
        """Zeros for a pair with a blank side."""
        words, usable = _read(pairs)
        result = np.zeros((len(usable), len(self.labels)), np.float32)
        if usable.any():
            chosen = [
                sentence for sentence, used in zip(words, usable.repeat(2), strict=True) if used
            ]
            features = _features(self.config, self._vocabulary, self._model, chosen)
            result[usable] = softmax(
                features.astype(float) @ self._weights[:-1] + self._weights[-1]
            )
        return result


def _read(pairs: Sequence[Pair]) -> tuple[list[list[str]], Mask]:
    """Both sentences of each pair in turn, and whether neither is blank."""
    if any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise TypeError("expected pairs of texts")
    words = words_of([text for pair in pairs for text in pair])
    return words, np.array(
        [bool(a and b) for a, b in zip(words[::2], words[1::2], strict=True)], bool
    )


def _features(
    config: PairsConfig, vocabulary: Vocabulary, model: BinaryAutoencoder, words: list[list[str]]
) -> Floats:
    meaning, parts = Meaning(vocabulary, model.parameters.values["L"]), []
    for part in in_lists(words, 2 * _PART_PAIRS):
        ids, trees = ids_of(part, vocabulary), []
        for _, _, found, nodes in model.encode(ids):
            trees.append(nodes.rows[found.by_sentence()[0], : config.word_size])
        starts = np.concatenate([[0], np.cumsum(2 * ids.lengths - 1)]).astype(np.int32)
        pairs = np.arange(len(part), dtype=np.int32).reshape(-1, 2)
        # Both ways round, since which sentence comes first means nothing.
        grids = _core.pool_distances(np.concatenate(trees), starts, pairs, config.grid).reshape(
            -1, config.grid, config.grid
        )
        rows = []
        for a, b in zip(part[::2], part[1::2], strict=True):
            rows.append(overlap.plain_features(a, b))
            if config.extras:
                both = [vocabulary.ids(sentence) for sentence in (a, b)]
                first, second = (
                    meaning.table[side] * (side != UNKNOWN_ID)[:, None] for side in both
                )
                rows[-1] += overlap.extra_features(
                    a, b, (first, second), (meaning.weights[both[0]], meaning.weights[both[1]])
                )
        parts.append(
            np.hstack(
                [
                    (grids + grids.transpose(0, 2, 1)).reshape(len(grids), -1) / 2,
                    np.array(rows, np.float32),
                ]
            )
        )
    return np.concatenate(parts)
