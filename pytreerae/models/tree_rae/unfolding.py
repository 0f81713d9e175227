"""The subtrees of a batch, for unfolding every inner node and not only the root."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import NONE, Floats, Ints, Longs
from pytreerae.models.tree_rae.batches import TreeBatch
from pytreerae.nn.tree_operators import RootedForest
from pytreerae.nn.workspace import Workspace


def subtrees_of(batch: TreeBatch, work: Workspace) -> tuple[RootedForest, Longs, Floats]:
    """A copy of the subtree under each root and each node that has children; the batch's node
    that each copy stands for; and one over the size of its subtree."""
    nodes, size = batch.nodes, len(batch.words)
    unfolded = np.zeros(size, bool)
    unfolded[nodes.roots] = unfolded[nodes.heads[nodes.heads != NONE]] = True

    # A copy's key is its subtree's top and its source, so sorting gathers each subtree in order.
    members = tops = np.arange(size)
    parts = []
    while len(members):
        parts.append((tops * size + members)[unfolded[tops]])
        below_root = nodes.heads[tops] != NONE
        members, tops = members[below_root], nodes.heads[tops[below_root]].astype(np.int64)
    keys = np.sort(np.concatenate(parts))
    tops, sources = np.divmod(keys, size)
    is_root = tops == sources

    def copies_of(relatives: Ints) -> Ints:
        found = np.searchsorted(keys, tops * size + relatives[sources])
        return np.where(is_root | (relatives[sources] == NONE), NONE, found).astype(np.int32)

    heads, siblings = copies_of(nodes.heads), copies_of(nodes.siblings)
    trees = RootedForest.of(
        work, heads, nodes.slots[sources], siblings, batch.sibling_matrices[sources]
    )
    return trees, sources, (1 / np.bincount(tops)[tops]).astype(np.float32)
