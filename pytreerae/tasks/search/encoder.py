"""Sentence vectors for meaning, from any of the compositions."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np

from pytreerae.arrays import Array, Floats, offsets_of, ranges, runs_within
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.lazy import cached_property
from pytreerae.models.binary_rae.composition import COMPOSITIONS
from pytreerae.models.binary_rae.network import BinaryAutoencoder, binary_shapes
from pytreerae.models.tree_rae.storage import get_vocabulary, put_vocabulary
from pytreerae.nn.meaning import unit_rows
from pytreerae.nn.parameters import Parameters
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.nn.words import Text, Vectors, ids_of, starting_words, words_of
from pytreerae.nn.workspace import Workspace
from pytreerae.tasks.classify.config import FIXED, EncoderConfig
from pytreerae.tasks.search.spelling import SPELLING_SIZE, spelling_of
from pytreerae.text.sequences import Sequences
from pytreerae.text.vocabulary import UNKNOWN_ID, Vocabulary
from pytreerae.training.loop import Figures
from pytreerae.training.run import Run

KIND = "sentence-encoder"
_SPELLING_SHARE = 0.7  # of a cosine
_WEIGHT_POWER = 1.5
_PART_FLOATS = 1 << 22
_WIDEST_KRONECKER = 320


def train_encoder(
    texts: Sequence[Text], vectors: Vectors, config: EncoderConfig, run: Run
) -> ModelFile:
    words, history = words_of(texts), list[Figures]()
    vocabulary, table = starting_words(words, vectors, config)
    config, values = dataclasses.replace(config, word_size=table.shape[1]), {"L": table}
    if config.composition == "kronecker" and config.word_size > _WIDEST_KRONECKER:
        raise UsageError(f"kronecker takes word vectors of at most {_WIDEST_KRONECKER} numbers")
    if config.composition not in FIXED:
        model, history = BinaryAutoencoder.train(config, table, ids_of(words, vocabulary), run)
        values = model.parameters.values
    return encoder_file(config, vocabulary, values, {"history": history, "rows": len(words)})


def encoder_file(
    config: EncoderConfig,
    vocabulary: Vocabulary,
    values: dict[str, Floats],
    record: dict[str, object],
) -> ModelFile:
    file = ModelFile(KIND, {"config": dataclasses.asdict(config), "training": record}, dict(values))
    put_vocabulary(file, vocabulary)
    return file


class Encoder:
    """With `extras`, the composed vector is joined by one of the words' spelling."""

    def __init__(self, file: ModelFile) -> None:
        self.config = EncoderConfig(**file.settings["config"])
        self._vocabulary = get_vocabulary(file)
        size, name, words = self.config.word_size, self.config.composition, len(self._vocabulary)
        self._parameters = Parameters.get(
            file, {"L": (words, size)} if name in FIXED else binary_shapes(self.config, words)
        )
        self._composed_size = size * size if name == "kronecker" else size
        self.size = self._composed_size + SPELLING_SIZE * self.config.extras

    def encode(self, texts: Sequence[Text]) -> Floats:
        """Of unit length, or zeros for a blank text."""
        sentences = words_of(texts)
        vectors, work = np.zeros((len(sentences), self.size), np.float32), Workspace()
        for run in runs_within(
            np.array([len(s) + 1 for s in sentences]), _PART_FLOATS // self.size + 1
        ):
            ids, tape = ids_of(sentences[run], self._vocabulary), Tape(work)
            weights = self._weights[ids.ids]
            vectors[run, : self._composed_size] = unit_rows(self._composed(tape, ids, weights))
            if self.config.extras:
                spelt = work.padded(
                    "spelt",
                    np.array([spelling_of(word) for s in sentences[run] for word in s]).reshape(
                        -1, SPELLING_SIZE
                    ),
                )
                summed = _weighted_sums(tape, Value(spelt, SPELLING_SIZE), ids.offsets, weights)
                vectors[run, self._composed_size :] = (
                    unit_rows(summed) * (_SPELLING_SHARE / (1 - _SPELLING_SHARE)) ** 0.5
                )
        return unit_rows(vectors)

    @cached_property
    def _weights(self) -> Floats:
        """Each word's surprisal, so that rare words count most."""
        counts = self._vocabulary._counts + 1.0
        counts[UNKNOWN_ID] = 1
        surprisals = np.log(counts.sum() / counts)
        return np.asarray(
            np.maximum(surprisals - surprisals.min() * 0.7, 1e-3) ** _WEIGHT_POWER, np.float32
        )

    def _composed(self, tape: Tape, words: Sequences, weights: Floats) -> Array:
        name, table = self.config.composition, self._parameters.tables["L"]
        if name not in FIXED:
            return self._mean_of_nodes(words)
        x = tape.normalise(tape.embed(table, words.ids))
        if name == "sum":
            # Two unknown words are no more alike than any two.
            return _weighted_sums(tape, x, words.offsets, weights * (words.ids != UNKNOWN_ID))
        # A product of many words is all but zero, so each two neighbours make a term.
        counts = np.maximum(words.lengths - 1, words.lengths > 0)
        left = ranges(words.offsets[:-1], counts)
        right = left + np.repeat(words.lengths > 1, counts)
        terms = COMPOSITIONS[name].compose(
            tape, self._parameters, [tape.pick(x, left)], [tape.pick(x, right)]
        )
        return _weighted_sums(tape, terms[0], offsets_of(counts), weights[left] * weights[right])

    def _mean_of_nodes(self, words: Sequences) -> Array:
        means = np.zeros((len(words), self._composed_size), np.float32)
        for run, tape, trees, nodes in BinaryAutoencoder(self.config, self._parameters).encode(
            words
        ):
            order, offsets = trees.by_sentence()
            means[run] = tape.mix(Mixture.averaging(offsets, order), nodes).rows[:, : nodes.width]
        return means


def _weighted_sums(tape: Tape, x: Value, offsets: Array, weights: Array) -> Array:
    sources = np.arange(len(weights), dtype=np.int32)
    return tape.mix(Mixture(offsets.astype(np.int32), sources, weights.astype(np.float32)), x).rows[
        :, : x.width
    ]
