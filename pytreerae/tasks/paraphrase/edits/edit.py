"""One change to a sentence's tree."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from pytreerae.text.tree import UNSPECIFIED

ROOT = -1
Links = dict[int, tuple[int, str]]  # by key: the new head and relation


class NewWord(NamedTuple):
    """A word that an edit adds. With no `form` it is open: it is filled from `choices`, or with
    none of those, from all the words that take its tag."""

    form: str
    upos: str
    relation: str
    head: int
    tag: str = UNSPECIFIED
    choices: tuple[str, ...] = ()


@dataclass(slots=True)
class Edit:
    """Replaces the source's words [start, end) with `order`.

    Words are known by keys: the source's by position, and new ones by the numbers after those.
    Two edits combine if their stretches are apart, or if one lies in a run that the other keeps.
    """

    name: str
    penalty: float  # how likely it is to spoil the meaning or the grammar, as a cost in nats
    start: int
    end: int
    order: list[int]
    forms: dict[int, str] = field(default_factory=dict)
    links: Links = field(default_factory=dict)
    rewords: bool = False
    fit: float = 0.0  # in nats: how much better the critic finds its words than the source's

    def carries(self, keys: Iterable[int]) -> bool:
        """Whether each of these words of the source comes through as it is."""
        return not any(
            key in self.forms or key not in self.order
            for key in keys
            if self.start <= key < self.end
        )
