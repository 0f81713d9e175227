"""From corpora to the model file of an autoencoder, with its paraphraser and responder."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pytreerae.arrays import Floats
from pytreerae.errors import UsageError, warn
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.formats.source import PathLike
from pytreerae.formats.vectors import WordVectors
from pytreerae.models.critic.network import CriticConfig
from pytreerae.models.tree_rae.coder import Coder, prepared
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.models.tree_rae.storage import get_network, put_network
from pytreerae.models.tree_rae.train import continued_network, train_network, untrained_network
from pytreerae.tasks.paraphrase.bank import TreeBank, sample_sentences
from pytreerae.tasks.paraphrase.knowledge import PART, Knowledge
from pytreerae.tasks.paraphrase.learned.mining import Synonyms
from pytreerae.tasks.paraphrase.train import MOST_WORDS_READ, close_pairs, learn
from pytreerae.tasks.respond.responder import Responder
from pytreerae.text.corpus import Columns
from pytreerae.text.names import join_names
from pytreerae.text.spilled_trees import SpilledTrees, Trees
from pytreerae.text.tree import Tree
from pytreerae.training.checkpoint import resumed_settings
from pytreerae.training.distributed.shard import Shard, sentence_hashes, whole
from pytreerae.training.loop import check_patience
from pytreerae.training.run import Run

KIND = "tree-rae"
LEFT_BEHIND = "what the model learned from its {} is left behind, unless you give that again"
_MEAN_SENTENCES = 2000


class Material(NamedTuple):
    trees: Iterable[Tree]
    dev: Iterable[Tree] | None
    paraphrases: Sequence[Iterable[Tree]]
    dialogue: Sequence[Iterable[Tree]] | None
    vectors: WordVectors | PathLike | None
    synonyms: Synonyms | None


def check_aligned(sides: Sequence[Columns], name: str) -> None:
    counts = [len(side.lengths) for side in sides]
    if len(counts) < 2 or len(set(counts)) > 1:
        sizes = ", ".join(f"{count:,}" for count in counts)
        raise UsageError(f"the {name} must be two or more corpora of one length, not of {sizes}")


def train_tree_rae(
    material: Material,
    preset: str,
    settings: dict[str, Any],
    run: Run,
    init: ModelFile | None,
) -> ModelFile:
    """The material is this rank's shard. `init` is the file of a model to go on from."""
    settings = settings if init else resumed_settings(TreeConfig, settings, run)
    config, group = _config(material, preset, settings, init), run.group
    columns: Trees
    if not isinstance(material.trees, SpilledTrees):
        columns = prepared(material.trees, config.join_names)
    elif config.join_names:
        columns = SpilledTrees(map(join_names, material.trees.parts()))
    else:
        columns = material.trees
    shard = Shard(group, columns.lengths)

    def gathered(trees: Iterable[Tree]) -> Columns:
        return whole(prepared(trees, config.join_names), group)

    dev = None if material.dev is None else gathered(material.dev)
    paraphrases, dialogue = (
        list(map(gathered, sides or ())) for sides in (material.paraphrases, material.dialogue)
    )
    for sides, name in ((paraphrases, "paraphrases"), (dialogue, "prompts and responses")):
        if sides:
            check_aligned(sides, name)
            if not config.paraphraser:
                raise UsageError(f"learning from {name} needs the setting paraphraser=true")

    if init is None:
        network = untrained_network(columns, material.vectors, config, group)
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
    data = {"training text": "", "starting model": "", "file of word vectors": ""}
    if run.checkpoint:
        data["training text"] = shard.digest(sentence_hashes(columns))
        data["starting model"] = digest_of(init.tensors) if init else ""
        data["file of word vectors"] = network.schema.vectors_digest
        for name, sides in (
            ("dev text", [dev] if dev else []),
            ("paired text", paired),
        ):
            data[name] = digest_of({str(n): sentence_hashes(side) for n, side in enumerate(sides)})
    history = train_network(network, columns, dev, run, data, continuing=init is not None)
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
        record |= counts | learn(known, read, close, vectors, critic, run, material.synonyms)
        file.put_part(PART, known.file())
    if dialogue:
        Responder.train(network, dialogue[0], dialogue[1], run.stage("responder"), data).put(file)
    put_network(file, network)
    return file


def _config(
    material: Material, preset: str, settings: dict[str, Any], init: ModelFile | None
) -> TreeConfig:
    if init is None:
        config = TreeConfig.of(settings, preset)
    else:
        config = get_network(init).config.continued(settings)
        had = {
            "paraphrases": init.settings["training"].get("pairs"),
            "dialogue": "responder" in init.settings,
        }
        for name in (name for name in had if had[name] and not getattr(material, name)):
            warn(LEFT_BEHIND.format(name))
    check_patience(config.patience, material.dev is not None)
    return config
