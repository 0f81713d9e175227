"""Trees as the network reads them: each word's type, head, relation and role."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Ints, Longs, Mask, climb, offsets_of, ranges
from pytreerae.models.meaning.lexicon import Lexicon, Words, key_of
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.sequences import Sequences

_CLAUSES = ("ccomp", "advcl", "acl", "relcl", "csubj", "parataxis")
_OF_PREDICATES = ("nsubj", "obj", "dobj", "aux", "cop")


class Features(NamedTuple):
    """Of some sentences. A type is a distinct word, and a token is one place that has it."""

    words: Words  # an entry for each type
    types: Sequences  # of each token
    steps: Array  # from each token to its head; 0 for the root
    relations: Array
    roles: Array  # the relation of the phrase that holds the token to its clause's predicate
    polarities: Array  # of each sentence: the mean over its tokens of -1 if negated, and else 1

    @staticmethod
    def of(trees: Columns, lexicon: Lexicon, ngram_rows: int) -> Features:
        """Reads the trees, whose tags and lemmas count for nothing."""
        used_forms, forms = np.unique(trees.forms.ids, return_inverse=True)
        names = [trees.forms.names[form] for form in used_forms.tolist()]
        read = Features.reader(names, lexicon, ngram_rows)
        return read(dataclasses.replace(trees, forms=Strings(forms, names)))

    @staticmethod
    def reader(
        names: list[str], lexicon: Lexicon, ngram_rows: int
    ) -> Callable[[Columns], Features]:
        """`of` for any trees whose forms have this list of names, which is looked up only once."""
        keys = Strings.of(map(key_of, names))
        words = lexicon.read(keys.names, ngram_rows)
        rows = {name: row for row, name in enumerate(lexicon.relations, 1)}

        def read(trees: Columns) -> Features:
            types = Sequences(keys.ids[trees.forms.ids], trees.offsets)
            rows_of_names = np.array([rows.get(n, 0) for n in trees.relations.names], np.int32)
            relations = rows_of_names[trees.relations.ids]
            heads = trees.absolute_heads()
            return Features(
                words=words,
                types=types,
                steps=(heads - np.arange(len(heads))).astype(np.int32),
                relations=relations,
                roles=relations[_phrase_heads(heads, trees.roles)],
                polarities=_polarities(heads, trees.roles, words.negates[types.ids], types),
            )

        return read

    def take(self, sentences: Array) -> Features:
        """Of those sentences, with only the types that they have."""
        starts = self.types.offsets[sentences]
        lengths = self.types.offsets[sentences + 1] - starts
        tokens = ranges(starts, lengths)
        used_types, types = distinct(self.types.ids[tokens], len(self.words.ids))
        return Features(
            words=self.words.take(used_types),
            types=Sequences(types, offsets_of(lengths)),
            steps=self.steps[tokens],
            relations=self.relations[tokens],
            roles=self.roles[tokens],
            polarities=self.polarities[sentences],
        )


def distinct(values: Array, bound: int) -> tuple[Longs, Ints]:
    """`np.unique` with the inverse, without its sort. The values are below `bound`."""
    places = np.zeros(bound, np.int32)
    places[values] = 1
    used = np.flatnonzero(places)
    places[used] = np.arange(len(used))
    return used, places[values]


def _phrase_heads(heads: Longs, relations: Strings) -> Longs:
    """For each token, the highest one above it that is a predicate or hangs from one."""
    tokens = np.arange(len(heads))
    has_arguments = _has_dependent(heads, relations.is_among(*_OF_PREDICATES))
    is_clause = (heads == tokens) | relations.is_among(*_CLAUSES)
    is_clause |= relations.is_among("conj") & has_arguments
    is_predicate = is_clause | relations.is_among("xcomp")
    return climb(np.where(is_predicate | is_predicate[heads], tokens, heads))


def _polarities(heads: Longs, relations: Strings, is_negator: Mask, types: Sequences) -> Array:
    """A negator covers its clause, which is all below the nearest word that has a subject."""
    has_subject = _has_dependent(heads, relations.is_among("nsubj"))
    clauses = climb(np.where(has_subject, np.arange(len(heads)), heads))
    negates = is_negator & ~relations.is_among("discourse", "cc")
    is_negated = _has_dependent(clauses, negates)[clauses]
    negated_counts = np.bincount(types.owners, is_negated, len(types))
    return np.asarray(1 - 2 * (negated_counts / np.maximum(types.lengths, 1)))


def _has_dependent(heads: Longs, is_marked: Mask) -> Mask:
    """Whether each token is the head of a marked one."""
    return np.bincount(heads, is_marked, len(heads)) > 0
