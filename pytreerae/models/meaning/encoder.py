"""The meaning network as an `Encoder`."""

from __future__ import annotations

from pytreerae.arrays import Floats, unit_rows
from pytreerae.models.meaning.network import MeaningNetwork
from pytreerae.models.protocols import Part
from pytreerae.text.normalise import normaliser_for
from pytreerae.text.sentences import Sentences


class MeaningEncoder:
    """Gives unit vectors of the normalised text. A long line's is the mean of its passages'."""

    reads_trees = True

    def __init__(self, network: MeaningNetwork) -> None:
        self.network = network
        self.normaliser = normaliser_for(network.lexicon.vocabulary)
        self.parts = (
            Part("bag", network.config.bag_size),
            Part("structure", network.config.structure_size),
            Part("polarity", 1),
        )

    def encode(self, sentences: Sentences) -> Floats:
        """A row for each sentence, and zeros for a blank one."""
        passages = sentences.respelled(self.normaliser)
        self.network.check_relations(passages.trees)
        vectors = passages.pooled(self.network.encode(passages.trees.single_spaced()))
        vectors[sentences.is_long] = unit_rows(vectors[sentences.is_long])
        return vectors
