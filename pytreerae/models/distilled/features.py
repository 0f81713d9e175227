"""Trees of word pieces. A word's first piece stands for it, and its others hang from that one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Ints, Longs, Mask, offsets_of, ranges
from pytreerae.models.distilled.pieces import Pieces
from pytreerae.text.corpus import Columns
from pytreerae.text.sequences import Sequences

# The first two rows of each table by relation.
OTHER = "(any other)"
INNER = "(later piece)"


class Features(NamedTuple):
    """Of some sentences, with an entry for each token, which is one piece in its place."""

    keys: Sequences  # as `Pieces.keys_of` gives them
    steps: Ints  # from each token to its head; 0 for the root
    relations: Ints
    negates: Mask

    @property
    def heads(self) -> Longs:
        """The place of each token's head. The root's is its own."""
        return np.arange(len(self.steps)) + self.steps

    def take(self, sentences: Array) -> Features:
        """Of those sentences."""
        starts = self.keys.offsets[sentences]
        lengths = self.keys.offsets[sentences + 1] - starts
        tokens = ranges(starts, lengths)
        return Features(
            keys=Sequences(self.keys.ids[tokens], offsets_of(lengths)),
            steps=self.steps[tokens],
            relations=self.relations[tokens],
            negates=self.negates[tokens],
        )


class Types(NamedTuple):
    """The distinct keys of some sentences."""

    keys: Ints
    ids: Ints  # the piece of each type
    of_tokens: Ints
    repeats: Longs  # for each token, how often its sentence has its type

    @staticmethod
    def of(keys: Sequences, pieces: Pieces) -> Types:
        """Of the tokens that have these keys."""
        distinct, of_tokens = np.unique(keys.ids, return_inverse=True)
        in_sentences = keys.owners * len(distinct) + of_tokens
        ordered = np.sort(in_sentences)
        repeats = ordered.searchsorted(in_sentences, "right") - ordered.searchsorted(in_sentences)
        return Types(distinct, pieces.ids_of(distinct), of_tokens.astype(np.int32), repeats)


class Reader:
    """Turns trees of words into `Features`. Their tags and lemmas count for nothing.

    Attributes:
        pieces: What words are split into.
        relations: Those of the training trees.
        negators: Words such as "not", in lower case.
        relation_rows: The name of each row in the tables by relation.
    """

    def __init__(self, pieces: Pieces, relations: Sequence[str], negators: Sequence[str]) -> None:
        self.pieces = pieces
        self.relations = list(relations)
        self.negators = list(negators)
        self.relation_rows = [OTHER, INNER, *relations]
        self._rows = {name: row for row, name in enumerate(self.relation_rows)}
        self._negators = frozenset([*negators, *(word.replace("'", "’") for word in negators)])

    def read(self, trees: Columns) -> Features:
        """The features of each tree."""
        forms = trees.forms
        if len(forms.names) > len(forms.ids):
            forms = forms.compacted()
        words = self.pieces.keys_of(forms)
        firsts = words.offsets[:-1]
        heads = np.repeat(firsts, words.lengths)
        heads[firsts] = firsts[trees.absolute_heads()]

        rows_of_names = np.array([self._rows.get(name, 0) for name in trees.relations.names])
        relations = np.full(len(heads), self._rows[INNER], np.int32)
        relations[firsts] = rows_of_names[trees.relations.ids]

        is_negator = np.array([form.lower() in self._negators for form in forms.names], bool)
        negates = np.zeros(len(heads), bool)
        negates[firsts] = is_negator[forms.ids]
        return Features(
            keys=Sequences(words.ids, words.offsets[trees.offsets]),
            steps=(heads - np.arange(len(heads))).astype(np.int32),
            relations=relations,
            negates=negates,
        )
