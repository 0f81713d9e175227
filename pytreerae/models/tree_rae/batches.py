"""From a corpus to the arrays that the network reads."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Ints, Longs, Mask, runs_within
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.models.tree_rae.slots import Nodes
from pytreerae.nn.tape import Value
from pytreerae.nn.tree_operators import RootedForest
from pytreerae.nn.workspace import Workspace
from pytreerae.text.casing import case_of
from pytreerae.text.corpus import Columns

_BATCH_WORDS = 8192


@dataclass
class TreeBatch:
    """Valid until its workspace loads another."""

    sentences: Longs
    nodes: Nodes
    trees: RootedForest
    words: Ints
    sibling_matrices: Ints
    marks: Value | None


class Batches:
    """A corpus as one model sees it. Words are looked up a batch at a time, not copied."""

    def __init__(self, schema: TreeSchema, columns: Columns, every_form: bool = False) -> None:
        """With `every_form`, it can load from any trees that have the same lists of strings."""
        self.columns = columns
        self._schema = schema
        self._relation_rows = schema.slots.rows_for(columns.relations.names)
        # A slice of a corpus keeps all of its strings, and may use few of them.
        names = forms = columns.forms.names
        used: slice | Ints = slice(None)
        if len(columns.heads) < len(names) and not every_form:
            used = np.unique(columns.forms.ids)
            forms = [names[index] for index in used.tolist()]
        self._word_ids, self._cases = np.zeros(len(names), np.int32), np.zeros(len(names), np.int8)
        self._word_ids[used] = schema.vocabulary.ids(forms)
        if schema.marks:
            self._cases[used] = [case_of(form) for form in forms]
        self._sibling_matrices = schema.sibling_matrices(columns.tags.names if schema.tags else [])

    def load(self, sentences: Longs, work: Workspace, other: Columns | None = None) -> TreeBatch:
        """No sentence may be empty."""
        columns, marks = other or self.columns, self._schema.marks
        nodes = self._schema.slots.lay_out(columns, self._relation_rows, sentences, work)
        size = len(nodes.heads)
        forms = columns.forms.ids.take(nodes.positions, out=work.vector("forms", size))
        words = self._word_ids.take(forms, out=work.vector("words", size))
        links = work.vector("sibling_matrices", size)
        if self._schema.tags:
            self._sibling_matrices.take(columns.tags.ids[nodes.positions], out=links)
        trees = RootedForest.of(work, nodes.heads, nodes.slots, nodes.siblings, links)
        bits = None
        if marks:
            bits = Value(work.rows("marks", size, marks.width), marks.width, constant=True)
            marks.fill_shape(bits.rows, nodes.heads, nodes.slots, nodes.places)
            marks.fill_surface(bits.rows, self._cases[forms], ~columns.space_after[nodes.positions])
        return TreeBatch(sentences, nodes, trees, words, links, bits)

    def scan(self, work: Workspace, chosen: Mask | np.bool_ | bool = True) -> Iterator[TreeBatch]:
        """The chosen sentences that are not empty, in batches of bounded size."""
        lengths = self.columns.lengths
        sentences = np.flatnonzero(chosen & (lengths > 0))
        for run in runs_within(lengths[sentences], _BATCH_WORDS):
            yield self.load(sentences[run], work)
