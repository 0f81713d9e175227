"""A source sentence as edits see it: its phrases, and where it may be cut.

A parser gets some heads wrong, so edits check the text as well as the tree.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Sequence

from pytreerae.formats.wordnet import LONGEST_TERM
from pytreerae.lazy import cached_property
from pytreerae.tasks.paraphrase.edits.edit import ROOT, Edit, Links, NewWord
from pytreerae.tasks.paraphrase.edits.language import Language
from pytreerae.tasks.paraphrase.learned.corpus_statistics import CorpusStatistics
from pytreerae.tasks.paraphrase.markup import verbatim_spans
from pytreerae.text.names import is_noted
from pytreerae.text.tree import Tree, fine_tag

Part = int | range | NewWord
NOMINALS = ("NOUN", "PROPN", "PRON", "NUM")
CLOSING_QUOTES = ("”", '"', "’", "»")

_BRACKETS = {"(": ")", "[": "]", "{": "}", "“": "”", "‘": "’", "«": "»", "„": "“", '"': '"'}
_STOPS = frozenset(".!?…。！？")
_PAUSES = frozenset(",;:") | _STOPS
_BREAKS = frozenset((";", ":", "–", "—", "--", "-"))
_LONGEST_TITLE_GAP = 2
_LONGEST_TITLE = 8  # in quotes; anything longer is speech


class Sentence:
    """Positions count from 0. A stop or comma inside a closing quote is read as outside it."""

    def __init__(
        self,
        tree: Tree,
        language: Language[Sentence],
        statistics: CorpusStatistics,
        keep: Collection[str] = (),
        has_capitals: bool = True,
        terms: Collection[str] = (),
    ) -> None:
        self._terms = terms
        self.has_capitals = has_capitals  # where names would have them
        self.tree, self.language, self.statistics, self.size = tree, language, statistics, len(tree)
        self.origins, self.spaces = _stops_outside_quotes(tree)
        place = {origin + 1: position for position, origin in enumerate(self.origins)}
        self.words = [tree.words[i] for i in self.origins]
        self.lower = [word.lower() for word in self.words]
        self.upos = [tree.upos[i] for i in self.origins]
        self.heads = [place.get(tree.heads[i], ROOT) for i in self.origins]
        self.relations = [tree.relations[i] for i in self.origins]
        self.roles = [relation.partition(":")[0] for relation in self.relations]
        self.is_punctuation = [not any(map(str.isalnum, word)) for word in self.words]
        self.root = self.heads.index(ROOT)
        self.children: list[list[int]] = [[] for _ in self.words]
        for node, head in enumerate(self.heads):
            if head != ROOT:
                self.children[head].append(node)
        self.tags = [fine_tag(tree.upos[i], tree.xpos[i], tree.features[i]) for i in self.origins]
        language.fill_tags(self)
        self.negations = {
            node
            for node, origin in enumerate(self.origins)
            if self.lower[node] in language.negations or "=Neg" in tree.features[origin]
        }
        self.kept = {
            node
            for node, origin in enumerate(self.origins)
            if self.lower[node] in keep or is_noted(tree, origin)
        }
        self.protected = self.negations | self.kept
        self.is_capitalised = self._lower_opening()
        self.enclosed = self._enclosed_gaps()
        self.added: list[NewWord] = []
        xpos = [tree.xpos[i] for i in self.origins]
        self._nodes = list(map(NewWord, self.words, self.upos, self.relations, self.heads, xpos))

    def node(self, key: int) -> NewWord:
        """A word that an edit adds, or one of the source in the same form."""
        return self._nodes[key] if key < self.size else self.added[key - self.size]

    def word(self, position: int) -> str:
        """In lower case, and empty past either end."""
        return self.lower[position] if 0 <= position < self.size else ""

    def pos(self, position: int) -> str:
        return self.upos[position] if 0 <= position < self.size else ""

    def child(self, node: int, *roles: str) -> int | None:
        return next((child for child in self.children[node] if self.roles[child] in roles), None)

    def has_child(self, node: int, *roles: str) -> bool:
        return self.child(node, *roles) is not None

    def dependents(self, node: int, *roles: str) -> list[int]:
        return [child for child in self.children[node] if self.roles[child] in roles]

    def has(self, span: Iterable[int], *upos: str) -> bool:
        return any(self.upos[node] in upos for node in span)

    def has_word(self, span: Iterable[int], words: Collection[str]) -> bool:
        return any(self.lower[node] in words for node in span)

    def has_finite(self, span: Iterable[int]) -> bool:
        return any(map(self.is_finite, span))

    def has_verb(self, span: Iterable[int]) -> bool:
        return any(self.upos[n] in ("VERB", "AUX") and self.roles[n] != "amod" for n in span)

    def is_finite(self, node: int) -> bool:
        if not 0 <= node < self.size or not self.has_verb([node]):
            return False
        features = self.tree.features[self.origins[node]]
        return "VerbForm=Fin" in features or self.tags[node] in self.language.finite_tags

    def commas(self, span: Iterable[int]) -> list[int]:
        """Those outside quotes and brackets."""
        return [node for node in span if self.words[node] == "," and not self.enclosed[node]]

    def has_comma(self, span: Iterable[int]) -> bool:
        return bool(self.commas(span))

    def ends_phrase(self, gap: int) -> bool:
        """Whether punctuation or the end of the sentence comes next."""
        return gap >= self.limit or self.words[gap] == ","

    @cached_property
    def limit(self) -> int:
        """Where the first statement ends: at a stop, a colon, a semicolon or a dash."""
        for node, word in enumerate(self.words):
            is_break = word in _BREAKS and (self.spaces[node] or word in ("—", "--"))
            if (is_break or word in _STOPS) and not self.enclosed[node]:
                return node
        return self.size

    @cached_property
    def is_statement(self) -> bool:
        return self.root < self.limit and "?" not in self.words

    @cached_property
    def finite_verbs(self) -> list[int]:
        """Of the first statement."""
        return list(filter(self.is_finite, range(self.limit)))

    def span(self, node: int) -> range | None:
        """The node's subtree, if that is a stretch that can be lifted out."""
        start, end, count = self._extents[node]
        if count == 0 or end - start - sum(self.is_punctuation[start:end]) != count:
            return None
        return self.cut(start, end)

    def cut(self, start: int, end: int) -> range | None:
        """These words with the quotes, brackets and signs that cling to them, if they come free."""
        while start and self.is_punctuation[start - 1] and not self._can_cut[start]:
            start -= 1
        while end < self.size and self.is_punctuation[end] and not self._can_cut[end]:
            end += 1
        fits = start < end and self._can_cut[start] and self._can_cut[end]
        return range(start, end) if fits and not start < self.limit < end else None

    def comma(self, wanted: bool = True) -> Part:
        """One that turns out to stand beside other punctuation is dropped."""
        return NewWord(",", "PUNCT", "punct", self.root, ",") if wanted else range(0)

    def edit(
        self,
        name: str,
        penalty: float,
        start: int,
        end: int,
        *parts: Part,
        forms: dict[int, str] | None = None,
        links: Links | None = None,
    ) -> Edit:
        order: list[int] = []
        for part in parts:
            if isinstance(part, NewWord):
                order.append(self.size + len(self.added))
                self.added.append(part)
            else:
                order += [part] if isinstance(part, int) else part
        return Edit(name, penalty, start, end, order, forms or {}, links or {})

    def reword(self, name: str, penalty: float, span: range, words: Sequence[str]) -> list[Edit]:
        """The phrase's top word hands its place in the tree to the first of the new ones."""
        if not self.is_free(span):
            return []
        top = next(node for node in span if self.heads[node] not in span)
        rest = [NewWord(word, self.upos[top], "fixed", top) for word in words[1:]]
        edit = self.edit(name, penalty, span.start, span.stop, top, *rest, forms={top: words[0]})
        edit.rewords = True
        return [edit]

    def is_free(self, span: range) -> bool:
        """Whether these words may give way to others: they are no name, measure or idiom."""
        start, end = span.start, span.stop
        is_joined = any(self.word(n) in ("-", "/") for n in (start - 1, end))
        if is_joined or not all(self.words[node].islower() for node in span):
            return False
        if (
            self.enclosed[start]
            and sum(self.enclosed[max(0, start - _LONGEST_TITLE) : end + _LONGEST_TITLE])
            <= _LONGEST_TITLE
        ):
            return False
        is_bare_adjective = self.upos[end - 1] == "ADJ" and self.roles[end - 1] in ("obl", "nmod")
        if is_bare_adjective or (self.upos[start] == "NOUN" and self.pos(start - 1) == "NUM"):
            return False
        if any(cuts(span, term) for term in self._term_spans):
            return False
        return self.has_capitals or not any(map(self._may_be_name, span))

    @cached_property
    def _term_spans(self) -> list[range]:
        """Where words mean something together, as "hard drive" and "kicked the bucket" do."""
        lemmas = [self.tree.lemmas[origin].lower() for origin in self.origins]
        spans = []
        for start in range(self.size if self._terms else 0):
            for end in range(start + 2, min(start + LONGEST_TERM, self.size) + 1):
                first, *middle, last = self.lower[start:end]
                ends = ((first, last), (lemmas[start], last), (first, lemmas[end - 1]))
                if any(" ".join([left, *middle, right]) in self._terms for left, right in ends):
                    spans.append(range(start, end))
        return spans

    def _may_be_name(self, node: int) -> bool:
        """As are "big mac" and "mark", in a line that has no capitals to tell."""
        if self.upos[node] == "ADJ":
            return self.pos(node + 1) in ("NOUN", "PROPN")
        is_bare = self.tags[node] == "NN" and not self.has_child(node, "det", "nmod")
        return self.upos[node] == "NOUN" and (
            is_bare or self.pos(node - 1) in ("ADJ", "NOUN", "PROPN")
        )

    def allows(self, edit: Edit) -> bool:
        """Whether the edit carries over every protected word, and adds no barred one."""
        if not edit.carries(self.protected):
            return False
        added = (self.added[key - self.size].form for key in edit.order if key >= self.size)
        words = {*added, *edit.forms.values()}
        return words.isdisjoint(self.language.negations) and words.isdisjoint(
            self.language.offensive_words
        )

    @cached_property
    def _extents(self) -> list[tuple[int, int, int]]:
        """Each subtree's start, end and number of words, apart from punctuation."""
        extents = [
            (self.size, 0, 0) if mark else (node, node + 1, 1)
            for node, mark in enumerate(self.is_punctuation)
        ]
        downwards = [self.root]
        for node in downwards:
            downwards += self.children[node]
        for node in reversed(downwards[1:]):
            (start, end, count), above = extents[node], extents[self.heads[node]]
            extents[self.heads[node]] = min(start, above[0]), max(end, above[1]), count + above[2]
        return extents

    @cached_property
    def _can_cut(self) -> list[bool]:
        """For each gap. Quotations, brackets, joined words, names and titles stay whole."""
        spaces = [True, *self.spaces[:-1], True]
        free = [
            not self.enclosed[gap] and (spaces[gap] or self.words[gap] in _PAUSES)
            for gap in range(self.size + 1)
        ]
        # The last word may have kept the sentence's stop.
        free[-1] &= self.is_punctuation[-1] or not self.words[-1].endswith(".")
        capitals = [node for node, word in enumerate(self.words) if word[0].isupper()]
        for left, right in itertools.pairwise(capitals):
            between = range(left + 1, right)
            is_title = (
                len(between) <= _LONGEST_TITLE_GAP
                and all(self.upos[node] in ("ADP", "DET", "CCONJ") for node in between)
                and not self.statistics.is_name(self.words[left])
                and (self.lower[left + 1] == "of" or not self.statistics.is_name(self.words[right]))
            )
            if not between or is_title:
                free[left + 1 : right + 1] = [False] * (right - left)
        return free

    def _enclosed_gaps(self) -> list[bool]:
        """Whether the gap before each word, and the last, is within quotes or brackets."""
        enclosed, awaited = [False], list[str]()
        for node, word in enumerate(self.words):
            if word in awaited:
                del awaited[awaited.index(word) :]
            elif word in _BRACKETS:
                awaited.append(_BRACKETS[word])
            elif word == "'" and not self.spaces[node] and (not node or self.spaces[node - 1]):
                awaited.append(word)
            elif word in (")", "]", "”"):
                enclosed[1:] = [True] * node
            enclosed.append(bool(awaited))
        return enclosed

    def _lower_opening(self) -> bool:
        """Gives the first word the case it would have further in. Returns whether it had one."""
        word = self.words[0]
        following = self.words[min(1, self.size - 1)]
        in_name = self.upos[0] in ("PROPN", "NOUN", "ADJ") and following[0].isupper()
        is_proper = self.upos[0] == "PROPN" and self.roles[0] != "compound"
        is_unknown_adjective = self.upos[0] == "ADJ" and not self.statistics.count(word)
        is_name = self.statistics.is_name(word) and not is_unknown_adjective
        if word.istitle() and word.isalpha() and not (in_name or is_proper or is_name):
            self.words[0] = self.lower[0]
        if word.islower() and verbatim_spans(word):  # it can take no capital, so the stop must tell
            return self.words[-1] in _STOPS
        return not word.islower()


def cuts(span: range, term: range) -> bool:
    """Whether a span has some words of a term, but not all."""
    overlaps = span.start < term.stop and term.start < span.stop
    return overlaps and not (span.start <= term.start and term.stop <= span.stop)


def _stops_outside_quotes(tree: Tree) -> tuple[list[int], list[bool]]:
    origins, spaces = list(range(len(tree))), list(tree.space_after)
    for node in range(len(tree) - 1):
        is_stop = tree.words[origins[node]] in (",", ".") and not spaces[node]
        if is_stop and tree.words[node + 1] in CLOSING_QUOTES:
            origins[node : node + 2] = node + 1, origins[node]
    return origins, spaces
