"""Trees as the network reads them: each word's type, head, relation and role."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Ints, Longs, climb, offsets_of, ranges
from pytreerae.models.meaning.lexicon import Lexicon, Words, key_of
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.sequences import Sequences

_CLAUSES = ("ccomp", "advcl", "acl", "relcl", "csubj", "parataxis")
_OF_PREDICATES = ("nsubj", "obj", "dobj", "aux", "cop")


class Sentences(NamedTuple):
    words: Words
    types: Sequences  # each word's entry in `words`
    steps: Array  # from each word to its head; 0 for the root
    relations: Array
    roles: Array  # the relation of the phrase that holds the word to its clause's predicate
    polarities: Array  # of each sentence: the mean over its words of -1 in a negated clause, else 1

    @staticmethod
    def of(trees: Columns, lexicon: Lexicon, ngram_rows: int) -> Sentences:
        used, forms = np.unique(trees.forms.ids, return_inverse=True)
        keys = Strings.of(key_of(trees.forms.names[form]) for form in used.tolist())
        words = lexicon.read(keys.names, ngram_rows)
        types = Sequences(keys.ids[forms], trees.offsets)
        rows = {name: row for row, name in enumerate(lexicon.relations, 1)}
        known = np.array([rows.get(name, 0) for name in trees.relations.names], np.int32)
        heads, own, kinds = trees.absolute_heads(), np.arange(len(forms)), trees.roles

        has_arguments = np.bincount(heads, kinds.is_among(*_OF_PREDICATES), len(own)) > 0
        is_clause = (
            (heads == own) | kinds.is_among(*_CLAUSES) | kinds.is_among("conj") & has_arguments
        )
        is_predicate = is_clause | kinds.is_among("xcomp")
        phrases = climb(np.where(is_predicate | is_predicate[heads], own, heads))
        has_subject = np.bincount(heads, kinds.is_among("nsubj"), len(own)) > 0
        clauses = climb(np.where(has_subject, own, heads))
        negates = words.negates[types.ids] & ~kinds.is_among("discourse", "cc")
        is_negated = (np.bincount(clauses, negates, len(own)) > 0)[clauses]
        shares = np.bincount(types.owners, is_negated, len(types)) / np.maximum(types.lengths, 1)
        relations, steps = known[trees.relations.ids], (heads - own).astype(np.int32)
        return Sentences(words, types, steps, relations, relations[phrases], 1 - 2 * shares)

    def take(self, chosen: Array) -> Sentences:
        """With only the word types that these have."""
        starts = self.types.offsets[chosen]
        lengths = self.types.offsets[chosen + 1] - starts
        at = ranges(starts, lengths)
        used, types = distinct(self.types.ids[at], len(self.words.ids))
        return Sentences(
            self.words.take(used),
            Sequences(types, offsets_of(lengths)),
            self.steps[at],
            self.relations[at],
            self.roles[at],
            self.polarities[chosen],
        )


def distinct(values: Array, bound: int) -> tuple[Longs, Ints]:
    """`np.unique` with the inverse, without its sort."""
    places = np.zeros(bound, np.int32)
    places[values] = 1
    used = np.flatnonzero(places)
    places[used] = np.arange(len(used))
    return used, places[values]
