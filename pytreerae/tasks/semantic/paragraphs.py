"""Paragraphs made of near lines, from which a student learns long texts too."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from pytreerae.arrays import Longs
from pytreerae.tasks.search.nearest import Nearest
from pytreerae.tasks.semantic.config import TaughtConfig
from pytreerae.text.corpus import Columns
from pytreerae.text.sentences import Parse, texts_of
from pytreerae.text.spill import SpilledVectors
from pytreerae.training.distributed.shared_trees import SharedTrees

_MOST_JOINED = 10  # lines in a paragraph
_LONGEST_JOINED = 60  # words in one of those lines
_PARAGRAPH_WORDS = 180  # few teachers read more
_SEARCHED_LINES = 1 << 15  # among which a line's neighbours are found


def local_paragraphs(
    trees: SharedTrees, vectors: SpilledVectors, config: TaughtConfig, parse: Parse
) -> Iterator[Columns]:
    """Joins some lines, each to those nearest to it. Every rank must run through this.

    Args:
        trees: The lines.
        vectors: The teacher's, for this rank's lines.
        config: It has the share of the lines that open a paragraph.
        parse: Gives each paragraph one tree.

    Yields:
        This rank's paragraphs, in parts. The ranks take them in turn, going on from the lines.
    """
    random = np.random.default_rng(config.seed)
    lengths = trees.lengths
    lines = random.permutation(np.flatnonzero((lengths > 0) & (lengths <= _LONGEST_JOINED)))
    taken = len(lengths)
    for numbers in np.array_split(lines, 1 + len(lines) // _SEARCHED_LINES):
        count = int(config.paragraph_share * len(numbers))
        if not count:
            continue
        searched = trees.shard.gather_vectors(vectors, numbers).astype(np.float32)
        candidates = trees.take(numbers)
        sizes = random.integers(2, _MOST_JOINED + 1, count)
        mine = trees.group.turn_of(count, after=taken)
        taken += count
        if len(mine):
            nearest = Nearest(searched[mine], _MOST_JOINED)
            nearest.add(np.arange(len(numbers)), searched)
            groups = [rows[:size] for rows, size in zip(nearest.rows, sizes[mine], strict=True)]
            yield parse(_joined(candidates, groups))


def _joined(trees: Columns, groups: list[Longs]) -> list[str]:
    """The text of each group of sentences, or of as many as a teacher would read."""
    lengths = trees.lengths
    groups = [rows[np.cumsum(lengths[rows]) <= _PARAGRAPH_WORDS] for rows in groups]
    texts = iter(texts_of(trees.take(np.concatenate(groups))))
    return [" ".join(itertools.islice(texts, len(rows))) for rows in groups]
