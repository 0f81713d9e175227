"""From what `train` is given to the material of a semantic model, which every rank holds whole."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from pytreerae.api.tree_training import Material, check_aligned
from pytreerae.arrays import Floats
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.critic.network import CriticConfig
from pytreerae.models.meaning import network as meaning
from pytreerae.models.meaning.train import PairTable
from pytreerae.nn.word_tables import put_vocabulary
from pytreerae.tasks.paraphrase.knowledge import PART, Knowledge
from pytreerae.tasks.paraphrase.train import Paired, learn
from pytreerae.tasks.semantic.config import SemanticConfig, semantic_config
from pytreerae.tasks.semantic.train import Corpora, train_semantic
from pytreerae.text.corpus import Columns, columns_of
from pytreerae.text.tree import Tree
from pytreerae.text.vocabulary import count_forms, vocabulary_of
from pytreerae.training.distributed.shard import whole
from pytreerae.training.run import Run

_PARAPHRASER_WORDS = 60_000


def train_semantic_rae(
    material: Material, tables: list[PairTable], settings: dict[str, Any], run: Run
) -> ModelFile:
    """The material is this rank's shard."""
    group = run.group

    def gathered(trees: Iterable[Tree] | Columns) -> Columns:
        return whole(trees if isinstance(trees, Columns) else columns_of(trees), group)

    tables = [
        PairTable(
            gathered(first), gathered(second), np.array(group.interleave(is_like.tolist()), bool)
        )
        for first, second, is_like in tables
    ]
    paraphrases, dialogue = (
        list(map(gathered, s or ())) for s in (material.paraphrases, material.dialogue)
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
        gathered(material.trees),
        tables,
        dialogue,
        None if material.dev is None else gathered(material.dev),
    )
    config = semantic_config(settings)
    file = train_semantic(corpora, material.vectors, config, run)
    if settings.get("word_size") not in (None, size := file.settings["config"]["word_size"]):
        raise UsageError(f"word_size is {settings['word_size']}, but the vectors have {size}")
    if config.paraphraser:
        file.put_part(PART, _paraphraser(file, corpora, material, config, run))
    return file


def _paraphraser(
    file: ModelFile, corpora: Corpora, material: Material, config: SemanticConfig, run: Run
) -> ModelFile:
    """It has a vocabulary of its own, which knows each word's usual case."""
    tables, lexicon = (
        corpora.tables,
        meaning.MeaningNetwork.get(file.needed_part(meaning.KIND)).lexicon,
    )
    sides = Columns.concatenate([*(t.first for t in tables), *(t.second for t in tables)])
    is_like = np.concatenate([np.zeros(0, bool), *(table.is_like for table in tables)])
    paired = Paired.of(sides, np.arange(len(sides.lengths)).reshape(2, -1).T[is_like])
    counts = count_forms(corpora.text) + count_forms(paired.trees)
    known = Knowledge.unlearned(vocabulary_of(counts, _PARAPHRASER_WORDS))

    def vectors(words: list[str]) -> Floats:
        return lexicon.vectors.take(lexicon.vocabulary.ids(words), 0, mode="clip").astype(
            np.float32
        )

    settings = CriticConfig(config.critic_examples, config.seed)
    learn(known, corpora.text, paired, vectors, settings, run, material.synonyms)
    put_vocabulary(part := known.file(), known.vocabulary)
    return part
