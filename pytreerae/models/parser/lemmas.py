"""Lemmas, by the edit that the treebank makes most often for a tag and a word's ending."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Longs
from pytreerae.formats.model_file import ModelFile
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.tree import UNSPECIFIED

_LONGEST_ENDING = 5  # as in csrc/parsing/lexicon.h


class Edit(NamedTuple):
    """Makes a lemma from a form."""

    lowers: bool
    cut: int  # letters from the end
    added: str


# By a tag, and an ending or a line end and a whole word.
Edits = dict[tuple[int, str], Edit]
_KEEP = Edit(lowers=False, cut=0, added="")


class Lemmatizer:
    """Takes the edit of the whole word, or else of its longest ending that has one.

    Args:
        rows: A line for each edit, with tabs between its tag, its key and its three parts.

    Raises:
        ValueError: A row is malformed.
    """

    def __init__(self, rows: list[str]) -> None:
        self._rows = rows
        fields = (row.split("\t") for row in rows)
        self._edits = _core.Lemmatizer(
            [(int(tag), key, lowers != "0", int(cut), add) for tag, key, lowers, cut, add in fields]
        )

    def __reduce__(self) -> tuple[type[Lemmatizer], tuple[list[str]]]:
        """So that one rank can send it to the others."""
        return Lemmatizer, (self._rows,)

    @staticmethod
    def learn(columns: Columns, tags: Longs) -> Lemmatizer:
        """Lists an edit only where it differs from that of the shorter endings.

        Args:
            columns: The treebank.
            tags: Each word's tag, or NONE.

        Returns:
            The lemmatizer, which gives no lemmas if the treebank has none.
        """
        votes = _votes(columns, tags)
        edits: Edits = {}
        for tag, key in sorted(votes, key=_shortest_first):
            ((edit, count),) = votes[tag, key].most_common(1)
            if count and (not key or edit != _listed_edit(edits, tag, key.lstrip("\n"))):
                edits[tag, key] = edit
        return Lemmatizer(
            [
                f"{tag}\t{key}\t{edit.lowers:d}\t{edit.cut}\t{edit.added}"
                for (tag, key), edit in edits.items()
            ]
        )

    def to_file(self, file: ModelFile) -> None:
        """Adds its edits to a parser's file."""
        file.put_strings("lemmas", self._rows)

    @staticmethod
    def from_file(file: ModelFile) -> Lemmatizer:
        """Opens the edits of a parser's file. Raises ValueError or KeyError if they are damaged."""
        return Lemmatizer(file.strings("lemmas"))

    def lemmas(self, forms: Strings, tags: Array) -> Strings:
        """The lemma of each word, from its form and the number of its tag."""
        if not self._rows:
            return Strings.blank(len(tags))
        ids, names = self._edits.lemmas(forms.names, forms.ids, np.asarray(tags, np.int32))
        return Strings(ids, names)


def _votes(columns: Columns, tags: Longs) -> dict[tuple[int, str], Counter[Edit]]:
    """A whole word votes as often as it occurs, and once for each ending that covers its edit."""
    votes: dict[tuple[int, str], Counter[Edit]] = defaultdict(Counter)
    words = Counter(zip(tags.tolist(), columns.forms[:], columns.lemmas[:], strict=True))
    for (tag, form, lemma), count in words.items():
        if tag < 0 or lemma == UNSPECIFIED:
            continue
        edit = _edit_between(form, lemma)
        whole, *endings = _keys(form)
        votes[tag, whole][edit] += count
        for ending in dict.fromkeys(endings):
            votes[tag, ending][edit] += edit.cut <= len(ending)
    return votes


def _shortest_first(entry: tuple[int, str]) -> tuple[bool, int, int, str]:
    tag, key = entry
    return key.startswith("\n"), len(key), tag, key


def _listed_edit(edits: Edits, tag: int, form: str) -> Edit:
    return next((edits[tag, key] for key in _keys(form) if (tag, key) in edits), _KEEP)


def _keys(form: str) -> list[str]:
    """The whole word, marked by a line end, and then its endings, down to none."""
    word = form.lower()
    return [f"\n{word}", *(word[-size:] for size in range(_LONGEST_ENDING, 0, -1)), ""]


def _edit_between(form: str, lemma: str) -> Edit:
    lowers = lemma == lemma.lower()
    stem = form.lower() if lowers else form
    kept = 0
    while kept < min(len(stem), len(lemma)) and stem[kept] == lemma[kept]:
        kept += 1
    return Edit(lowers=lowers, cut=len(stem) - kept, added=lemma[kept:])
