"""Paraphrase detection: dynamic pooling over the nodes of two trees, into a logistic regression."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats, Mask, in_lists, offsets_of
from pytreerae.errors import Error
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.binary_rae.network import BinaryAutoencoder
from pytreerae.nn.meaning import Meaning
from pytreerae.nn.softmax import softmax
from pytreerae.nn.word_tables import Vectors, get_vocabulary, put_vocabulary
from pytreerae.tasks.classify import overlap, regression
from pytreerae.tasks.classify.config import PairsConfig
from pytreerae.tasks.classify.labels import UNLABELLED, LabelModel, number_labels
from pytreerae.text.vocabulary import Vocabulary
from pytreerae.text.words import Text, ids_of, words_of
from pytreerae.training.run import Run
from pytreerae.training.small_models import starting_words, words_to_learn

Pair = Sequence[Text]
# The grid's many cells are held back more than the other features, and more so beside extras.
_GRID_SCALES = {False: 0.1, True: 0.06}
_STRENGTH = 0.1
_PART_PAIRS = 512


class PairLabeller(LabelModel):
    kind, config_type, width = "pair-classifier", PairsConfig, 2

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        config, self._vocabulary = self.config, get_vocabulary(file)
        self._model = BinaryAutoencoder.get(file, config, len(self._vocabulary))
        rows = config.grid**2 + overlap.PLAIN_COUNT + overlap.EXTRA_COUNT * config.extras + 1
        self._weights = file.tensor("regression", np.float32, (rows, len(self.labels)))

    @classmethod
    def train(
        cls,
        rows: list[Pair],
        label_texts: list[str],
        vectors: Vectors,
        config: PairsConfig,
        run: Run,
    ) -> ModelFile:
        if not regression.has_sklearn():
            raise Error(regression.MISSING)
        words, usable = _read(rows)
        names, labels = number_labels(label_texts, usable, run)
        # The features compare a pair's numbers, and store none, so they read the true words.
        learned_words = words_to_learn([text for pair in rows for text in pair], config)
        config, vocabulary, table = starting_words(learned_words, vectors, config, run)
        model = BinaryAutoencoder.untrained(config, table)
        history = model.train(ids_of(learned_words, vocabulary), run)
        labelled = np.flatnonzero(labels != UNLABELLED)
        chosen = [words[2 * row + side] for row in labelled.tolist() for side in (0, 1)]
        features = _features(config, vocabulary, model, chosen)

        means, scales = features.mean(axis=0), 1 / (features.std(axis=0) + 1e-3)
        scales[: config.grid**2] *= _GRID_SCALES[config.extras]
        weights = regression.fit_regression(
            (features - means) * scales, labels[labelled], _STRENGTH
        )
        weights[:-1] *= scales[:, None]
        weights[-1] -= means @ weights[:-1]
        file = cls.file(
            config, history, names, labels, model.parameters.values | {"regression": weights}
        )
        put_vocabulary(file, vocabulary)
        return file

    def probabilities(self, rows: list[Pair], states: object) -> Floats:
        words, usable = _read(rows)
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
        ids = ids_of(part, vocabulary)
        trees = [nodes.unpadded[found.by_sentence()[0]] for _, _, found, nodes in model.encode(ids)]
        starts = offsets_of(2 * ids.lengths - 1).astype(np.int32)
        pairs = np.arange(len(part), dtype=np.int32).reshape(-1, 2)
        cells = _core.pool_distances(np.concatenate(trees), starts, pairs, config.grid)
        # Both ways round, since which sentence comes first means nothing.
        grids = cells.reshape(-1, config.grid, config.grid)
        cells = (grids + grids.transpose(0, 2, 1)).reshape(cells.shape) / 2
        rows = [
            overlap.plain_features(a, b)
            + (overlap.extra_features(a, b, meaning) if config.extras else [])
            for a, b in zip(part[::2], part[1::2], strict=True)
        ]
        parts.append(np.hstack([cells, np.array(rows, np.float32)]))
    return np.concatenate(parts)
