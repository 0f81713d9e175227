"""The whole writer, from bags to text, and its file."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats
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


class Beam(NamedTuple):
    """As in csrc/search/writing.h."""

    width: int = 10
    most_words: int = MOST_WRITTEN_WORDS
    results: int = 7
    nearness: float = 0.5
    slack: float = 0.02
    reach: float = 10.0


class Candidate(NamedTuple):
    tree: Tree  # whose words all hang from the first
    fluency: float  # its log-probability, and some of its collocations' gain
    cosine: float  # of its words with the bag


@dataclass
class Writer:
    network: WriterNetwork
    surface: Surface
    collocations: Collocations

    def file(self) -> ModelFile:
        settings = {"config": dataclasses.asdict(self.network.config)}
        self.surface.put(file := ModelFile(KIND, settings, dict(self.network.parameters.values)))
        self.collocations.put(file)
        return file

    @staticmethod
    def get(file: ModelFile, dictionary: Dictionary) -> Writer:
        config = WriterConfig.stored(file.settings["config"])
        values = stored_values(writer_specs(config, dictionary), file)
        network, words = WriterNetwork(config, dictionary, values), len(dictionary.weights)
        return Writer(network, Surface.get(file, words), Collocations.get(file, words))

    def write(self, bags: Floats, structures: Floats, beam: Beam) -> list[list[Candidate]]:
        """For each bag of unit length."""
        source = Source(read_out(bags, self.network.dictionary.vectors), structures)
        lists = self.search(bags, source, beam)
        sentences = Sequences.of(ids for found in lists for ids, _, _ in found)
        gains = iter((_COLLOCATION_WEIGHT * self.collocations.gains(sentences)).tolist())
        return [
            [
                Candidate(flat_tree(*self.surface.written(ids)), score + next(gains), cosine)
                for ids, score, cosine in found
            ]
            for found in lists
        ]

    def search(
        self, bags: Floats, source: Source, beam: Beam
    ) -> list[list[tuple[list[int], float, float]]]:
        network, words = self.network, source.readout.words
        matrices = (
            network.parameters[name] for name in "W_in H Q O Copy Out W_in_bias Out_bias".split()
        )
        return _core.write(
            *(*matrices, *self._of_words, network.common, UNUSED_WEIGHT),
            *(bags, words.offsets.astype(np.int32), words.ids, network.columns(words)),
            network.keys(Tape(Workspace()), source).rows,
            *beam,
        )

    @cached_property
    def _of_words(self) -> tuple[Floats, Floats]:
        """Each word's input to the network, and what it adds to a bag."""
        vectors, weights, _ = self.network.dictionary
        inputs = self.network.words(Tape(Workspace()), np.arange(len(weights)))
        return inputs.rows, vectors * weights[:, None]
