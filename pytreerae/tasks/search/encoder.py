"""Sentence vectors for meaning, from any of the compositions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from pytreerae.arrays import (
    Floats,
    hash_of,
    hashes_of,
    in_lists,
    nonzero_rows,
    offsets_of,
    ranges,
    runs_within,
    unit_rows,
)
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.binary_rae.composition import COMPOSITIONS
from pytreerae.models.binary_rae.network import BinaryAutoencoder
from pytreerae.nn.meaning import Meaning, unit_sums
from pytreerae.nn.parameters import STORED_TYPES, Parameters
from pytreerae.nn.tape import Mixture, Tape
from pytreerae.nn.word_tables import Vectors, get_vocabulary, put_vocabulary
from pytreerae.nn.workspace import Workspace
from pytreerae.tasks.search.config import FIXED, EncoderConfig
from pytreerae.tasks.search.nearest import Nearest
from pytreerae.tasks.search.spelling import SPELLING_SIZE, spelling_of
from pytreerae.text.documents import written_text
from pytreerae.text.normalise import Normaliser, normaliser_for
from pytreerae.text.rows import sentences_of
from pytreerae.text.sequences import Sequences
from pytreerae.text.vocabulary import UNKNOWN_ID, Vocabulary
from pytreerae.text.words import Text, ids_of, words_of
from pytreerae.training.loop import Figures
from pytreerae.training.run import Run
from pytreerae.training.small_models import starting_words, words_to_learn

KIND = "sentence-encoder"
_SPELLING_SHARE = 0.7  # of a cosine
_PART_FLOATS = 1 << 22
_WIDEST_KRONECKER = 320


def train_encoder(
    texts: Sequence[Text], vectors: Vectors, config: EncoderConfig, run: Run
) -> ModelFile:
    normalised = Normaliser()
    words = words_to_learn([normalised(written_text(text)) for text in texts], config)
    history: list[Figures] = []
    config, vocabulary, table = starting_words(words, vectors, config, run)
    if config.composition == "kronecker" and config.word_size > _WIDEST_KRONECKER:
        raise UsageError(f"kronecker takes word vectors of at most {_WIDEST_KRONECKER} numbers")
    values = {"L": table}
    if config.composition not in FIXED:
        model = BinaryAutoencoder.untrained(config, table)
        history, values = model.train(ids_of(words, vocabulary), run), model.parameters.values
    put_vocabulary(file := config.file(KIND, values, history=history, rows=len(words)), vocabulary)
    return file


def summing_encoder(vocabulary: Vocabulary, table: Floats) -> ModelFile:
    """The file of an encoder that sums another model's word vectors, and keeps all its words."""
    config = EncoderConfig(word_size=table.shape[1], redact=False)
    file = config.file(KIND, {"L": table}, history=[])
    put_vocabulary(file, vocabulary)
    return file


class WordEncoder:
    """With `extras`, the composed vector is joined by one of the words' spelling."""

    def __init__(self, file: ModelFile) -> None:
        self.config, vocabulary = (
            EncoderConfig.stored(file.settings["config"]),
            get_vocabulary(file),
        )
        size, name, words = self.config.word_size, self.config.composition, len(vocabulary)
        self._meaning = Meaning(vocabulary, file.tensor("L", STORED_TYPES, (words, size)))
        self._learned = None if name in FIXED else BinaryAutoencoder.get(file, self.config, words)
        self._normalised = normaliser_for(vocabulary)
        self._composed_size = size * size if name == "kronecker" else size
        self.size = self._composed_size + SPELLING_SIZE * self.config.extras

    def encode(self, texts: Sequence[Text]) -> Floats:
        """Of unit length, or zeros for a blank text."""
        sentences = words_of(self._normalised(written_text(text)) for text in texts)
        vectors, work = np.zeros((len(sentences), self.size), np.float32), Workspace()
        sizes = np.array([len(words) + 1 for words in sentences])
        for run in runs_within(sizes, _PART_FLOATS // self.size + 1):
            ids, tape = ids_of(sentences[run], self._meaning.vocabulary), Tape(work)
            weights = self._meaning.surprisal_weights[ids.ids]
            vectors[run, : self._composed_size] = self._composed(tape, ids, weights)
            if self.config.extras:
                spelt = np.array([spelling_of(word) for words in sentences[run] for word in words])
                summed = unit_sums(
                    tape, tape.input(spelt.reshape(-1, SPELLING_SIZE)), ids.offsets, weights
                )
                vectors[run, self._composed_size :] = (
                    summed * (_SPELLING_SHARE / (1 - _SPELLING_SHARE)) ** 0.5
                )
        # Unknown symbols have neither meaning nor spelling, but such a text is still like itself.
        for row in np.flatnonzero((sizes > 1) & ~vectors.any(axis=1)).tolist():
            bits = hashes_of(np.arange(self.size) + (hash_of(" ".join(sentences[row])) << 24))
            vectors[row] = np.where(bits >> np.uint64(63), 1, -1)
        return unit_rows(vectors)

    def _composed(self, tape: Tape, words: Sequences, weights: Floats) -> Floats:
        if self._learned:
            means = np.zeros((len(words), self._composed_size), np.float32)
            for run, node_tape, trees, nodes in self._learned.encode(words):
                order, offsets = trees.by_sentence()
                means[run] = node_tape.mix(Mixture.averaging(offsets, order), nodes).unpadded
            return unit_rows(means)
        x = tape.normalise(tape.read(self._meaning.table, words.ids))
        if self.config.composition == "sum":
            # Two unknown words are no more alike than any two.
            return unit_sums(tape, x, words.offsets, weights * (words.ids != UNKNOWN_ID))
        # A product of many words is all but zero, so each two neighbours make a term.
        counts = np.maximum(words.lengths - 1, words.lengths > 0)
        left = ranges(words.offsets[:-1], counts)
        right = left + np.repeat(words.lengths > 1, counts)
        (terms,) = COMPOSITIONS[self.config.composition].compose(
            tape, Parameters({}, {}), [tape.pick(x, left)], [tape.pick(x, right)]
        )
        return unit_sums(tape, terms, offsets_of(counts), weights[left] * weights[right])


def nearest_texts(
    encode: Callable[[list[Text]], Floats], queries: Floats, corpus: Iterable[Text], k: int
) -> list[list[tuple[int, float, Text]]]:
    """For each query, the nearest texts as index, cosine and text. It keeps only those texts."""
    if isinstance(corpus, str):
        raise TypeError("expected a sequence of texts as the corpus")
    nearest = Nearest(queries, k)
    texts: dict[int, Text] = {}
    first = 0
    for part in in_lists(sentences_of(corpus), _PART_FLOATS // queries.shape[1] + 1):
        vectors = encode(part)
        used = np.flatnonzero(nonzero_rows(vectors))
        nearest.add(first + used, vectors[used])
        texts.update(enumerate(part, first))
        texts = {row: texts[row] for row in np.unique(nearest.rows).tolist()}
        first += len(part)
    return [
        [(row, cosine, texts[row]) for row, cosine in zip(hits.rows, hits.scores, strict=True)]
        for hits in nearest.hits()
    ]
