"""The words that a model knows."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from pytreerae.arrays import Ints, Longs
from pytreerae.lazy import cached_property
from pytreerae.text.corpus import Columns

UNKNOWN = "<unk>"
UNKNOWN_ID = 0
_LOWER_CASE_VOTES = 10

FormCounts = Counter[tuple[str, bool]]  # by form, and by whether it opens its sentence


def word_key(form: str) -> str:
    """What a form is looked up by: lower case, NFC, with `_` for a space."""
    return unicodedata.normalize("NFC", form.lower()).replace(" ", "_")


class Vocabulary:
    """Lower-cased words, commonest first, after `<unk>`. Look-ups ignore case."""

    _key: Callable[[str], str] = staticmethod(word_key)

    def __init__(self, forms: list[str], counts: Longs) -> None:
        self._forms = forms  # each word as it is usually written inside a sentence
        self._counts = counts

    def __len__(self) -> int:
        return len(self._forms)

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._key(word) in self._index

    def __getitem__(self, index: int) -> str:
        return self._key(self._forms[index])

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"

    @property
    def forms(self) -> list[str]:
        """Each word as it is usually written inside a sentence. The list must not be changed."""
        return self._forms

    @property
    def counts(self) -> Longs:
        """How often training met each word."""
        return self._counts

    def ids(self, words: Iterable[str]) -> Ints:
        """The index of each word; 0 for an unknown one."""
        find, key = self._index.get, self._key
        return np.fromiter((find(w) or find(key(w), UNKNOWN_ID) for w in words), np.int32)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {self._key(form): index for index, form in enumerate(self._forms)}


class TokenVocabulary(Vocabulary):
    """Look-ups are by the exact form."""

    _key = staticmethod(str)


def word_ids(columns: Columns, vocabulary: Vocabulary) -> Ints:
    """Of every word of a corpus, with each distinct form looked up once."""
    return vocabulary.ids(columns.forms.names)[columns.forms.ids]


def count_forms(columns: Columns) -> FormCounts:
    """How often each form opens a sentence, and how often it stands later in one."""
    forms = columns.forms
    openers = forms.take(columns.offsets[:-1][columns.lengths > 0]).counts()
    parts = ((forms.counts() - openers, False), (openers, True))
    return Counter({(form, opens): n for part, opens in parts for form, n in part.items()})


def vocabulary_of(counts: FormCounts, limit: int | None) -> Vocabulary:
    """The `limit` commonest words. `<unk>` takes the count of the rest."""
    totals: Counter[str] = Counter()
    usual: dict[str, tuple[int, str]] = {}
    for (form, opens), count in counts.items():
        key = word_key(form)
        totals[key] += count
        # A word that is often in lower case, such as "street", is capitalised only in names.
        votes = 0 if opens else count * _LOWER_CASE_VOTES if form.islower() else count
        usual[key] = max(usual.get(key, (0, "")), (votes, form))
    totals.pop(UNKNOWN, None)
    keys = sorted(sorted(totals), key=totals.__getitem__, reverse=True)[:limit]
    known = [totals[key] for key in keys]
    return Vocabulary(
        [UNKNOWN, *(usual[key][1] for key in keys)],
        np.array([counts.total() - sum(known), *known], np.int64),
    )


def merged(old: Vocabulary, new: Vocabulary) -> Vocabulary:
    """The words of both, by the sum of their counts."""
    forms = [*old._forms, *(form for form in new._forms if form not in old)]
    counts = np.concatenate([old._counts, np.zeros(len(forms) - len(old), np.int64)])
    counts[Vocabulary(forms, counts).ids(new._forms)] += new._counts
    order = np.concatenate([[UNKNOWN_ID], 1 + np.argsort(-counts[1:], kind="stable")])
    return Vocabulary([forms[index] for index in order.tolist()], counts[order])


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
