"""Which matrix serves each edge of a tree."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from pytreerae import _core
from pytreerae.arrays import NONE, Floats, Ints, Longs, Mask, count_values, runs_within
from pytreerae.lazy import cached_property
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns
from pytreerae.text.counted_warnings import STRANGE_RELATIONS
from pytreerae.text.spilled_trees import Trees, parts_of
from pytreerae.training.distributed.group import ProcessGroup

RIGHT = 1
_COUNTING_WORDS = 1 << 18
# Two schemes share many of their commonest relations, such as det and punct.


@dataclass
class Nodes:
    """The words of some sentences, in reading order. Indices count from the first of them."""

    starts: Ints  # sentence i has nodes [starts[i], starts[i + 1])
    roots: Ints
    positions: Longs  # in the corpus
    heads: Ints
    slots: Ints  # the matrix of the edge to the head
    siblings: Ints  # the nearest like sibling to the left
    places: Ints  # the rank among all siblings on one side, counted outwards
    weights: Floats  # one over the sentence's length


@dataclass(frozen=True)
class Slots:
    """A slot is a relation, a side of the head, and a rank among like siblings, counted outwards.

    Each common slot has matrices of its own. Other edges take the spare ones.
    """

    relations: list[str]
    table: Ints  # [relation, side, rank], with a last row for unknown relations; NONE for a spare
    spares: Ints  # [side, turn]

    @cached_property
    def count(self) -> int:
        return int(max(self.table.max(), self.spares.max())) + 1

    @cached_property
    def rows(self) -> Ints:
        """The relation's row for each slot; the last row for a spare."""
        rows = np.full(self.count, len(self.relations), np.int32)
        owned = self.table != NONE
        rows[self.table[owned]] = np.nonzero(owned)[0]
        return rows

    @cached_property
    def on_right(self) -> Mask:
        return np.isin(np.arange(self.count), [*self.table[:, RIGHT].flat, *self.spares[RIGHT]])

    @cached_property
    def offsets(self) -> Ints:
        """Each slot's rank from 1, negative on the left: like siblings in reading order."""
        ranks = np.zeros(self.count, np.int32)
        owned = self.table != NONE
        ranks[self.table[owned]] = np.nonzero(owned)[2]
        ranks[self.spares] = np.arange(self.spares.shape[1])
        return np.where(self.on_right, ranks + 1, -ranks - 1)

    def relations_of(self, slots: Ints) -> list[str]:
        """A spare slot does not tell which relation took it."""
        names = [*self.relations, "dep"]
        return ["root" if slot == NONE else names[self.rows[slot]] for slot in slots.tolist()]

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.relations)}

    def rows_for(self, names: list[str]) -> Ints:
        """The row for each relation. An unknown subtype reads as its base relation."""
        index, last = self._index, len(self._index)
        rows = [index[n] if n in index else index.get(n.partition(":")[0], last) for n in names]
        return np.array(rows, np.int32)

    def check_relations(self, columns: Columns, at_once: bool = False) -> None:
        """Warns of trees in another scheme than that of training."""
        warning = replace(STRANGE_RELATIONS, at_once=True) if at_once else STRANGE_RELATIONS
        if all(map(self._index.__contains__, names := columns.relations.names)):
            return warning.note(0, int(np.count_nonzero(columns.heads)))
        edges = columns.relations.ids[columns.heads > 0]
        counts = count_values(edges, len(names)) * (self.rows_for(names) == len(self.relations))
        commonest = (names[row] for row in np.argsort(-counts, kind="stable") if counts[row])
        warning.note(int(counts.sum()), len(edges), commonest)

    def lay_out(self, columns: Columns, rows: Ints, sentences: Longs, work: Workspace) -> Nodes:
        """`rows` comes from `rows_for`. No sentence may be empty."""
        starts = work.vector("starts", len(sentences) + 1)
        (columns.offsets[sentences + 1] - columns.offsets[sentences]).cumsum(out=starts[1:])
        size = int(starts[-1])
        nodes = Nodes(
            starts=starts,
            roots=work.vector("roots", len(sentences)),
            positions=work.vector("positions", size, np.int64),
            heads=work.vector("heads", size),
            slots=work.vector("slots", size),
            siblings=work.vector("siblings", size),
            places=work.vector("places", size),
            weights=work.vector("weights", size, np.float32),
        )
        _core.lay_out(
            *(columns.offsets, columns.heads, columns.relations.ids, rows, self.table, self.spares),
            *(sentences, starts, nodes.positions, nodes.heads, nodes.slots, nodes.siblings),
            *(nodes.places, nodes.weights, nodes.roots),
        )
        return nodes


def choose_slots(trees: Trees, config: TreeConfig, group: ProcessGroup) -> Slots:
    """Gives matrices to the `max_slots` commonest slots that occur `min_slot_count` times."""
    relations = sorted(group.total(part.relations.counts() for part in parts_of(trees)))
    # With spares, a last rank that never has a matrix sends all later siblings to them.
    overflow = bool(config.spares and config.ranks > 1)
    sides, ranks = 1 + config.split_sides, config.ranks + overflow
    every = np.arange((len(relations) + 1) * sides * ranks, dtype=np.int32).reshape(
        -1, sides, ranks
    )
    every = np.repeat(every, 2 // sides, axis=1)

    counts = _count_edges(trees, Slots(relations, every, np.zeros((2, 1), np.int32)))
    counts = np.sum(group.gather(counts), axis=0)
    if overflow:
        counts[every[..., -1]] = 0
    common = counts >= config.min_slot_count
    common[np.argsort(-counts, kind="stable")[config.max_slots or len(counts) :]] = False
    table = np.where(common, np.cumsum(common) - 1, NONE)[every]
    spares = np.arange(2 * config.spares).reshape(2, -1) if config.spares else np.zeros((2, 1))
    return Slots(relations, table.astype(np.int32), (spares + common.sum()).astype(np.int32))


def _count_edges(trees: Trees, slots: Slots) -> Longs:
    counts, work = np.zeros(slots.count, np.int64), Workspace()
    for columns in parts_of(trees):
        rows, sentences = slots.rows_for(columns.relations.names), np.flatnonzero(columns.lengths)
        for run in runs_within(columns.lengths[sentences], _COUNTING_WORDS):
            filled = slots.lay_out(columns, rows, sentences[run], work).slots
            counts += np.bincount(filled[filled != NONE], minlength=slots.count)
    return counts
