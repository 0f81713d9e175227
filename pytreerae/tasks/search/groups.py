"""Groups of duplicates: the rows that near pairs connect, unless that would join opposites.

Pairs are taken a few at a time and forgotten, so memory grows with the rows alone. Equal rows
count as one, and make no pairs at all.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable

import numpy as np

from pytreerae.arrays import Array, Longs, in_lists
from pytreerae.tasks.search.pairs import Pairs
from pytreerae.tasks.search.stored import Store
from pytreerae.text.contrasts import Claims, claims_of, contradict
from pytreerae.text.counted_warnings import CountedWarning, ignoring_warnings
from pytreerae.text.decoded import Decoded

ReadTexts = Callable[[Array], list[Decoded]]  # from vectors to their exact texts, or blanks

_WITNESSES = 64  # the rows of a group that all of another's must agree with
_REMEMBERED_ROWS = 50_000
_READ_ROWS = 2048  # at a time
_UNCHECKED = CountedWarning(
    "{count} of {total} rows with a near neighbour do not hold their exact text, so their numbers, "
    "negation and roles were not compared"
)


def groups_of(store: Store, threshold: float, read_texts: ReadTexts | None) -> list[list[int]]:
    """The rows of each group of two or more, in order.

    Args:
        store: The vectors.
        threshold: The least cosine of a pair.
        read_texts: If given, groups whose texts contradict each other stay apart.
    """
    first_copies = store.first_copies()
    distinct_rows = np.flatnonzero(first_copies == np.arange(store.count))
    opposites = None if read_texts is None else _Opposites(store, read_texts)
    groups = _Groups(store.count, opposites)
    for pairs in store.pairs_among(distinct_rows, threshold):
        groups.join(pairs)

    labels = groups.labels[first_copies]
    grouped_rows = np.flatnonzero(np.bincount(labels)[labels] > 1)
    by_label: dict[int, list[int]] = {}
    for row, label in zip(grouped_rows.tolist(), labels[grouped_rows].tolist(), strict=True):
        by_label.setdefault(label, []).append(row)
    return list(by_label.values())


class _Groups:
    """Rows that have been joined so far. Those of one group have one of the `labels`."""

    def __init__(self, count: int, opposites: _Opposites | None) -> None:
        self.labels: Longs = np.arange(count)
        self._members: dict[int, list[int]] = {}  # by label, unless a row is alone
        self._opposites = opposites

    def join(self, pairs: Pairs) -> None:
        """Joins the groups of each pair, nearest first, if they agree."""
        pairs = pairs.take(self.labels[pairs.firsts] != self.labels[pairs.seconds])
        pairs = pairs.take(np.argsort(-pairs.cosines, kind="stable"))
        if self._opposites:
            rows = np.union1d(pairs.firsts, pairs.seconds)
            witnesses = map(self._witnesses, set(self.labels[rows].tolist()))
            self._opposites.read(itertools.chain(rows.tolist(), *witnesses))

        refused = set()
        for first, second in zip(pairs.firsts.tolist(), pairs.seconds.tolist(), strict=True):
            labels = (self.labels.item(first), self.labels.item(second))
            if labels[0] == labels[1] or labels in refused:
                continue
            if self._agree(first, second):
                self._merge(*labels)
            else:
                refused.add(labels)

    def _agree(self, first: int, second: int) -> bool:
        """Whether two rows agree, and so do the witnesses of their groups."""
        if self._opposites is None:
            return True
        firsts = {first, *self._witnesses(self.labels.item(first))}
        seconds = {second, *self._witnesses(self.labels.item(second))}
        return not self._opposites.any_between(firsts, seconds)

    def _witnesses(self, label: int) -> list[int]:
        """A merged group's are among those of its two parts."""
        return self._members.get(label, [label])[:_WITNESSES]

    def _merge(self, first_label: int, second_label: int) -> None:
        """The smaller group takes the other's label, so that no row is relabelled often."""
        parts = [self._members.pop(label, [label]) for label in (first_label, second_label)]
        smaller, larger = sorted(parts, key=len)
        label = self.labels.item(larger[0])
        self.labels[smaller] = label
        larger += smaller
        self._members[label] = larger


class _Opposites:
    """Tells whether rows differ in their numbers, negation or roles."""

    def __init__(self, store: Store, read_texts: ReadTexts) -> None:
        self._store = store
        self._read_texts = read_texts
        self._claims: dict[int, Claims | None] = {}  # by row; None where it holds no whole text
        self._is_counted = np.zeros(store.count, bool)  # in the warning

    def read(self, rows: Iterable[int]) -> None:
        """Makes these rows ready to be compared. Those of earlier calls may be forgotten."""
        wanted = set(rows)
        if len(self._claims) > _REMEMBERED_ROWS:
            self._claims = {row: self._claims[row] for row in wanted if row in self._claims}
        unread = sorted(row for row in wanted if row not in self._claims)
        for part in in_lists(unread, _READ_ROWS):
            with ignoring_warnings():  # they tell of blanks in an output
                texts = self._read_texts(self._store.take(part))
            for row, text in zip(part, texts, strict=True):
                self._claims[row] = claims_of(text.tree) if text.exact else None

        new_rows = [row for row in unread if not self._is_counted[row]]
        self._is_counted[new_rows] = True
        _UNCHECKED.note(sum(self._claims[row] is None for row in new_rows), len(new_rows))

    def any_between(self, firsts: Iterable[int], seconds: Iterable[int]) -> bool:
        """Whether one of `firsts` contradicts one of `seconds`. All have been `read`."""
        first_claims = filter(None, map(self._claims.__getitem__, firsts))
        second_claims = filter(None, map(self._claims.__getitem__, seconds))
        return any(itertools.starmap(contradict, itertools.product(first_claims, second_claims)))
