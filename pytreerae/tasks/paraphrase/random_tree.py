"""The paper's paraphrase: unfold a sentence's vector through a random training tree."""

from __future__ import annotations

import numpy as np

from pytreerae.models.tree_rae.coder import Coder
from pytreerae.models.tree_rae.writing import write
from pytreerae.tasks.paraphrase.bank import TreeBank
from pytreerae.text.corpus import Columns, corpus_of
from pytreerae.text.decoded import Decoded


def paraphrase_by_random_tree(
    coder: Coder, bank: TreeBank, sources: Columns, count: int, seed: int, most_words: int
) -> list[list[Decoded]]:
    """Up to `count` distinct sentences for each source, none of them the source itself."""
    trees = list(corpus_of(sources))
    drawn = [bank.draw(tree, count, seed, most_words) for tree in trees]
    owners = np.repeat(np.arange(len(trees)), [len(choices) for choices in drawn])
    shapes = bank.trees.take(np.concatenate([owners[:0], *drawn]))
    readings = coder.decode(coder.encode(sources)[owners], shapes, refine=False)
    results: list[list[Decoded]] = [[] for _ in trees]
    for owner, reading, shape in zip(owners.tolist(), readings, corpus_of(shapes), strict=True):
        sentence = write(coder.schema, reading, shape)
        taken = (trees[owner].text, *results[owner])
        if sentence.lower() not in (text.lower() for text in taken):
            results[owner].append(sentence)
    return results
