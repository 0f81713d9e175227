"""How usual a sentence's runs of words are, whatever it was written from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Array
from pytreerae.formats.model_file import ModelFile
from pytreerae.nn.kneser_ney import KneserNey
from pytreerae.text.sequences import Sequences

_PART = "collocations"
_ORDER = 4


@dataclass
class Collocations:
    """An n-gram model of the writer's training text."""

    ngrams: KneserNey
    log_frequencies: Array

    @staticmethod
    def learn(sentences: Sequences, words: int) -> Collocations:
        """`words` is the size of the dictionary."""
        ended = sentences.padded(0, 1)
        frequencies = (np.bincount(ended.ids, minlength=words) + 0.5) / len(ended.ids)
        ngrams = KneserNey.train(ended, _ORDER, words, least=2)
        return Collocations(ngrams, np.log(frequencies).astype(np.float32))

    def add_to(self, file: ModelFile) -> None:
        """Stores it as a part of the writer's file."""
        tensors = self.ngrams.values | {"log_frequencies": self.log_frequencies}
        file.put_part(_PART, ModelFile(_PART, {}, tensors))

    @staticmethod
    def from_file(file: ModelFile, words: int) -> Collocations:
        """Reads what `add_to` stored, for a dictionary of that many `words`."""
        part = file.needed_part(_PART)
        frequencies = part.tensor("log_frequencies", np.float32, (words,))
        return Collocations(KneserNey(_ORDER, words, part.tensors), frequencies)

    def gains(self, sentences: Sequences) -> Array:
        """In nats: each one's log-probability, less that of its words taken alone."""
        ended = sentences.padded(0, 1)
        gains = self.ngrams.of_sequences(ended) - self.log_frequencies[ended.ids]
        return np.bincount(ended.owners, gains, len(ended))
