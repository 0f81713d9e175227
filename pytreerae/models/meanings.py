"""The meaning part of a semantic model, which is of one of two kinds."""

from __future__ import annotations

import json

from pytreerae.arrays import Floats
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.models.distilled.encoder import DistilledEncoder
from pytreerae.models.distilled.network import DistilledNetwork, is_distilled
from pytreerae.models.distilled.teacher import Teacher
from pytreerae.models.meaning.encoder import MeaningEncoder
from pytreerae.models.meaning.network import MeaningNetwork
from pytreerae.text.sentences import Sentences

AnyMeaning = MeaningNetwork | DistilledNetwork


def open_meaning(file: ModelFile) -> AnyMeaning:
    """The network in the part of a model's file that is named "meaning"."""
    return DistilledNetwork(file) if is_distilled(file) else MeaningNetwork.from_file(file)


def encoder_of(network: AnyMeaning) -> MeaningEncoder | DistilledEncoder:
    """What reads sentences for the network."""
    if isinstance(network, DistilledNetwork):
        return DistilledEncoder(network, open_teacher)
    return MeaningEncoder(network)


def open_teacher(name: PathLike) -> Teacher:
    """A pretrained encoder, by its hub name or its folder.

    Raises:
        InputError: If it cannot be found or downloaded, or is not a model that we run.
    """
    # Fast vectors need neither of these, and they are slow to import.
    from pytreerae.formats.hub import lasting_name
    from pytreerae.models.bert.encoder import BertEncoder

    encoder = BertEncoder.open(name)

    def encode(texts: list[str]) -> Floats:
        return encoder.encode(Sentences(texts=texts))

    pieces = _uncased_pieces(encoder.file.needed_part("tokenizer"))
    return Teacher(encode, lasting_name(name), pieces)


def _uncased_pieces(tokenizer: ModelFile) -> list[str] | None:
    """Those of a tokenizer that is uncased BERT's."""
    if tokenizer.settings["table"] != "word pieces":
        return None
    definition = json.loads(tokenizer.tensors["definition"].tobytes())
    return list(definition["model"]["vocab"]) if definition["normalizer"]["lowercase"] else None
