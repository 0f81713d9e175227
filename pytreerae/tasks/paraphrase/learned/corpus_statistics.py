"""Where a corpus puts its phrases, and which constructions its words take."""

from __future__ import annotations

import enum
import math

import numpy as np

from pytreerae.arrays import Array, Ints, Longs, find_sorted, sorted_set
from pytreerae.lazy import cached_property
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.vocabulary import UNKNOWN_ID, Vocabulary

_USES = ("obl:agent", "nmod:poss", "nmod")
_LEAST_COUNT = 4
_LEAST_VOCABULARY = 10_000  # words; in a smaller one, most are rare
_ANY, _NUMBER, _YEAR = 0, 1, 2  # in the place of a word; real ids come after these
_FIRST_WORD = 3


class _Kind(enum.IntEnum):
    """What a row is keyed by. The first two count openers, phrases after a verb, and on a noun."""

    MARKER_AND_NOUN = 0
    MARKER_AND_VERB = 1
    WORD = 2  # counts each of `_USES`


class CorpusStatistics:
    """Counts of attachments and constructions. With none, every answer is the neutral one."""

    def __init__(self, vocabulary: Vocabulary, keys: Longs, counts: Ints) -> None:
        self.vocabulary, self.keys, self.counts = vocabulary, keys, counts

    @staticmethod
    def none(vocabulary: Vocabulary) -> CorpusStatistics:
        return CorpusStatistics(vocabulary, np.zeros(0, np.int64), np.zeros((0, 3), np.int32))

    @staticmethod
    def learn(columns: Columns, vocabulary: Vocabulary) -> CorpusStatistics:
        names, forms = columns.forms.names, columns.forms.ids
        ids = vocabulary.ids(names)
        words = np.array(
            [_class_of(*pair) for pair in zip(names, ids.tolist(), strict=True)], np.int32
        )[forms]
        heads, roles = columns.absolute_heads(), columns.roles
        nodes, places, firsts = _marked_phrases(heads, roles)
        markers, nouns, verbs = words[firsts], words[nodes], words[heads[nodes]]
        of_verb = places < 2
        rows = [
            (_key(_Kind.MARKER_AND_NOUN, first, second), places)
            for first, second in ((markers, nouns), (markers, 0 * nouns), (0 * nouns, 0 * nouns))
        ]
        rows.append((_key(_Kind.MARKER_AND_VERB, markers, verbs)[of_verb], places[of_verb]))
        for column, use in enumerate(_USES):
            users = words[heads[columns.relations.is_among(use)]]
            rows.append((_key(_Kind.WORD, users, 0 * users), np.full(len(users), column)))
        keys = sorted_set(np.concatenate([sorted_set(keys) for keys, _ in rows]))
        counts = np.zeros((len(keys), 3), np.int32)
        for some, column_of in rows:
            np.add.at(counts, (find_sorted(keys, some)[0], column_of), 1)
        kept = counts.sum(axis=1) >= _LEAST_COUNT
        return CorpusStatistics(vocabulary, keys[kept], counts[kept])

    def is_name(self, word: str) -> bool:
        """Whether the word is rarely or never seen in lower case."""
        index = self._id(word)
        return not self.count(word) or not self.vocabulary._forms[index].islower()

    def is_rare(self, word: str, least_count: int) -> bool:
        """Whether a corpus that is large enough to tell has the word less often than that."""
        return len(self.vocabulary) >= _LEAST_VOCABULARY and self.count(word) < least_count

    def mobility(self, marker: str, noun: str, verb: str) -> float:
        """The log of how much more often than most this phrase opens its clause."""
        opened, closed, _ = self._row(_Kind.MARKER_AND_NOUN, None, None)
        if not opened:
            return 0.0
        rate = usual = opened / (opened + closed)
        for kind, other, prior in (
            (_Kind.MARKER_AND_NOUN, None, 2.0),
            (_Kind.MARKER_AND_NOUN, noun, 1.0),
            (_Kind.MARKER_AND_VERB, verb, 1.5),
        ):
            opened, closed, _ = self._row(kind, marker, other)
            rate *= (opened + prior) / ((opened + closed) * rate + prior)
        return math.log(rate / usual)

    def verbal_share(self, marker: str, noun: str) -> float | None:
        """How often this phrase belongs to a verb and not to a noun, if it has been seen."""
        opened, closed, on_noun = self._row(_Kind.MARKER_AND_NOUN, marker, noun)
        total = opened + closed + on_noun
        return (opened + closed + 1) / (total + 2) if total else None

    def marker_share(self, verb: str, marker: str) -> float:
        """How often the verb has a phrase with this marker."""
        return self._row(_Kind.MARKER_AND_VERB, marker, verb)[1] / (self.count(verb) + 5)

    def penalty_of_use(self, word: str, relation: str) -> float:
        """In nats, from 0 to 2: how seldom the word has such a dependent."""
        return self._penalty(word, self._row(_Kind.WORD, word, None)[_USES.index(relation)])

    def penalty_of_agent(self, participle: str, marker: str) -> float:
        """The same for a passive's agent. Many parsers call it a plain `obl`, and then its
        marker is the only sign of it."""
        if self._names_agents:
            return self.penalty_of_use(participle, "obl:agent")
        return self._penalty(participle, self._row(_Kind.MARKER_AND_VERB, marker, participle)[1])

    @cached_property
    def _names_agents(self) -> bool:
        return bool(self.counts[self.keys >> 60 == _Kind.WORD, _USES.index("obl:agent")].any())

    def _penalty(self, word: str, seen: int) -> float:
        if not len(self.keys):
            return 0.5
        return min(2.0, max(0.0, -0.7 * math.log((seen + 0.5) / (0.15 * self.count(word) + 2))))

    def _id(self, word: str) -> int:
        return self.vocabulary._index.get(word.lower(), UNKNOWN_ID)

    def count(self, word: str) -> int:
        return int(self.vocabulary._counts[index]) if (index := self._id(word)) else 0

    def _row(self, kind: _Kind, *words: str | None) -> list[int]:
        first, second = (_ANY if w is None else _class_of(w, self._id(w)) for w in words)
        return self._rows.get(kind << 60 | first << 30 | second) or [0, 0, 0]

    @cached_property
    def _rows(self) -> dict[int, list[int]]:
        return dict(zip(self.keys.tolist(), self.counts.tolist(), strict=True))


def _class_of(word: str, index: int) -> int:
    if word[0].isdigit():
        return _YEAR if len(word) == 4 else _NUMBER
    return _FIRST_WORD + index


def _key(kind: _Kind, first: Array, second: Array) -> Longs:
    return np.asarray(kind << 60 | first.astype(np.int64) << 30 | second, np.int64)


def _marked_phrases(heads: Longs, roles: Strings) -> tuple[Longs, Longs, Longs]:
    """Each phrase's top word, its place (0 opener, 1 after a verb, 2 on a noun), and its marker."""
    markers = np.flatnonzero(roles.is_among("case", "mark"))
    markers = markers[markers < heads[markers]]
    nodes, firsts = np.unique(heads[markers], return_index=True)
    subjects = np.full(len(heads), -1, np.int32)
    found = np.flatnonzero(roles.is_among("nsubj"))
    subjects[heads[found]] = found
    subject, head = subjects[heads[nodes]], heads[nodes]
    of_verb = roles.is_among("obl", "advcl")[nodes]
    places = np.select(
        [
            of_verb & (nodes < subject) & (subject < head),
            of_verb & (nodes > head),
            roles.is_among("nmod", "acl")[nodes],
        ],
        [0, 1, 2],
        -1,
    )
    return nodes[places >= 0], places[places >= 0], markers[firsts][places >= 0]
