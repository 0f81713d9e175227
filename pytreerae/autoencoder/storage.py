"""An autoencoder's part of a model file."""

from __future__ import annotations

import dataclasses

import numpy as np

from pytreerae.autoencoder.config import Config
from pytreerae.autoencoder.design import Design
from pytreerae.autoencoder.network import Network
from pytreerae.autoencoder.slots import NONE, Slots
from pytreerae.formats.model_file import ModelFile
from pytreerae.text.vocabulary import Vocabulary


def put_network(file: ModelFile, network: Network) -> None:
    design = network.design
    file.settings |= {
        "config": dataclasses.asdict(design.config),
        "relations": design.slots.relations,
        "sibling_tags": design.tags,
    }
    file.put_strings("vocabulary.forms", design.vocabulary._forms)
    file.put_strings("contractions.words", list(design.contractions))
    file.put_strings("contractions.texts", list(design.contractions.values()))
    file.tensors |= {
        "vocabulary.counts": design.vocabulary._counts,
        "slots.table": design.slots.table,
        "slots.spares": design.slots.spares,
        **network.values,
    }


def get_network(file: ModelFile) -> Network:
    """Raises KeyError, TypeError or ValueError if the file is damaged."""
    forms, relations = file.strings("vocabulary.forms"), list(file.settings["relations"])
    counts = file.tensor("vocabulary.counts", np.int64, (len(forms),))
    table = file.tensor("slots.table", np.int32, (len(relations) + 1, 2, None))
    spares = file.tensor("slots.spares", np.int32, (2, None))
    if counts.min() < 0 or table.min() < NONE or spares.min() < 0:
        raise ValueError("a count or a slot is negative")
    contractions = zip(
        file.strings("contractions.words"), file.strings("contractions.texts"), strict=True
    )
    design = Design(
        Config(**file.settings["config"]),
        Vocabulary(forms, counts),
        Slots(relations, table, spares),
        list(file.settings["sibling_tags"]),
        dict(contractions),
    )
    shapes = design.shapes()
    return Network(design, {name: file.tensor(name, np.float32, shapes[name]) for name in shapes})
