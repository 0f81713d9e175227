"""From corpora to the model file of an autoencoder, with its paraphraser and responder."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pytreerae.arrays import Floats
from pytreerae.errors import UsageError, warn
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.formats.wordnet import WordNet
from pytreerae.models.critic.network import CriticConfig
from pytreerae.models.tree_rae.coder import Coder
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.storage import get_network, put_network
from pytreerae.models.tree_rae.train import continued_network, train_network, untrained_network
from pytreerae.tasks.engine import LEFT_BEHIND, check_aligned
from pytreerae.tasks.paraphrase.bank import TreeBank, sample_sentences
from pytreerae.tasks.paraphrase.knowledge import PART, Knowledge
from pytreerae.tasks.paraphrase.train import MOST_WORDS_READ, close_pairs, learn
from pytreerae.tasks.respond.responder import Responder
from pytreerae.tasks.training_data import TrainingData
from pytreerae.text.corpus import Columns, columns_of
from pytreerae.text.names import join_names
from pytreerae.text.redaction import redacted
from pytreerae.text.tree import Tree
from pytreerae.text.withholding import SAYS_PRIVATE
from pytreerae.training.checkpoint import resumed_settings
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.distributed.shard import sentence_hashes, whole
from pytreerae.training.distributed.shared_trees import SharedTrees
from pytreerae.training.loop import check_patience
from pytreerae.training.run import Run

KIND = "tree-rae"
_MEAN_SENTENCES = 2000


@dataclass(frozen=True, kw_only=True)
class _Texts:
    """The trees as the model learns from them. Every rank holds all but `training` whole."""

    training: SharedTrees
    dev: Columns | None
    paraphrases: list[Columns]
    dialogue: list[Columns]

    @property
    def paired(self) -> list[Columns]:
        return self.paraphrases + self.dialogue

    def sample(self, size: int, seed: int) -> Columns:
        """Of the training sentences of all ranks, shortest first."""
        return self.training.take(sample_sentences(self.training.lengths, size, seed))


def train_tree_rae(
    data: TrainingData,
    preset: str,
    settings: dict[str, Any],
    run: Run,
    init: ModelFile | None,
) -> ModelFile:
    """Trains the autoencoder, and then its paraphraser and responder.

    Args:
        data: This rank's shard.
        preset: "default" or "paper".
        settings: The user's.
        run: Threads, ranks, progress and checkpoints.
        init: The file of a model to go on from.

    Returns:
        The model's file.

    Raises:
        UsageError: The settings and the data do not fit each other.
    """
    config = _config(preset, settings, run, init)
    if init:
        _warn_of_what_is_left_behind(init, data)
    check_patience(config.patience, data.dev is not None)
    texts = _read_texts(data, config, run.group)

    if init is None:
        network = untrained_network(texts.training.local, data.vectors, config, run.group)
        size = network.config.word_size
        if settings.get("word_size") not in (None, size):
            raise UsageError(f"word_size is {config.word_size}, but the vectors have {size}")
    else:
        network = continued_network(texts.training.local, get_network(init), config, run.group)
    _check_relations(network, texts, is_continued=init is not None)
    digests = _digests(network, texts, init) if run.checkpoint else {}
    history = train_network(
        network, texts.training.local, texts.dev, run, digests, continuing=init is not None
    )
    network = network.as_stored()

    record: dict[str, Any] = {
        "preset": preset,
        "history": history,
        "sentences": int(np.count_nonzero(texts.training.lengths)),
        "words": int(texts.training.lengths.sum()),
    }
    file = ModelFile(KIND, {"training": record})
    if not config.redact:
        file.settings[SAYS_PRIVATE] = True
    TreeBank(texts.sample(config.bank_size, config.seed)).put(file)
    typical = texts.sample(_MEAN_SENTENCES, config.seed)
    file.tensors["mean_vector"] = run.group.from_leader(
        lambda: Coder(network).encode(typical).mean(0)
    )
    if config.paraphraser:
        known, counts = _learn_to_paraphrase(network, texts, data.synonyms, run)
        record |= counts
        file.put_part(PART, known.file())
    if texts.dialogue:
        prompts, responses = texts.dialogue
        Responder.train(network, prompts, responses, run.stage("responder"), digests).put(file)
    put_network(file, network)
    return file


def _config(preset: str, settings: dict[str, Any], run: Run, init: ModelFile | None) -> TreeConfig:
    resumed = resumed_settings(TreeConfig, settings, run)
    if init is None:
        return TreeConfig.of(resumed, preset)
    # The new text is redacted by default, whatever became of the old.
    return get_network(init).config.continued(settings | {"redact": resumed.get("redact", True)})


def _warn_of_what_is_left_behind(init: ModelFile, data: TrainingData) -> None:
    if init.settings["training"].get("pairs") and not data.paraphrases:
        warn(LEFT_BEHIND.format("paraphrases"))
    if "responder" in init.settings and not data.dialogue:
        warn(LEFT_BEHIND.format("dialogue"))


def _read_texts(data: TrainingData, config: TreeConfig, group: ProcessGroup) -> _Texts:
    """All text comes in through here, so that no part of the model sees what is redacted."""

    def as_learned(trees: Iterable[Tree] | Columns) -> Columns:
        columns = trees if isinstance(trees, Columns) else columns_of(trees)
        if config.join_names:
            columns = join_names(columns)
        return redacted(columns) if config.redact else columns

    def gathered(sides: Iterable[Iterable[Tree]], name: str) -> list[Columns]:
        whole_sides = [whole(as_learned(side), group) for side in sides]
        if whole_sides:
            check_aligned(whole_sides, name)
            if not config.paraphraser:
                raise UsageError(f"learning from {name} needs the setting paraphraser=true")
        return whole_sides

    training = data.shared_trees(group)
    if config.join_names or config.redact:
        training = training.mapped(as_learned)
    return _Texts(
        training=training,
        dev=None if data.dev is None else whole(as_learned(data.dev), group),
        paraphrases=gathered(data.paraphrases, "paraphrases"),
        dialogue=gathered(data.dialogue, "prompts and responses"),
    )


def _check_relations(network: TreeNetwork, texts: _Texts, is_continued: bool) -> None:
    """Warns at once of text whose relations are not those that the network was made for."""
    slots = network.schema.slots
    if is_continued:
        slots.check_relations(texts.sample(_MEAN_SENTENCES, network.config.seed), at_once=True)
    for side in filter(None, [texts.dev, *texts.paired]):
        slots.check_relations(side, at_once=True)


def _digests(network: TreeNetwork, texts: _Texts, init: ModelFile | None) -> dict[str, str]:
    """What a checkpoint must match, by the names that its errors give."""

    def digest_of_sides(sides: list[Columns]) -> str:
        return digest_of({str(number): sentence_hashes(side) for number, side in enumerate(sides)})

    return {
        "training text": texts.training.shard.digest(sentence_hashes(texts.training.local)),
        "starting model": digest_of(init.tensors) if init else "",
        "file of word vectors": network.schema.vectors_digest,
        "dev text": digest_of_sides([texts.dev] if texts.dev else []),
        "paired text": digest_of_sides(texts.paired),
    }


def _learn_to_paraphrase(
    network: TreeNetwork, texts: _Texts, synonyms: WordNet | None, run: Run
) -> tuple[Knowledge, dict[str, Any]]:
    """What the search knows, and counts for the model's record."""
    text = texts.training.sample(MOST_WORDS_READ)
    table = network.values["L"]
    known = Knowledge.unlearned(network.schema.vocabulary, table)
    close, pair_counts = close_pairs(known, texts.paraphrases, run)

    def vectors(words: list[str]) -> Floats:
        return table[known.vocabulary.ids(words)].astype(np.float32)

    critic = CriticConfig(seed=network.config.seed)
    return known, pair_counts | learn(known, text, close, vectors, critic, run, synonyms)
