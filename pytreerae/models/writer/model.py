"""The whole small writer, from bags to text, and its file."""

from __future__ import annotations

import dataclasses
import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats, Mask
from pytreerae.formats.model_file import ModelFile
from pytreerae.lazy import cached_property
from pytreerae.models.writer.collocations import Collocations
from pytreerae.models.writer.config import WriterConfig
from pytreerae.models.writer.network import UNUSED_WEIGHT, Source, WriterNetwork, writer_specs
from pytreerae.models.writer.readout import Dictionary, read_out
from pytreerae.models.writer.surface import Surface
from pytreerae.nn.parameters import stored_values
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.text.sequences import Sequences
from pytreerae.text.tree import Tree, flat_tree

KIND = "writer"
MOST_WRITTEN_WORDS = 48
_COLLOCATION_WEIGHT = 0.25
_SEARCH_PARAMETERS = ("W_in", "H", "Q", "O", "Copy", "Out", "W_in_bias", "Out_bias")


class Beam(NamedTuple):
    """As in csrc/search/writing.h."""

    width: int = 10
    most_words: int = MOST_WRITTEN_WORDS
    results: int = 7
    nearness: float = 0.5
    slack: float = 0.02
    reach: float = 10.0


class Candidate(NamedTuple):
    """A sentence that the search found."""

    words: list[int]  # in the dictionary
    tree: Tree  # whose words all hang from the first
    fluency: float  # its log-probability, and some of its collocations' gain
    cosine: float  # of its words with the bag


@dataclass
class BagWriter:
    """Orders the words of a bag into sentences. Any number of threads may use one at once."""

    network: WriterNetwork
    surface: Surface
    collocations: Collocations

    def to_file(self) -> ModelFile:
        """As a part of a semantic model's file."""
        settings = {"config": dataclasses.asdict(self.network.config)}
        file = ModelFile(KIND, settings, dict(self.network.parameters.values))
        self.surface.add_to(file)
        self.collocations.add_to(file)
        return file

    @staticmethod
    def from_file(file: ModelFile, dictionary: Dictionary) -> BagWriter:
        """Reads what `to_file` wrote."""
        config = WriterConfig.stored(file.settings["config"])
        values = stored_values(writer_specs(config, dictionary), file)
        word_count = len(dictionary.weights)
        return BagWriter(
            network=WriterNetwork(config, dictionary, values),
            surface=Surface.from_file(file, word_count),
            collocations=Collocations.from_file(file, word_count),
        )

    def write(
        self, bags: Floats, structures: Floats, beam: Beam, unwanted: Mask | None = None
    ) -> list[list[Candidate]]:
        """The candidates for each bag of unit length. It is not told of `unwanted` words."""
        readout = read_out(bags, self.network.dictionary.vectors)
        source = Source(readout if unwanted is None else readout.without(unwanted), structures)
        lists = self.search(bags, source, beam)
        sentences = Sequences.of(words for found in lists for words, _, _ in found)
        gains = iter((_COLLOCATION_WEIGHT * self.collocations.gains(sentences)).tolist())

        def candidate(words: list[int], log_probability: float, cosine: float) -> Candidate:
            forms, space_after = self.surface.written(words)
            fluency = log_probability + next(gains)
            return Candidate(words, flat_tree(forms, space_after), fluency, cosine)

        return [list(itertools.starmap(candidate, found)) for found in lists]

    def search(
        self, bags: Floats, source: Source, beam: Beam
    ) -> list[list[tuple[list[int], float, float]]]:
        """For each bag, some sentences as their words, log-probability and cosine to it."""
        network = self.network
        words = source.readout.words
        parameters = [network.parameters[name] for name in _SEARCH_PARAMETERS]
        return _core.write(
            *parameters,
            self._word_inputs,
            self._bag_terms,
            network.common,
            UNUSED_WEIGHT,
            bags,
            words.offsets.astype(np.int32),
            words.ids,
            network.columns(words),
            network.keys(Tape(Workspace()), source).rows,
            *beam,
        )

    @cached_property
    def _word_inputs(self) -> Floats:
        """Each word's input to the network."""
        every_word = np.arange(len(self.network.dictionary.weights))
        return self.network.words(Tape(Workspace()), every_word).rows

    @cached_property
    def _bag_terms(self) -> Floats:
        """What each word adds to a bag."""
        dictionary = self.network.dictionary
        return dictionary.vectors * dictionary.weights[:, None]
