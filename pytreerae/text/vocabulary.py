"""The words that a model knows."""

from __future__ import annotations

import functools
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from pytreerae.arrays import Ints, Longs, count_values
from pytreerae.text.corpus import Columns

UNKNOWN = "<unk>"
UNKNOWN_ID = 0
_LOWER_CASE_VOTES = 10


def word_key(form: str) -> str:
    """What a form is looked up by: lower case, NFC, with `_` for a space."""
    return unicodedata.normalize("NFC", form.lower()).replace(" ", "_")


class Vocabulary:
    """Lower-cased words, commonest first, after `<unk>`. Look-ups ignore case."""

    def __init__(self, forms: list[str], counts: Longs) -> None:
        self._forms = forms  # each word as it is usually written inside a sentence
        self._counts = counts

    def __len__(self) -> int:
        return len(self._forms)

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and word_key(word) in self._index

    def __getitem__(self, index: int) -> str:
        return word_key(self._forms[index])

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"

    def ids(self, words: Iterable[str]) -> Ints:
        """The index of each word; 0 for an unknown one."""
        find = self._index.get
        return np.array([find(w) or find(word_key(w), UNKNOWN_ID) for w in words], np.int32)

    @functools.cached_property
    def _index(self) -> dict[str, int]:
        return {word_key(form): index for index, form in enumerate(self._forms)}


def count_words(columns: Columns, limit: int | None) -> Vocabulary:
    """The `limit` commonest words of a corpus. `<unk>` takes the count of the rest."""
    forms = columns.forms
    counts = count_values(forms.ids, len(forms.names))
    openers = forms.ids[columns.offsets[:-1][columns.lengths > 0]]
    inner_counts = counts - count_values(openers, len(forms.names))
    totals: Counter[str] = Counter()
    usual: dict[str, tuple[int, str]] = {}
    for form, count, inner in zip(forms.names, counts.tolist(), inner_counts.tolist(), strict=True):
        if count:
            key = word_key(form)
            totals[key] += count
            # A word that is often in lower case, such as "street", is capitalised only in names.
            votes = inner * _LOWER_CASE_VOTES if form.islower() else inner
            usual[key] = max(usual.get(key, (0, "")), (votes, form))
    totals.pop(UNKNOWN, None)
    keys = sorted(totals, key=lambda key: (-totals[key], key))[:limit]
    known = [totals[key] for key in keys]
    return Vocabulary(
        [UNKNOWN, *(usual[key][1] for key in keys)],
        np.array([len(forms.ids) - sum(known), *known], np.int64),
    )


def with_unseen_words(vocabulary: Vocabulary, words: Iterable[str], limit: int) -> Vocabulary:
    """Adds the first `limit` new words, each with a count of zero."""
    added: dict[str, str] = {}
    for word in words:
        if len(added) == limit:
            break
        # Output is one line of words with spaces between, which a word must not break.
        if word and word.isprintable() and word.strip() == word and word not in vocabulary:
            added.setdefault(word_key(word), word)
    counts = np.concatenate([vocabulary._counts, np.zeros(len(added), np.int64)])
    return Vocabulary([*vocabulary._forms, *added.values()], counts)
