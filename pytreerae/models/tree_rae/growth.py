"""Growing a tree from the marks of its nodes, and putting its words in order."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import NONE, Ints, Longs, places_in_runs
from pytreerae.models.tree_rae.guess import Guess
from pytreerae.models.tree_rae.marks import PLACES, Marks
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.models.tree_rae.slots import Slots

# A child is added when its mark is this likely, and is dropped only when it is clearly less so.
_GROW_ABOVE = 0.5
_PRUNE_BELOW = 0.3


def regrow(guess: Guess, schema: TreeSchema, marks: Marks) -> Guess:
    """Drops the subtrees whose marks have faded, and adds a node for each new mark."""
    is_root = guess.heads == NONE
    kept = is_root | (guess.marks[guess.heads, guess.slots] > _PRUNE_BELOW)
    if not kept.all():
        while (orphans := kept & ~is_root & ~kept[guess.heads]).any():
            kept &= ~orphans
        guess = guess.take(np.flatnonzero(kept))

    wanted = guess.marks[:, marks.children] > _GROW_ABOVE
    children = guess.heads != NONE
    wanted[guess.heads[children], guess.slots[children]] = False
    # No vector holds a sentence with a word for every two of its numbers.
    sizes = np.bincount(guess.sentences, 1 + wanted.sum(axis=1))
    wanted[sizes[guess.sentences] > schema.config.hidden / 2] = False
    heads, slots = np.nonzero(wanted)
    if len(heads):
        guess = guess.extended(Guess.blank(schema, guess.sentences[heads], heads, slots))
        guess.siblings = _like_siblings(guess, schema.slots)
    return guess


def settle_places(guess: Guess, slots: Slots, marks: Marks) -> Ints:
    """Each node's rank among the siblings on its side, by where its marks expect it."""
    expected = (guess.marks[:, marks.places] * np.arange(PLACES)).sum(axis=1)
    sides = 2 * guess.heads.astype(np.int64) + slots.on_right[guess.slots]
    # Siblings past the last place all expect it, and fall back on their ranks.
    order = np.lexsort((np.abs(slots.offsets[guess.slots]), expected.round(2), sides))
    places = np.zeros(len(guess), np.int32)
    places[order] = places_in_runs(sides[order])
    return np.where(guess.heads == NONE, 0, places)


def reading_order(heads: Ints, slots: Ints, places: Ints, table: Slots) -> Longs:
    """The nodes of one projective tree from left to right."""
    offsets = np.where(table.on_right[slots], places + 1, -places - 1)
    around: list[list[tuple[int, int]]] = [[(0, node)] for node in range(len(heads))]
    pending: list[tuple[int, int]] = []
    for node, (head, offset) in enumerate(zip(heads.tolist(), offsets.tolist(), strict=True)):
        (pending if head == NONE else around[head]).append((offset, node))
    order = []
    while pending:
        offset, node = pending.pop()
        if offset:
            pending += sorted(around[node], reverse=True)
        else:
            order.append(node)
    return np.array(order, np.int64)


def _like_siblings(guess: Guess, slots: Slots) -> Ints:
    rows = slots.rows[guess.slots]
    order = np.lexsort((slots.offsets[guess.slots], rows, guess.heads))
    left, right = order[:-1], order[1:]
    alike = (guess.heads[left] == guess.heads[right]) & (rows[left] == rows[right])
    alike &= guess.heads[right] != NONE
    siblings = np.full(len(guess), NONE, np.int32)
    siblings[right[alike]] = left[alike]
    return siblings
