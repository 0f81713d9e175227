"""An autoencoder's part of a model file."""

from __future__ import annotations

import dataclasses

import numpy as np

from pytreerae.arrays import NONE
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.models.tree_rae.slots import Slots
from pytreerae.nn.parameters import stored_values
from pytreerae.nn.word_tables import get_vocabulary, put_vocabulary


def put_network(file: ModelFile, network: TreeNetwork) -> None:
    schema = network.schema
    file.settings |= {
        "config": dataclasses.asdict(schema.config),
        "relations": schema.slots.relations,
        "sibling_tags": schema.tags,
    }
    put_vocabulary(file, schema.vocabulary)
    file.put_strings("contractions.words", list(schema.contractions))
    file.put_strings("contractions.texts", list(schema.contractions.values()))
    file.tensors |= {
        "slots.table": schema.slots.table,
        "slots.spares": schema.slots.spares,
        **network.values,
    }


def get_network(file: ModelFile) -> TreeNetwork:
    relations = file.names("relations")
    table = file.tensor("slots.table", np.int32, (len(relations) + 1, 2, None))
    spares = file.tensor("slots.spares", np.int32, (2, None))
    if table.min() < NONE or spares.min() < 0:
        raise ValueError("a slot is negative")
    contractions = zip(
        file.strings("contractions.words"), file.strings("contractions.texts"), strict=True
    )
    schema = TreeSchema(
        TreeConfig.stored(file.settings["config"]),
        get_vocabulary(file),
        Slots(relations, table, spares),
        file.names("sibling_tags"),
        dict(contractions),
    )
    values = stored_values(schema.specs(), file, halved=["L"])
    for name, shape in schema.transforms.items():
        for part, dtype in (("places", np.int32), ("factors", np.float32)):
            values[f"{name}.{part}"] = file.tensor(f"{name}.{part}", dtype, shape)
    return TreeNetwork(schema, values)


def put_pair_network(file: ModelFile, name: str, network: TreeNetwork) -> None:
    """Word vectors that it shares with the main network are not written twice."""
    put_network(part := ModelFile(name), network)
    if not network.config.train_embeddings:
        del part.tensors["L"]
    file.put_part(name, part)


def get_pair_network(file: ModelFile, name: str, main: TreeNetwork) -> TreeNetwork | None:
    part = file.part(name)
    if part is None:
        return None
    size = len(part.tensors["vocabulary.counts"])
    if size > len(main.schema.vocabulary):
        raise ValueError(f"the {name} has words that the model lacks")
    part.tensors.setdefault("L", main.values["L"][:size])
    return get_network(part)
