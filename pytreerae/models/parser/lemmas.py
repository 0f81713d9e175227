"""Lemmas, by the edit that the treebank makes most often for a tag and a word's ending."""

from __future__ import annotations

import functools
import itertools
import operator
from collections import Counter, defaultdict

import numpy as np

from pytreerae.arrays import Array, Longs
from pytreerae.formats.model_file import ModelFile
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.tree import UNSPECIFIED

_Edit = tuple[int, int, str]  # whether to lower the case, how many letters to cut, and what to add
_KEEP: _Edit = (0, 0, "")


class Lemmatizer:
    """An edit is listed only where it differs from that of the shorter endings."""

    def __init__(self, edits: dict[tuple[int, str], _Edit]) -> None:
        self._edits = edits
        self._lemma = functools.lru_cache(1 << 16)(self._find_lemma)

    @staticmethod
    def learn(columns: Columns, tags: Longs) -> Lemmatizer:
        """`tags` has each word's, or NONE."""
        votes: dict[tuple[int, str], Counter[_Edit]] = defaultdict(Counter)
        words = Counter(zip(tags.tolist(), columns.forms[:], columns.lemmas[:], strict=True))
        for (tag, form, lemma), count in words.items():
            if tag >= 0 and lemma != UNSPECIFIED:
                edit = _edit(form, lemma)
                whole, *endings = _keys(form)
                votes[tag, whole][edit] += count
                for ending in dict.fromkeys(endings):
                    votes[tag, ending][edit] += edit[1] <= len(ending)
        model = Lemmatizer({})
        for tag, key in sorted(
            votes, key=lambda pair: (pair[1].startswith("\n"), len(pair[1]), pair)
        ):
            ((edit, count),) = votes[tag, key].most_common(1)
            if count and (not key or edit != model._find_edit(tag, key.lstrip("\n"))):
                model._edits[tag, key] = edit
        return model

    def put(self, file: ModelFile) -> None:
        rows = (map(str, (*key, *edit)) for key, edit in self._edits.items())
        file.put_strings("lemmas", list(map("\t".join, rows)))

    @staticmethod
    def get(file: ModelFile) -> Lemmatizer:
        rows = (line.split("\t") for line in file.strings("lemmas"))
        return Lemmatizer(
            {(int(tag), key): (int(lower), int(cut), add) for tag, key, lower, cut, add in rows}
        )

    def lemmas(self, forms: Strings, tags: Array) -> Strings:
        if not self._edits:
            return Strings.blank(len(tags))
        pairs, rows = np.unique(tags.astype(np.int64) << 32 | forms.ids, return_inverse=True)
        words = (forms.names[form] for form in (pairs & 0xFFFFFFFF).tolist())
        return Strings.of(map(self._lemma, (pairs >> 32).tolist(), words)).take(rows)

    def _find_edit(self, tag: int, form: str) -> _Edit:
        for key in _keys(form):
            if edit := self._edits.get((tag, key)):
                return edit
        return _KEEP

    def _find_lemma(self, tag: int, form: str) -> str:
        lower, cut, add = self._find_edit(tag, form)
        stem = form.lower() if lower else form
        return stem[: max(0, len(stem) - cut)] + add or form


def _keys(form: str) -> tuple[str, ...]:
    """The whole word, marked by a line end, and then its endings, down to none."""
    word = form.lower()
    return f"\n{word}", word[-5:], word[-4:], word[-3:], word[-2:], word[-1:], ""


def _edit(form: str, lemma: str) -> _Edit:
    lower = lemma == lemma.lower()
    stem = form.lower() if lower else form
    kept = sum(1 for _ in itertools.takewhile(bool, map(operator.eq, stem, lemma)))
    return int(lower), len(stem) - kept, lemma[kept:]
