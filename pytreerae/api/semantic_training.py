"""From what `train` is given to the material of a semantic model, which every rank holds whole."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from pytreerae.api.tree_training import Material, check_aligned
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.meaning.train import PairTable
from pytreerae.tasks.semantic.config import semantic_config
from pytreerae.tasks.semantic.train import Corpora, train_semantic
from pytreerae.text.corpus import Columns, columns_of
from pytreerae.text.tree import Tree
from pytreerae.training.distributed.shard import Shard
from pytreerae.training.run import Run


def train_semantic_rae(
    material: Material, tables: list[PairTable], settings: dict[str, Any], run: Run
) -> ModelFile:
    """The material is this rank's shard."""
    group = run.group

    def whole(trees: Iterable[Tree] | Columns) -> Columns:
        own = trees if isinstance(trees, Columns) else columns_of(trees)
        collected = Shard(group, own.lengths).collect(own)
        return group.from_leader(lambda: collected)

    tables = [
        PairTable(whole(first), whole(second), np.array(group.interleave(is_like.tolist()), bool))
        for first, second, is_like in tables
    ]
    paraphrases, dialogue = (
        list(map(whole, s or ())) for s in (material.paraphrases, material.dialogue)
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
        whole(material.trees),
        tables,
        dialogue,
        None if material.dev is None else whole(material.dev),
    )
    file = train_semantic(corpora, material.vectors, semantic_config(settings), run)
    if settings.get("word_size") not in (None, size := file.settings["config"]["word_size"]):
        raise UsageError(f"word_size is {settings['word_size']}, but the vectors have {size}")
    return file
