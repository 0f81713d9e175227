"""Applying edits to a sentence, and writing the result as a tree."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from pytreerae.tasks.paraphrase.edits.edit import ROOT, Edit, Links
from pytreerae.tasks.paraphrase.edits.sentence import CLOSING_QUOTES, Sentence
from pytreerae.text.detokenise import capitalise_opening, looks_tokenised, spacing_by_rule
from pytreerae.text.tree import UNSPECIFIED, Tree, words_on_cycles

_NO_COMMA_BEFORE = frozenset((",", ".", ";", ":", "!", "?", ")", "–", "—", "--"))
_NO_COMMA_AFTER = frozenset((";", ":", "(", "–", "—", "--"))
OPEN = UNSPECIFIED  # stands for a word that is yet to be chosen


@dataclass(slots=True)
class Draft:
    source: Sentence
    edits: tuple[Edit, ...]
    keys: list[int]
    words: list[str]

    @property
    def upos(self) -> list[str]:
        return [self.source.node(key).upos for key in self.keys]

    def tree(self) -> Tree:
        source = self.source
        keys, words, spaces = list(self.keys), list(self.words), self._spacing()
        if source.origins != sorted(source.origins):
            for at in range(len(keys) - 2, -1, -1):
                if words[at] in CLOSING_QUOTES and words[at + 1] in (",", "."):
                    keys[at : at + 2] = keys[at : at + 2][::-1]
                    words[at : at + 2] = words[at : at + 2][::-1]
        links = {key: link for edit in self.edits for key, link in edit.links.items()}
        heads, relations = _attach(source, keys, links)
        return Tree(
            _capitalised(words) if source.is_capitalised else words,
            heads,
            relations,
            upos=[source.node(key).upos for key in keys],
            xpos=[source.node(key).tag for key in keys],
            space_after=spaces,
            multiwords=self._multiwords(keys, words),
        )

    def _spacing(self) -> list[bool]:
        """The source's between words that are still neighbours, and by rule elsewhere."""
        source, spaces = self.source, spacing_by_rule(self.words)
        if not looks_tokenised(source.words, source.spaces):
            for at, (key, following) in enumerate(itertools.pairwise(self.keys)):
                if following == key + 1 < source.size:
                    spaces[at] = source.spaces[key]
                elif key < source.size and self.words[at] in ('"', "'"):
                    spaces[at] = self.words[at + 1] not in _NO_COMMA_BEFORE
                elif following < source.size and self.words[at + 1] in ('"', "'"):
                    spaces[at] = source.enclosed[following + 1] or spaces[at]
        return spaces

    def _multiwords(self, keys: list[int], words: list[str]) -> list[tuple[int, int, str]]:
        source, kept = self.source, []
        for first, last, text in source.tree.multiwords:
            run = list(range(first - 1, last))
            at = keys.index(run[0]) if run[0] in keys else len(keys)
            stretch = slice(at, at + len(run))
            if keys[stretch] == run and words[stretch] == source.words[first - 1 : last]:
                if first == 1 and at and source.words[0].islower():
                    text = text.lower()
                elif at == 0 and source.is_capitalised:
                    text = capitalise_opening([text])[0]
                kept.append((at + 1, at + len(run), text))
        return kept


def _capitalised(words: list[str]) -> list[str]:
    """An address or a code that has come first stays as it is."""
    pairs = zip(words, capitalise_opening(words), strict=True)
    return [new if word.replace("-", "").isalpha() else word for word, new in pairs]


def combine(edits: Sequence[Edit], size: int) -> list[int] | None:
    """The keys in their new order, or None if the edits get in each other's way."""
    keys, changed, linked = list(range(size)), set[int](), set[int]()
    for edit in sorted(edits, key=lambda edit: edit.start - edit.end):
        if edit.start not in keys or not linked.isdisjoint(edit.links):
            return None
        at, stretch = keys.index(edit.start), list(range(edit.start, edit.end))
        dropped = set(stretch).difference(edit.order)
        if keys[at : at + len(stretch)] != stretch or not changed.isdisjoint(
            (*edit.forms, *dropped)
        ):
            return None
        keys[at : at + len(stretch)] = edit.order
        changed.update(edit.forms)
        linked.update(edit.links)
    return keys


def draft_of(source: Sentence, edits: Sequence[Edit]) -> Draft | None:
    order = combine(edits, source.size)
    if order is None:
        return None
    forms = {key: form for edit in edits for key, form in edit.forms.items()}
    keys: list[int] = []
    words: list[str] = []
    for key in order:
        word = forms.get(key) or source.node(key).form or OPEN
        if key >= source.size or key != (keys[-1] + 1 if keys else 0):
            if word == "," and (not words or words[-1] in _NO_COMMA_AFTER):
                continue
            if word in _NO_COMMA_BEFORE and words and words[-1] == ",":
                del keys[-1], words[-1]
        keys.append(key)
        words.append(word)
    if len(words) > 1 and words[-1] == "," != source.words[-1]:
        del keys[-1], words[-1]
    pairs = enumerate(itertools.pairwise(keys))
    source.language.fix_joins(words, [at for at, (a, b) in pairs if b != a + 1 or b in forms])
    return Draft(source, tuple(edits), keys, words)


def _attach(source: Sentence, keys: list[int], links: Links) -> tuple[list[int], list[str]]:
    """Heads and relations. A word whose head is gone, or leads into a cycle, hangs higher up."""
    numbers = {key: number for number, key in enumerate(keys, 1)}
    heads, relations = [], []
    for key in keys:
        node = source.node(key)
        head, relation = links.get(key, (node.head, node.relation))
        while head != ROOT and head not in numbers:
            head = source.heads[head] if head < source.size else ROOT
        heads.append(numbers.get(head, 0))
        relations.append(relation)
    root = heads.index(0) + 1 if 0 in heads else 1
    heads = [0 if number == root else head or root for number, head in enumerate(heads, 1)]
    for word in list(words_on_cycles(heads)):
        heads[word - 1] = root
    return heads, [
        "root" if not head else "dep" if relation == "root" else relation
        for head, relation in zip(heads, relations, strict=True)
    ]
