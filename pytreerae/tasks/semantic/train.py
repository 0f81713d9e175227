"""From what `train` is given to the corpora of a semantic model, which every rank holds whole."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from pytreerae.arrays import Floats
from pytreerae.errors import warn
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.bridge import network as bridge
from pytreerae.models.critic.network import CriticConfig
from pytreerae.models.meaning import network as meaning
from pytreerae.models.meaning.train import PairTable
from pytreerae.nn.word_tables import Vectors, get_vocabulary, put_vocabulary
from pytreerae.tasks.engine import LEFT_BEHIND, check_aligned
from pytreerae.tasks.paraphrase.knowledge import PART, Knowledge
from pytreerae.tasks.paraphrase.learned.mining import Synonyms
from pytreerae.tasks.paraphrase.train import Paired, add_wordings, learn
from pytreerae.tasks.semantic.config import SemanticConfig, semantic_config
from pytreerae.tasks.semantic.stages import Corpora, train_semantic
from pytreerae.tasks.training_data import TrainingData
from pytreerae.text.corpus import Columns, columns_of
from pytreerae.text.tree import Tree
from pytreerae.text.vocabulary import count_forms, vocabulary_of
from pytreerae.training.distributed.shard import whole
from pytreerae.training.run import Run

_PARAPHRASER_WORDS = 60_000


def train_semantic_rae(
    data: TrainingData,
    settings: dict[str, Any],
    run: Run,
    init: ModelFile | None,
) -> ModelFile:
    """The data is this rank's shard. `init` is the file of a model to adapt."""
    group = run.group

    def gathered(trees: Iterable[Tree] | Columns) -> Columns:
        return whole(trees if isinstance(trees, Columns) else columns_of(trees), group)

    tables = [
        PairTable(
            gathered(first), gathered(second), np.array(group.interleave(is_like.tolist()), bool)
        )
        for first, second, is_like in data.pairs
    ]
    paraphrases, dialogue = (
        list(map(gathered, s or ())) for s in (data.paraphrases, data.dialogue)
    )
    for sides, name in ((paraphrases, "paraphrases"), (dialogue, "prompts and responses")):
        if sides:
            check_aligned(sides, name)
    if paraphrases:
        later = Columns.concatenate(paraphrases[1:])
        tables.append(
            PairTable(
                Columns.concatenate(paraphrases[:-1]), later, np.ones(len(later.lengths), bool)
            )
        )
    corpora = Corpora(
        gathered(data.trees),
        tables,
        dialogue,
        None if data.dev is None else gathered(data.dev),
    )
    return train_on(corpora, data.vectors, data.synonyms, settings, run, init)


def train_on(
    corpora: Corpora,
    vectors: Vectors,
    synonyms: Synonyms | None,
    settings: dict[str, Any],
    run: Run,
    init: ModelFile | None = None,
) -> ModelFile:
    config = semantic_config(settings, init)
    if init and bridge.KIND in init.settings and not corpora.dialogue:
        warn(LEFT_BEHIND.format("dialogue"))
    file = train_semantic(corpora, vectors, config, run, settings.get("word_size"), init)
    if config.paraphraser:
        start = init.part(PART) if init else None
        file.put_part(PART, _paraphraser(file, corpora, synonyms, config, run, start))
    if init and (licences := init.settings["training"].get("licences")):
        file.settings["training"]["licences"] = licences
    return file


def _paraphraser(
    file: ModelFile,
    corpora: Corpora,
    synonyms: Synonyms | None,
    config: SemanticConfig,
    run: Run,
    start: ModelFile | None,
) -> ModelFile:
    """It has a vocabulary of its own, which knows each word's usual case. One that is given as
    the `start` only gains wordings."""
    tables, lexicon = (
        corpora.tables,
        meaning.MeaningNetwork.get(file.needed_part(meaning.KIND)).lexicon,
    )
    sides = Columns.concatenate([*(t.first for t in tables), *(t.second for t in tables)])
    is_like = np.concatenate([np.zeros(0, bool), *(table.is_like for table in tables)])
    paired = Paired.of(sides, np.arange(len(sides.lengths)).reshape(2, -1).T[is_like])

    def vectors(words: list[str]) -> Floats:
        return lexicon.vectors.take(lexicon.vocabulary.ids(words), 0, mode="clip").astype(
            np.float32
        )

    if start:
        known = Knowledge.get(start, get_vocabulary(start), None)
        add_wordings(known, paired, vectors, run, synonyms)
    else:
        counts = count_forms(corpora.text) + count_forms(paired.trees)
        known = Knowledge.unlearned(vocabulary_of(counts, _PARAPHRASER_WORDS))
        settings = CriticConfig(config.critic_examples, config.seed)
        learn(known, corpora.text, paired, vectors, settings, run, synonyms)
    put_vocabulary(part := known.file(), known.vocabulary)
    return part
