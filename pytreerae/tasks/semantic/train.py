"""From what `train` is given to the corpora of a semantic model."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from pytreerae.formats.model_file import ModelFile
from pytreerae.models.meaning.train import PairTable
from pytreerae.tasks.engine import check_aligned
from pytreerae.tasks.semantic.corpora import Corpora
from pytreerae.tasks.semantic.stages import train_on
from pytreerae.tasks.semantic.teaching import teach
from pytreerae.tasks.training_data import TrainingData
from pytreerae.text.corpus import Columns, columns_of
from pytreerae.text.tree import Tree
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.distributed.shard import whole
from pytreerae.training.run import Run


def train_semantic_rae(
    data: TrainingData, settings: dict[str, Any], run: Run, init: ModelFile | None
) -> ModelFile:
    """The data is this rank's shard. `init` is the file of a model to adapt."""
    corpora = _corpora(data, run.group)
    if data.teacher:
        return teach(
            corpora,
            teacher=data.teacher,
            settings=settings,
            run=run,
            synonyms=data.synonyms,
            parse=data.parse,
            init=init,
        )
    return train_on(
        corpora,
        settings=settings,
        run=run,
        vectors=data.vectors,
        synonyms=data.synonyms,
        parse=data.parse,
        init=init,
    )


def _corpora(data: TrainingData, group: ProcessGroup) -> Corpora:
    def gathered(trees: Iterable[Tree] | Columns) -> Columns:
        return whole(trees if isinstance(trees, Columns) else columns_of(trees), group)

    tables = [
        PairTable(
            first=gathered(table.first),
            second=gathered(table.second),
            is_like=np.array(group.interleave(table.is_like.tolist()), bool),
        )
        for table in data.pairs
    ]
    paraphrases = [gathered(side) for side in data.paraphrases]
    if paraphrases:
        check_aligned(paraphrases, "paraphrases")
        tables.append(_table_of(paraphrases))
    dialogue = [gathered(side) for side in data.dialogue]
    if dialogue:
        check_aligned(dialogue, "prompts and responses")
    text = data.shared_trees(group)
    dev = None if data.dev is None else gathered(data.dev)
    return Corpora(text=text, tables=tables, dialogue=dialogue, dev=dev)


def _table_of(paraphrases: list[Columns]) -> PairTable:
    """Pairs each corpus with the next."""
    first = Columns.concatenate(paraphrases[:-1])
    second = Columns.concatenate(paraphrases[1:])
    return PairTable(first, second, is_like=np.ones(len(first.lengths), bool))
