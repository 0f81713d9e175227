"""Trees without words: growing them from the marks of their nodes, and putting them in order."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pytreerae.arrays import NONE, Array, Floats, Ints, Longs, places_in_runs
from pytreerae.models.tree_rae.batches import TreeBatch
from pytreerae.models.tree_rae.marks import PLACES
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.models.tree_rae.slots import Slots
from pytreerae.nn.tree_operators import RootedForest
from pytreerae.nn.workspace import Workspace


class Skeleton(NamedTuple):
    """A row for each node. Each sentence's nodes are together."""

    sentences: Ints
    heads: Ints
    slots: Ints
    siblings: Ints
    sibling_matrices: Ints

    @staticmethod
    def of(batch: TreeBatch) -> Skeleton:
        nodes = batch.nodes
        sentences = np.repeat(np.arange(len(nodes.roots), dtype=np.int32), np.diff(nodes.starts))
        return Skeleton(sentences, nodes.heads, nodes.slots, nodes.siblings, batch.sibling_matrices)

    @staticmethod
    def leaves(sentences: Array, heads: Array | int = NONE, slots: Array | int = NONE) -> Skeleton:
        """By default, a bare root for each sentence."""
        columns = np.broadcast_arrays(sentences, heads, slots, NONE, 0)
        return Skeleton(*np.array(columns, np.int32))

    def trees(self, work: Workspace) -> RootedForest:
        return RootedForest.of(work, *self[1:])

    def take(self, nodes: Longs) -> Skeleton:
        """These nodes, in this order. They must include their heads."""
        numbers = np.full(len(self.heads) + 1, NONE, np.int32)  # the last keeps NONE as it is
        numbers[nodes] = np.arange(len(nodes))
        taken = Skeleton(*(column[nodes] for column in self))
        return taken._replace(heads=numbers[taken.heads], siblings=numbers[taken.siblings])


def regrow(
    old: Skeleton, marks: Floats, schema: TreeSchema, above: float = 0.5, prune_below: float = 0.3
) -> tuple[Skeleton, Longs]:
    """Drops the subtrees whose marks have faded, and adds a node for each new mark.

    Also returns each node's row in the old trees, or NONE for a new one.
    """
    is_root = old.heads == NONE
    kept = is_root | (marks[old.heads, old.slots] > prune_below)
    while (orphans := kept & ~is_root & ~kept[old.heads]).any():
        kept &= ~orphans
    rows = np.flatnonzero(kept)
    trees, wanted = old.take(rows), marks[rows, : schema.slots.count] > above

    children = trees.heads != NONE
    wanted[trees.heads[children], trees.slots[children]] = False
    # No vector holds a sentence with a word for every two of its numbers.
    sizes = np.bincount(trees.sentences, 1 + wanted.sum(axis=1))
    wanted[sizes[trees.sentences] > schema.config.hidden / 2] = False
    heads, slots = np.nonzero(wanted)
    if not len(heads):
        return trees, rows
    trees = Skeleton(*np.hstack([trees, Skeleton.leaves(trees.sentences[heads], heads, slots)]))
    trees = trees.take(order := np.argsort(trees.sentences, kind="stable"))
    rows = np.concatenate([rows, np.full(len(heads), NONE)])[order]
    return trees._replace(siblings=_like_siblings(trees, schema.slots)), rows


def settle_places(trees: Skeleton, marks: Floats, schema: TreeSchema) -> Ints:
    """Each node's rank among the siblings on its side, by where its marks expect it."""
    assert schema.marks
    slots, expected = schema.slots, (marks[:, schema.marks.places] * np.arange(PLACES)).sum(axis=1)
    sides = 2 * trees.heads.astype(np.int64) + slots.on_right[trees.slots]
    # Siblings past the last place all expect it, and fall back on their ranks.
    order = np.lexsort((np.abs(slots.offsets[trees.slots]), expected.round(2), sides))
    places = np.zeros(len(order), np.int32)
    places[order] = places_in_runs(sides[order])
    return np.where(trees.heads == NONE, 0, places)


def reading_order(trees: Skeleton, nodes: slice, places: Ints, slots: Slots) -> Longs:
    """The nodes of one projective tree from left to right."""
    offsets = np.where(slots.on_right[trees.slots[nodes]], places[nodes] + 1, -places[nodes] - 1)
    numbers = range(nodes.start, nodes.stop)
    around = {node: [(0, node)] for node in numbers}
    pending: list[tuple[int, int]] = []
    for node, head, offset in zip(
        numbers, trees.heads[nodes].tolist(), offsets.tolist(), strict=True
    ):
        around.get(head, pending).append((offset, node))
    order = []
    while pending:
        offset, node = pending.pop()
        if offset:
            pending += sorted(around[node], reverse=True)
        else:
            order.append(node)
    return np.array(order, np.int64)


def heads_among(trees: Skeleton, nodes: Longs) -> Ints:
    """The heads of one whole tree's nodes, as indices into `nodes`."""
    heads = trees.heads[nodes]
    indices = np.argsort(nodes)[np.maximum(heads - nodes.min(), 0)]
    return np.where(heads == NONE, NONE, indices).astype(np.int32)


def _like_siblings(trees: Skeleton, slots: Slots) -> Ints:
    rows = slots.rows[trees.slots]
    order = np.lexsort((slots.offsets[trees.slots], rows, trees.heads))
    left, right = order[:-1], order[1:]
    alike = (trees.heads[left] == trees.heads[right]) & (rows[left] == rows[right])
    alike &= trees.heads[right] != NONE
    siblings = np.full(len(order), NONE, np.int32)
    siblings[right[alike]] = left[alike]
    return siblings
