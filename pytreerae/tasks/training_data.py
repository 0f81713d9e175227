"""What `TreeRAE.train` learns from, whatever the preset."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pytreerae.formats.wordnet import WordNet
from pytreerae.models.distilled.teacher import Teacher
from pytreerae.models.meaning.train import PairTable
from pytreerae.nn.word_tables import Vectors
from pytreerae.text.corpus import columns_of
from pytreerae.text.sentences import Parse
from pytreerae.text.spilled_trees import SpilledTrees
from pytreerae.text.tree import Tree
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.distributed.shared_trees import SharedTrees


@dataclass(frozen=True, kw_only=True)
class TrainingData:
    """Of the sentences, this rank's shard."""

    trees: Iterable[Tree]
    dev: Iterable[Tree] | None
    pairs: Sequence[PairTable]
    paraphrases: Sequence[Iterable[Tree]]  # aligned corpora
    dialogue: Sequence[Iterable[Tree]]  # prompts and their responses, or nothing
    vectors: Vectors
    teacher: Teacher | None
    synonyms: WordNet | None
    parse: Parse | None  # what made the trees, if they came as text

    def shared_trees(self, group: ProcessGroup) -> SharedTrees:
        """The corpus that the ranks' `trees` make up. Those that are on disk stay there."""
        if isinstance(self.trees, SpilledTrees):
            return SharedTrees(self.trees, group)
        return SharedTrees(columns_of(self.trees), group)
