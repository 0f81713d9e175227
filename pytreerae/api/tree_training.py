"""From corpora to the model file of an autoencoder, with its paraphraser and responder."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pytreerae.autoencoder.coder import Coder
from pytreerae.autoencoder.config import make_config
from pytreerae.autoencoder.storage import put_network
from pytreerae.autoencoder.train import train_network, untrained_network
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.formats.vectors import WordVectors
from pytreerae.generation.bank import TreeBank, sample_sentences
from pytreerae.generation.respond import Responder
from pytreerae.generation.train import learn
from pytreerae.text.corpus import Columns, columns_of
from pytreerae.text.names import join_names
from pytreerae.text.tree import Tree

KIND = "tree-rae"
_MEAN_SENTENCES = 2000


class Material(NamedTuple):
    trees: Iterable[Tree]
    dev: Iterable[Tree] | None
    paraphrases: Sequence[Iterable[Tree]]
    dialogue: Sequence[Iterable[Tree]] | None


def prepared(trees: Iterable[Tree], names_joined: bool) -> Columns:
    return join_names(columns_of(trees)) if names_joined else columns_of(trees)


def check_aligned(sides: Sequence[Columns], name: str) -> None:
    counts = [len(side.lengths) for side in sides]
    if len(counts) < 2 or len(set(counts)) > 1:
        sizes = ", ".join(f"{count:,}" for count in counts)
        raise UsageError(f"the {name} must be two or more corpora of one length, not of {sizes}")


def train_tree_rae(
    material: Material,
    vectors: WordVectors | PathLike | None,
    preset: str,
    settings: dict[str, Any],
    progress: bool,
) -> ModelFile:
    config = make_config(preset, settings)
    columns = prepared(material.trees, config.join_names)
    dev = None if material.dev is None else prepared(material.dev, config.join_names)
    paraphrases, dialogue = (
        [prepared(side, config.join_names) for side in sides or ()]
        for sides in (material.paraphrases, material.dialogue)
    )
    for sides, name in ((paraphrases, "paraphrases"), (dialogue, "prompts and responses")):
        if sides:
            check_aligned(sides, name)
            if not config.paraphraser:
                raise UsageError(f"learning from {name} needs the setting paraphraser=true")

    network = untrained_network(columns, vectors, config)
    if settings.get("word_size") not in (None, size := network.config.word_size):
        raise UsageError(f"word_size is {config.word_size}, but the vectors have {size}")
    history, lengths = train_network(network, columns, dev, progress), columns.lengths
    record: dict[str, Any] = {"preset": preset, "history": history}
    record |= {"sentences": int(np.count_nonzero(lengths)), "words": len(columns.heads)}
    file = ModelFile(KIND, {"training": record})
    put_network(file, network)
    bank = TreeBank(columns.take(sample_sentences(lengths, config.bank_size, config.seed)))
    bank.put(file)
    sample = columns.take(sample_sentences(lengths, _MEAN_SENTENCES, config.seed))
    file.tensors["mean_vector"] = Coder(network).encode(sample).mean(axis=0)
    if config.paraphraser:
        known, learned = learn(network, columns, bank, paraphrases, progress)
        known.put(file)
        record |= learned
    if dialogue:
        Responder.train(network, dialogue[0], dialogue[1], progress).put(file)
    return file
