"""A bank of training trees, without their words."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Longs, climb, hash_of
from pytreerae.formats.model_file import ModelFile
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.tree import Tree


def sample_sentences(lengths: Longs, size: int, seed: int) -> Longs:
    """Up to `size` sentences at random, shortest first. The corpus's shortest is always one."""
    sentences = np.flatnonzero(lengths)
    chosen = np.random.default_rng(seed).permutation(sentences)[:size]
    if lengths[chosen].min() > lengths[sentences].min():
        chosen[0] = sentences[lengths[sentences].argmin()]
    return chosen[np.argsort(lengths[chosen], kind="stable")]


class TreeBank:
    def __init__(self, trees: Columns) -> None:
        """`trees` must be sorted by length."""
        self.trees = trees.without_words()
        self._lengths = trees.lengths

    def __len__(self) -> int:
        return len(self._lengths)

    def draw(self, source: Tree, count: int, seed: int, most_words: int) -> Longs:
        """Up to `count` trees with no more words than `source`. Its words and `seed` decide."""
        fitting = int(np.searchsorted(self._lengths, min(len(source), most_words), "right"))
        random = np.random.default_rng([seed, hash_of("\t".join(source.words))])
        return random.choice(fitting, min(count, fitting), replace=False)

    def put(self, file: ModelFile) -> None:
        file.tensors |= {"bank.offsets": self.trees.offsets, "bank.heads": self.trees.heads}
        for name in ("relations", "tags"):
            # Numbered afresh, so that the file does not depend on how the corpus was read.
            column = Strings.of(getattr(self.trees, name)[:])
            narrow = len(column.names) <= 1 << 16
            file.tensors[f"bank.{name}"] = column.ids.astype(np.uint16) if narrow else column.ids
            file.put_strings(f"bank.{name}.names", column.names)

    @staticmethod
    def get(file: ModelFile) -> TreeBank:
        offsets = file.tensor("bank.offsets", np.int64, (None,))
        heads = file.tensor("bank.heads", np.uint16, (None,))
        if (
            len(offsets) < 2
            or offsets[0]
            or offsets[-1] != len(heads)
            or np.diff(offsets).min() < 1
        ):
            raise ValueError("the bank's offsets do not fit its trees")

        lengths = np.diff(offsets)
        roots = np.add.reduceat(heads == 0, offsets[:-1], dtype=np.int64)
        if (heads > np.repeat(lengths, lengths)).any() or (roots != 1).any():
            raise ValueError("the bank's heads do not make trees")

        def column(name: str) -> Strings:
            narrow = file.tensors[f"bank.{name}"].dtype == np.uint16
            ids = file.tensor(f"bank.{name}", np.uint16 if narrow else np.int32, heads.shape)
            names = file.strings(f"bank.{name}.names")
            if ids.min() < 0 or ids.max() >= len(names):
                raise ValueError(f"the bank's {name} are out of range")
            return Strings(ids, names)

        blank = Strings.blank(len(heads))
        spaces, multiwords = np.ones(len(heads), bool), np.zeros((0, 3), np.int64)
        tags, relations = column("tags"), column("relations")
        trees = Columns(offsets, blank, blank, tags, relations, heads, spaces, multiwords)
        if heads[climb(trees.absolute_heads())].any():
            raise ValueError("the bank's heads form a cycle")
        if any(name.count("\t") != 2 for name in tags.names):
            raise ValueError("the bank's tags are not in three parts")
        return TreeBank(trees)
