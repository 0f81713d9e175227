"""The subtrees of a batch, for unfolding every inner node and not only the root."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pytreerae import _core
from pytreerae.arrays import NONE, Floats, Ints
from pytreerae.models.tree_rae.batches import TreeBatch
from pytreerae.nn.workspace import Workspace


@dataclass
class Subtrees:
    """A forest with a copy of the subtree under each root and each node that has children."""

    forest: _core.Forest
    sources: Ints  # the batch's node that each copy stands for
    roots: Ints
    weights: Floats  # one over the subtree's size


def subtrees_of(batch: TreeBatch, work: Workspace) -> Subtrees:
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

    forest = work.forest("subtrees")
    links = batch.sibling_matrices[sources]
    forest.assign(copies_of(nodes.heads), nodes.slots[sources], copies_of(nodes.siblings), links)
    weights = (1 / np.bincount(tops)[tops]).astype(np.float32)
    roots = np.flatnonzero(is_root).astype(np.int32)
    return Subtrees(forest, sources.astype(np.int32), roots, weights)
