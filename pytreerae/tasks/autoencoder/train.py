"""From corpora to the model file of an autoencoder, with its paraphraser and responder."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from pytreerae.arrays import Floats
from pytreerae.errors import UsageError, warn
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.models.critic.network import CriticConfig
from pytreerae.models.tree_rae.coder import Coder, prepared
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.models.tree_rae.storage import get_network, put_network
from pytreerae.models.tree_rae.train import continued_network, train_network, untrained_network
from pytreerae.tasks.engine import LEFT_BEHIND, check_aligned
from pytreerae.tasks.paraphrase.bank import TreeBank, sample_sentences
from pytreerae.tasks.paraphrase.knowledge import PART, Knowledge
from pytreerae.tasks.paraphrase.train import MOST_WORDS_READ, close_pairs, learn
from pytreerae.tasks.respond.responder import Responder
from pytreerae.tasks.training_data import TrainingData
from pytreerae.text.corpus import Columns
from pytreerae.text.names import join_names
from pytreerae.text.spilled_trees import SpilledTrees, Trees
from pytreerae.text.tree import Tree
from pytreerae.training.checkpoint import resumed_settings
from pytreerae.training.distributed.shard import Shard, sentence_hashes, whole
from pytreerae.training.loop import check_patience
from pytreerae.training.run import Run

KIND = "tree-rae"
_MEAN_SENTENCES = 2000


def train_tree_rae(
    data: TrainingData,
    preset: str,
    settings: dict[str, Any],
    run: Run,
    init: ModelFile | None,
) -> ModelFile:
    """The data is this rank's shard. `init` is the file of a model to go on from."""
    settings = settings if init else resumed_settings(TreeConfig, settings, run)
    config, group = _config(data, preset, settings, init), run.group
    columns: Trees
    if not isinstance(data.trees, SpilledTrees):
        columns = prepared(data.trees, config.join_names)
    elif config.join_names:
        columns = SpilledTrees(map(join_names, data.trees.parts()))
    else:
        columns = data.trees
    shard = Shard(group, columns.lengths)

    def gathered(trees: Iterable[Tree]) -> Columns:
        return whole(prepared(trees, config.join_names), group)

    dev = None if data.dev is None else gathered(data.dev)
    paraphrases, dialogue = (
        list(map(gathered, sides or ())) for sides in (data.paraphrases, data.dialogue)
    )
    for sides, name in ((paraphrases, "paraphrases"), (dialogue, "prompts and responses")):
        if sides:
            check_aligned(sides, name)
            if not config.paraphraser:
                raise UsageError(f"learning from {name} needs the setting paraphraser=true")

    if init is None:
        network = untrained_network(columns, data.vectors, config, group)
        if settings.get("word_size") not in (None, size := network.config.word_size):
            raise UsageError(f"word_size is {config.word_size}, but the vectors have {size}")
    else:
        network = continued_network(columns, get_network(init), config, group)
    paired = paraphrases + dialogue
    if init:
        sample = sample_sentences(shard.lengths, _MEAN_SENTENCES, config.seed)
        network.schema.slots.check_relations(shard.gather(columns, sample), at_once=True)
    for side in filter(None, [dev, *paired]):
        network.schema.slots.check_relations(side, at_once=True)
    digests = {"training text": "", "starting model": "", "file of word vectors": ""}
    if run.checkpoint:
        digests["training text"] = shard.digest(sentence_hashes(columns))
        digests["starting model"] = digest_of(init.tensors) if init else ""
        digests["file of word vectors"] = network.schema.vectors_digest
        for name, sides in (
            ("dev text", [dev] if dev else []),
            ("paired text", paired),
        ):
            digests[name] = digest_of(
                {str(n): sentence_hashes(side) for n, side in enumerate(sides)}
            )
    history = train_network(network, columns, dev, run, digests, continuing=init is not None)
    network = network.as_stored()

    lengths = shard.lengths
    record: dict[str, Any] = {
        "preset": preset,
        "history": history,
        "sentences": int(np.count_nonzero(lengths)),
        "words": int(lengths.sum()),
    }
    bank, typical = (
        shard.gather(columns, sample_sentences(lengths, size, config.seed))
        for size in (config.bank_size, _MEAN_SENTENCES)
    )
    file = ModelFile(KIND, {"training": record})
    TreeBank(bank).put(file)
    file.tensors["mean_vector"] = group.from_leader(lambda: Coder(network).encode(typical).mean(0))
    if config.paraphraser:
        stride = -(-record["words"] // MOST_WORDS_READ)
        read = shard.gather(columns, np.arange(0, len(lengths), stride))
        known = Knowledge.unlearned(network.schema.vocabulary, table := network.values["L"])
        close, counts = close_pairs(known, paraphrases, run)

        def vectors(words: list[str]) -> Floats:
            return table[known.vocabulary.ids(words)].astype(np.float32)

        critic = CriticConfig(seed=config.seed)
        record |= counts | learn(known, read, close, vectors, critic, run, data.synonyms)
        file.put_part(PART, known.file())
    if dialogue:
        Responder.train(network, dialogue[0], dialogue[1], run.stage("responder"), digests).put(
            file
        )
    put_network(file, network)
    return file


def _config(
    data: TrainingData, preset: str, settings: dict[str, Any], init: ModelFile | None
) -> TreeConfig:
    if init is None:
        config = TreeConfig.of(settings, preset)
    else:
        config = get_network(init).config.continued(settings)
        had = {
            "paraphrases": init.settings["training"].get("pairs"),
            "dialogue": "responder" in init.settings,
        }
        for name in (name for name in had if had[name] and not getattr(data, name)):
            warn(LEFT_BEHIND.format(name))
    check_patience(config.patience, data.dev is not None)
    return config
