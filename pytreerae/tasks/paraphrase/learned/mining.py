"""Learning wordings and patterns from pairs that say the same.

Sentences that are linked by pairs form a group, and a group counts once however large it is. A
wording is trusted by the share of the groups with its phrase in which the other phrase stood in.
"""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Floats, Longs, find_sorted, hashes_of, sorted_set
from pytreerae.formats.wordnet import WordNet
from pytreerae.tasks.paraphrase.learned.alignment import differences_of
from pytreerae.tasks.paraphrase.learned.evidence import Evidence, Frame
from pytreerae.tasks.paraphrase.learned.phrase_table import (
    COMPLEMENT_ROLES,
    COMPLEMENTS,
    CONTENT,
    LONGEST_PHRASE,
    SLOT,
    PhraseEntries,
    slot_kind,
)
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.tree import UNSPECIFIED, fine_tag
from pytreerae.training.distributed.group import ProcessGroup

_LEAST_GROUPS, _STEM = 3, 4
_MOST_PENALTY, _MOST_WORDINGS = 4.0, 6
_NEVER_REWORDED = ("PROPN", "NUM", "PUNCT", "SYM", "X", "INTJ")


class Entry(NamedTuple):
    penalty: float
    phrase: str
    kind: str
    other: str


class PhraseExtractor:
    def __init__(
        self, trees: Columns, pairs: Longs, groups: Longs, ranks: ProcessGroup | None = None
    ) -> None:
        """`groups` has a number for each sentence. The `ranks` each align some of the pairs."""
        self._ranks = ranks = ranks or ProcessGroup()
        pairs = np.array_split(pairs, ranks.size)[ranks.rank]
        self._trees, self._groups, self._pairs = trees, groups, pairs
        lower = Strings.of(name.lower().replace("’", "'") for name in trees.forms.names)
        self._words = Strings(lower.ids[trees.forms.ids], lower.names)
        lemmas = Strings.concatenate([self._words, trees.lemmas])
        given = np.choose(~trees.lemmas.is_among(UNSPECIFIED), lemmas.ids.reshape(2, -1))
        self._lemmas, self._upos = Strings(given, lemmas.names), trees.upos
        self._tags = Strings(trees.tags.ids, [fine_tag(*t.split("\t")) for t in trees.tags.names])
        self._heads = trees.absolute_heads()
        self._complements = np.zeros(len(given), np.int64)
        for number, role in enumerate(COMPLEMENT_ROLES, 1):
            heads = self._heads[trees.roles.is_among(role)]
            self._complements[heads] = number * self._upos.is_among("VERB")[heads]
        self._owners = np.repeat(np.arange(len(trees.lengths)), trees.lengths)
        self._differences = differences_of(trees, self._words.ids, pairs)

    def wordings(
        self, vectors: Callable[[list[str]], Floats], synonyms: WordNet | None
    ) -> PhraseEntries:
        """`vectors` gives words rows of unit length, or of zeros."""
        table: PhraseEntries = defaultdict(list)
        entries = self._ranks.gather(list(self._phrases(vectors, synonyms)))
        for penalty, phrase, kind, other in sorted(itertools.chain(*entries, self._patterns())):
            if penalty <= _MOST_PENALTY and len(table[phrase, kind, ""]) < _MOST_WORDINGS:
                table[phrase, kind, ""].append((tuple(other.split(" ")), penalty))
        return dict(table)

    def _phrases(
        self, vectors: Callable[[list[str]], Floats], synonyms: WordNet | None
    ) -> Iterator[Entry]:
        """All the forms of a lemma pool their evidence."""
        rows, upos = np.concatenate(self._ranks.gather(self._differences.phrases)), self._upos
        is_barred = upos.is_among(*_NEVER_REWORDED, "PRON") | self._has_feature("=Neg")
        is_barred |= self._has_feature("PronType=Int") | self._has_feature("PronType=Rel")
        is_barred |= ~self._words.is_among(*filter(str.isalpha, self._words.names))
        barred = np.append(0, np.cumsum(is_barred))
        rows = rows[(barred[rows[:, 1::2]] == barred[rows[:, 2::2]]).all(axis=1)]
        # "Not able" is aligned with "unable".
        is_negative = self._has_feature("=Neg") | self._words.is_among("not", "n't", "no")
        negatives, ends = np.bincount(self._owners, is_negative), self._owners[rows[:, 1::2]]
        rows = rows[negatives[ends[:, 0]] == negatives[ends[:, 1]]]
        rows = np.concatenate([rows, rows[:, [0, 3, 4, 1, 2]]])
        tokens = self._lemmas.ids.astype(np.int64) * len(upos.names) + upos.ids
        tokens = tokens * len(COMPLEMENTS) + self._complements
        sources, targets = (_keys(tokens, *rows[:, side : side + 2].T) for side in (1, 3))
        edits = hashes_of(sources) + targets
        together = _group_counts(edits, self._groups[self._owners[rows[:, 1]]])
        kept = np.flatnonzero((together >= _LEAST_GROUPS - bool(synonyms)) & (sources != targets))
        uses, joined = self._uses(tokens, np.unique(sources[kept])), self._joined()
        # One rank meets all the rows of a phrase, and so takes the same first one as any would.
        kept = kept[self._words.ids[rows[kept, 1]] % self._ranks.size == self._ranks.rank]
        seen, counts = set[tuple[str, ...]](), self._words.counts()
        for row, (_, i, i_end, j, j_end) in zip(kept.tolist(), rows[kept].tolist(), strict=True):
            a, b = slice(i, i_end), slice(j, j_end)
            entry = " ".join(self._words[a]), self._kind(a), " ".join(self._words[b])
            if entry in seen or self._grammar(a) != self._grammar(b):
                continue
            seen.add(entry)
            first, second = self._content(a), self._content(b)
            if not _are_other_words(
                first, second, {upos[span][n] for span in (a, b) for n in (0, -1)}
            ):
                continue
            lemmas = " ".join(self._lemmas[a]), " ".join(self._lemmas[b])
            is_vouched = bool(synonyms and synonyms.share_sense(*lemmas, upos[a][0]))
            if together[row] + is_vouched >= _LEAST_GROUPS:
                evidence = Evidence(int(together[row]), uses[sources[row]], uses[targets[row]])
                rarest = vectors(
                    [min(self._words[span], key=counts.__getitem__) for span in (a, b)]
                )
                times = max(
                    (joined[frozenset(two)] for two in itertools.product(first, second)), default=0
                )
                facts = upos[a][0], i_end - i + j_end - j > 2, float(rarest[0] @ rarest[1]), times
                yield Entry(evidence.of_wording(*facts, is_vouched), *entry)

    def _patterns(self) -> Iterator[Entry]:
        """A pattern is a whole sentence but for its stop, with a slot for one subtree."""
        uses, together = (defaultdict[tuple[str, ...], set[int]](set) for _ in range(2))
        for pair, *bounds in self._differences.slots.tolist():
            sentences, group = self._pairs[pair].tolist(), int(self._groups[self._pairs[pair, 0]])
            frames = list(filter(None, map(self._frame, sentences, bounds[::2], bounds[1::2])))
            for frame in frames:
                uses[frame.pattern, frame.kind].add(group)
            for a, b in itertools.permutations(frames, 2):
                if a.may_become(b):
                    together[a.pattern, a.kind, b.pattern].add(group)
        for found in (uses, together):
            for key, groups in itertools.chain(*self._ranks.gather(list(found.items()))):
                found[key] |= groups
        for (old, kind, new), groups in together.items():
            if len(groups) >= _LEAST_GROUPS:
                evidence = Evidence(len(groups), len(uses[old, kind]), len(uses[new, kind]))
                yield Entry(evidence.of_pattern(old.count(" ") == new.count(" ")), old, kind, new)

    def _frame(self, sentence: int, start: int, end: int) -> Frame | None:
        first, last = self._trees.offsets[sentence : sentence + 2].tolist()
        ends_in_stop = self._upos[last - 1 : last] == ["PUNCT"]
        stop = last - ends_in_stop
        around = np.array([*range(first, start), *range(end, stop)], int)
        if start == first or set(self._upos[around]) & set(_NEVER_REWORDED):
            return None
        heads = (self._trees.heads[first:last].astype(int) - 1).tolist()
        slot = range(start - first, end - first)
        kind = slot_kind(heads, self._upos[first:last], self._tags[first:last], slot)
        if not kind:
            return None
        return Frame(
            pattern=" ".join([*self._words[first:start], SLOT, *self._words[end:stop]]),
            kind=kind,
            is_question=self._words[stop:last] == ["?"],
            words=list(zip(self._lemmas[around], self._trees.tags[around], strict=True)),
        )

    def _has_feature(self, feature: str) -> Array:
        tags = self._trees.tags
        return np.array([feature in name for name in tags.names], bool)[tags.ids]

    def _kind(self, span: slice) -> str:
        return " ".join(self._tags[span]) + COMPLEMENTS[self._complements[span].max()]

    def _grammar(self, span: slice) -> tuple[object, ...]:
        """What two phrases must share to agree with the same sentence."""
        upos, tags = self._upos[span], self._tags[span]
        verbs = [tag for pos, tag in zip(upos, tags, strict=True) if pos in ("VERB", "AUX")]
        noun = upos[-1] == "NOUN" and upos[0] != "ADP" and not verbs
        degrees = {tag for tag in tags if tag in ("JJR", "JJS", "RBR", "RBS")}
        return verbs[:1], noun and (tags[-1], "DET" in upos), bool(degrees), upos[-1] == "DET"

    def _content(self, span: slice) -> set[str]:
        pairs = zip(self._lemmas[span], self._upos[span], strict=True)
        return {lemma for lemma, upos in pairs if upos in CONTENT}

    def _joined(self) -> Counter[frozenset[str]]:
        second = np.flatnonzero(self._trees.relations.is_among("conj"))
        sides = self._lemmas[second], self._lemmas[self._heads[second]]
        found = set(zip(self._groups[self._owners[second]].tolist(), *sides, strict=True))
        return Counter(frozenset(words) for _, *words in found)

    def _uses(self, tokens: Longs, wanted: Array) -> dict[int, int]:
        """How many groups have each of the sorted keys."""
        counts = np.zeros(len(wanted), np.int64)
        for size in range(1, LONGEST_PHRASE + 1)[self._ranks.rank :: self._ranks.size]:
            starts = np.flatnonzero(
                self._owners[size - 1 :] == self._owners[: len(tokens) - size + 1]
            )
            places, found = find_sorted(wanted, _keys(tokens, starts, starts + size))
            groups = self._groups[self._owners[starts[found]]]
            counts += np.bincount(
                sorted_set(places[found] << 32 | groups) >> 32, minlength=len(wanted)
            )
        totals = np.sum(self._ranks.gather(counts), axis=0)
        return dict(zip(wanted.tolist(), totals.tolist(), strict=True))


def _are_other_words(first: set[str], second: set[str], ends: set[str]) -> bool:
    """Of two phrases' content lemmas, and the parts of speech at their ends."""
    if not (first or second):
        return ends <= {"ADP", "SCONJ"}  # articles and auxiliaries have a meaning of their own
    is_added = first <= second or second <= first
    has_one_stem = len({word[:_STEM] for word in first ^ second}) == 1
    # A prefix often turns a word round.
    is_prefixed = any(
        a.endswith(b) or b.endswith(a) for a in first - second for b in second - first
    )
    return not (is_added or has_one_stem or is_prefixed)


def _keys(tokens: Longs, starts: Longs, ends: Longs) -> Array:
    """A hash of each stretch."""
    keys = np.zeros(len(starts), np.uint64)
    for step in range(int((ends - starts).max(initial=0))):
        following = tokens.take(starts + step, mode="clip").astype(np.uint64)
        keys = np.where(starts + step < ends, hashes_of(keys + following), keys)
    return keys


def _group_counts(keys: Array, groups: Longs) -> Longs:
    """For each key, the number of groups that have it."""
    _, places = np.unique(keys, return_inverse=True)
    return np.bincount(sorted_set(places << 32 | groups) >> 32)[places]
