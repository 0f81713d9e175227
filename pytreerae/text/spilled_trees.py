"""A corpus on disk, for training."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from pytreerae.arrays import Array, Longs
from pytreerae.text.corpus import STRING_COLUMNS, Columns, Strings, corpus_of, numbering
from pytreerae.text.spill import Spill
from pytreerae.text.tree import Tree

PART_WORDS = 1 << 19
# The first word of a multiword token holds that token's length and form.
_WORD = np.dtype(
    [(name, np.int32) for name in (*STRING_COLUMNS, "token")]
    + [("heads", np.uint16), ("token_length", np.uint16), ("space_after", bool)]
)


class SpilledTrees:
    """Single-spaced. The distinct strings stay in memory, and all that is taken shares them."""

    def __init__(self, parts: Iterable[Columns]) -> None:
        self._words = Spill(_WORD)
        names = {column: numbering() for column in STRING_COLUMNS}
        for part in parts:
            words, ids = np.zeros(len(part.heads), _WORD), {}
            for column, index in names.items():
                strings = getattr(part, column)
                ids[column] = np.fromiter(map(index.__getitem__, strings.names), np.int32)
                words[column] = ids[column][strings.ids]
            words["heads"], words["space_after"] = part.heads, part.space_after
            first, length, form = part.multiwords.T
            words["token_length"][first], words["token"][first] = length, ids["forms"][form]
            self._words.append(words, part.lengths)
        self._names = {column: list(index) for column, index in names.items()}

    def __iter__(self) -> Iterator[Tree]:
        return itertools.chain.from_iterable(map(corpus_of, self.parts()))

    @property
    def lengths(self) -> Longs:
        return self._words.lengths

    def take(self, sentences: Array) -> Columns:
        words, offsets = self._words.take(sentences)
        firsts = np.flatnonzero(words["token_length"])
        tokens = firsts, words["token_length"][firsts], words["token"][firsts]
        return Columns(
            offsets=offsets,
            heads=words["heads"].copy(),
            space_after=words["space_after"].copy(),
            multiwords=np.column_stack(tokens).astype(np.int64),
            spaces=None,
            **{name: Strings(words[name].copy(), self._names[name]) for name in STRING_COLUMNS},
        )

    def parts(self) -> Iterator[Columns]:
        return map(self.take, self._words.in_turn(PART_WORDS))


Trees = Columns | SpilledTrees


def parts_of(trees: Trees) -> Iterator[Columns]:
    return trees.parts() if isinstance(trees, SpilledTrees) else iter([trees])
