"""From a row of words to text: each in its usual case, spaced by rule, but for the pairs of
neighbours that the training text mostly writes otherwise, such as "New York"."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Array, Ints, places_in_runs
from pytreerae.formats.model_file import ModelFile
from pytreerae.lazy import cached_property
from pytreerae.text.corpus import Columns
from pytreerae.text.detokenise import capitalise_opening, spacing_by_rule
from pytreerae.text.wellformed import with_whole_negations

_QUOTES = str.maketrans("‘’“”", "''\"\"")
_BY_RULE = 2  # beside 0 for no space, and 1 for one
_LEAST_COUNT, _LEAST_SHARE = 2, 0.6


@dataclass
class Surface:
    forms: list[str]  # each word's usual one, and then any others
    pairs: Ints  # a row for each: two words, their two forms, and the space between
    is_spaced: bool  # whether the script parts words at all

    @staticmethod
    def learn(trees: Columns, ids: Ints, words: Sequence[str]) -> Surface:
        """`ids` has each token's place among the `words`, or 0."""
        names, forms = trees.forms.names, trees.forms.ids.astype(np.int64)
        opens = np.zeros(len(ids) + 1, bool)
        opens[trees.offsets] = True
        usual = list(words)
        for token in _commonest(ids, forms, np.where(opens[:-1], 1e-3, 1))[0].tolist():
            usual[ids[token]] = names[forms[token]].translate(_QUOTES)
        is_spaced = bool(trees.space_after.mean() > 0.3)

        # Tokenised text has a space everywhere, which says nothing. Nor does an opening capital.
        owners, at = np.cumsum(opens[:-1]), np.flatnonzero(~opens[1:])
        is_raw = np.bincount(owners[at], ~trees.space_after[at])[owners[at]] > 0
        spaces = np.where(is_raw, trees.space_after[at], _BY_RULE)
        is_usable = (ids[at] > 0) & (ids[at + 1] > 0) & ~opens[at]
        at, spaces = at[is_usable], spaces[is_usable]
        keys = ids[at].astype(np.int64) * len(words) + ids[at + 1]
        ways = (forms[at] * len(names) + forms[at + 1]) * 3 + spaces
        chosen, counts, shares = _commonest(keys, ways, np.ones(len(at)))
        chosen = chosen[(counts >= _LEAST_COUNT) & (shares >= _LEAST_SHARE)]

        index, pairs = {form: place for place, form in enumerate(usual)}, []
        for token, space in zip(at[chosen].tolist(), spaces[chosen].tolist(), strict=True):
            both = [name.translate(_QUOTES) for name in trees.forms[token : token + 2]]
            if {"'", '"'} & set(both) or space == (is_spaced and spacing_by_rule(both)[0]):
                space = _BY_RULE
            both_ids = ids[token : token + 2].tolist()
            if space != _BY_RULE or both != [usual[word] for word in both_ids]:
                for form in both:
                    if index.setdefault(form, len(usual)) == len(usual):
                        usual.append(form)
                pairs.append([*both_ids, *map(index.__getitem__, both), space])
        return Surface(usual, np.array(pairs, np.int32).reshape(-1, 5), is_spaced)

    def backed_by(self, old: Surface, ids: Array, is_seen: Array) -> Surface:
        """With the forms and pairs of an earlier one, for words that were not seen here.

        `ids` has each word's place in the earlier one, or 0.
        """
        forms, places = list(self.forms), np.zeros(len(old.forms), np.int32)
        for word in np.flatnonzero((ids > 0) & ~is_seen).tolist():
            forms[word] = old.forms[ids[word]]
        places[ids] = np.arange(len(ids)) * (ids > 0)
        pairs = old.pairs[places[old.pairs[:, :2]].all(axis=1)]
        others = np.unique(pairs[:, 2:4])
        pairs[:, :2] = places[pairs[:, :2]]
        pairs[:, 2:4] = len(forms) + np.searchsorted(others, pairs[:, 2:4])
        forms += [old.forms[form] for form in others.tolist()]
        return Surface(forms, np.concatenate([pairs, self.pairs]), self.is_spaced)

    def add_to(self, file: ModelFile) -> None:
        file.put_strings("surface.forms", self.forms)
        file.tensors["surface.pairs"], file.settings["is_spaced"] = self.pairs, self.is_spaced

    @staticmethod
    def from_file(file: ModelFile, words: int) -> Surface:
        forms, pairs = (
            file.strings("surface.forms"),
            file.tensor("surface.pairs", np.int32, (None, 5)),
        )
        if (
            len(forms) < words
            or not all(forms)
            or not ((pairs >= 0) & (pairs < len(forms) + 2 * (np.arange(5) == 4))).all()
        ):
            raise ValueError("the writer's forms do not fit its words")
        return Surface(forms, pairs, bool(file.settings["is_spaced"]))

    def written(self, ids: list[int]) -> tuple[list[str], list[bool]]:
        """The forms, and whether a space follows each."""
        chosen, spaces = list(ids), {}
        for at, both in enumerate(itertools.pairwise(ids)):
            if found := self._by_words.get(both):
                first, chosen[at + 1], spaces[at] = found
                chosen[at] = chosen[at] if first == ids[at] else first
        forms = with_whole_negations([self.forms[form] for form in chosen])
        for at, form in enumerate(forms[1:]):
            if form == "n't":
                spaces[at] = 0
        return capitalise_opening(forms), [
            by_rule and self.is_spaced if spaces.get(at, _BY_RULE) == _BY_RULE else bool(spaces[at])
            for at, by_rule in enumerate(spacing_by_rule(forms))
        ]

    @cached_property
    def _by_words(self) -> dict[tuple[int, int], list[int]]:
        return {(row[0], row[1]): row[2:] for row in self.pairs.tolist()}


def _commonest(keys: Array, values: Array, votes: Array) -> tuple[Array, Array, Array]:
    """For the commonest value of each key: a place that has it, its votes, and its share of them.

    No two keys have a value in common.
    """
    _, firsts, places = np.unique(values, return_index=True, return_inverse=True)
    totals, (_, owners) = np.bincount(places, votes), np.unique(keys[firsts], return_inverse=True)
    order = np.lexsort((-totals, owners))
    best = order[places_in_runs(owners[order]) == 0]
    return firsts[best], totals[best], totals[best] / np.bincount(owners, totals)
