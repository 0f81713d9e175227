"""From a line as people write it to plain sentences, and from their paraphrases back to a line."""

from __future__ import annotations

import bisect
import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from pytreerae.models.parser.whole_tokens import whole_spans
from pytreerae.tasks.paraphrase.check import Parse
from pytreerae.tasks.paraphrase.learned.habits import Habits
from pytreerae.tasks.paraphrase.request import Paraphrase
from pytreerae.text.detokenise import capitalise_opening
from pytreerae.text.tree import Tree

_COLUMNS = ("words", "relations", "upos", "xpos", "features", "lemmas", "space_after")
_STOPS = frozenset(".!?…。！？")
_LEAST_STYLED_WORDS = 4  # for capitals on them all to be a style, and no name


class Line:
    """`sentences` are in ordinary case, and each slot, address or code in them is one word."""

    def __init__(self, tree: Tree, habits: Habits) -> None:
        self._source = tree = _with_whole_tokens(tree)
        words = [word for word in tree.words if word.isalpha() and word.lower() != word.upper()]
        self._style: Callable[[str], str] | None = None
        if len(words) >= _LEAST_STYLED_WORDS - all(map(str.isupper, words)):
            if all(map(str.isupper, words)):
                self._style = str.upper
            elif (
                all(word[0].isupper() or len(word) <= 3 for word in words)
                and not all(habits.is_name(word) for word in words[1:] if word[0].isupper())
                and 2 * sum(word[0].isupper() for word in words[1:]) > len(words)
            ):
                self._style = str.capitalize
        self.has_capitals = not self._style and not all(map(str.islower, words))
        if self._style:
            plain = _recased(
                tree, lambda word: word.title() if habits.is_name(word) else word.lower()
            )
            tree = dataclasses.replace(plain, words=capitalise_opening(plain.words))
        self.sentences = _sentences_of(tree)
        self.needs_parsing = bool(self._style) or len(self.sentences) > 1

    def joined(self, lists: Sequence[list[Paraphrase]]) -> list[Paraphrase]:
        """Each sentence gives its nth paraphrase, or its last, or with none, itself."""
        if not self.needs_parsing:
            return lists[0]
        found, written = [], {word.lower(): word for word in self._source.words[1:]}
        for n in range(max(map(len, lists))):
            chosen = [own[min(n, len(own) - 1)] if own else None for own in lists]
            tree = _concatenated(
                [p.tree if p else t for p, t in zip(chosen, self.sentences, strict=True)]
            )
            if style := self._style:
                tree = _recased(
                    tree, lambda word: (word.islower() and written.get(word)) or style(word)
                )
            parts, scores = list(filter(None, chosen)), Counter[str]()
            for part in parts:
                scores.update(part.scores)
            edits = tuple(edit for part in parts for edit in part.edits)
            found.append(Paraphrase(tree, sum(part.score for part in parts), dict(scores), edits))
        return found


def parse_again(lines: Sequence[Line], parse: Parse) -> None:
    """A parser reads single sentences in ordinary case far better than it read their lines."""
    changed = [line for line in lines if line.needs_parsing]
    trees = iter(
        parse([tree.text for line in changed for tree in line.sentences]) if changed else ()
    )
    for line in changed:
        line.sentences = [_with_whole_tokens(next(trees)) or old for old in line.sentences]


def _recased(tree: Tree, change: Callable[[str], str]) -> Tree:
    def changed(word: str) -> str:
        if word.isalpha():
            return change(word)
        is_clitic = word[-2:-1] in ("'", "’") or word[:1] in ("'", "’")
        if is_clitic or word.replace("-", "").isalpha():  # a slot or a code stays as it is
            return (
                word.upper() if change("aa") == "AA" else word.lower() if word.isupper() else word
            )
        return word

    words = list(map(changed, tree.words))
    kept = [
        (a, b, text) for a, b, text in tree.multiwords if text != "".join(tree.words[a - 1 : b])
    ]
    inner = {at for a, b, _ in tree.multiwords for at in range(a - 1, b - 1)}
    spaces = [space and at not in inner for at, space in enumerate(tree.space_after)]
    multiwords = [(a, b, changed(text)) for a, b, text in kept]
    return dataclasses.replace(tree, words=words, space_after=spaces, multiwords=multiwords)


def _sentences_of(tree: Tree) -> list[Tree]:
    """A stop within quotes or brackets ends none."""
    starts, depth, is_quoted = [0], 0, False
    for at, word in enumerate(tree.words[:-2]):
        depth += (word in ("(", "[", "“")) - (word in (")", "]", "”"))
        is_quoted ^= word == '"'
        stop = tree.words[at - 1] if word in ("”", '"') else word
        if _STOPS.issuperset(stop) and tree.space_after[at] and depth <= 0 and not is_quoted:
            following = tree.words[at + 1]
            is_cased = not tree.words[starts[-1]].islower()
            if (
                at > starts[-1]
                and following[0].isalnum()
                and not (is_cased and following.islower())
            ):
                starts.append(at + 1)
    if len(starts) == 1:
        return [tree]
    return [_part(tree, range(*bounds)) for bounds in itertools.pairwise([*starts, len(tree)])]


def _part(tree: Tree, span: range) -> Tree:
    """Of the words whose heads lie outside, a verb becomes the root, and the rest hang from it."""
    columns: dict[str, Any] = {
        name: getattr(tree, name)[span.start : span.stop] for name in _COLUMNS
    }
    heads = [
        head - span.start if head - 1 in span else 0 for head in tree.heads[span.start : span.stop]
    ]
    tops = [at for at, head in enumerate(heads) if not head]
    root = min(tops, key=lambda at: (columns["upos"][at] != "VERB", columns["upos"][at] == "PUNCT"))
    heads = [head or (root + 1) * (at != root) for at, head in enumerate(heads)]
    columns["relations"] = ["dep" if r == "root" else r for r in columns["relations"]]
    columns["relations"][root] = "root"
    multiwords = [
        (a - span.start, b - span.start, text)
        for a, b, text in tree.multiwords
        if a - 1 in span and b - 1 in span
    ]
    return Tree(heads=heads, multiwords=multiwords, **columns)


def _concatenated(trees: list[Tree]) -> Tree:
    columns: dict[str, Any] = {name: [] for name in (*_COLUMNS, "heads", "multiwords")}
    root = trees[0].heads.index(0) + 1
    for tree in trees:
        first = len(columns["words"])
        for name in _COLUMNS:
            columns[name] += getattr(tree, name)
        columns["space_after"][-1] = True
        columns["heads"] += [first + head if head else root * bool(first) for head in tree.heads]
        columns["multiwords"] += [(first + a, first + b, text) for a, b, text in tree.multiwords]
        if first:
            columns["relations"][first + tree.heads.index(0)] = "parataxis"
    return Tree(**columns)


def _with_whole_tokens(tree: Tree) -> Tree:
    """Another parser than the native one may cut a slot up, or join a stop to it."""
    text = tree.text
    spans = whole_spans(text)
    if all(text[start:end] in tree.words for start, end in spans):
        return tree
    starts, at = [], 0  # of each word; those of a multiword token have the same
    for token, words, space in tree._tokens():
        starts += [at] * len(words)
        at += len(token) + space
    cuts = {at for at in starts if not any(start < at < end for start, end in spans)}
    bounds = sorted({*cuts, *itertools.chain(*spans), len(text)})
    pieces = [(start, end) for start, end in itertools.pairwise(bounds) if text[start:end].strip()]
    piece_of = [bisect.bisect_right(pieces, (start, len(text))) - 1 for start in starts]

    def depth(word: int) -> int:
        return tree.heads[word] and 1 + depth(tree.heads[word] - 1)

    tops = {piece_of[word]: word for word in sorted(range(len(tree)), key=depth, reverse=True)}
    root, rows = piece_of[tree.heads.index(0)] + 1, []
    for piece, (start, end) in enumerate(pieces):
        form, space = (
            text[start:end].strip(),
            text[end - 1 : end + 1].strip() != text[end - 1 : end + 1],
        )
        if (word := tops.get(piece)) is None:
            rows.append((form, root, "punct", "PUNCT", "_", space))
            continue
        tags = ("PROPN", "_") if (start, end) in spans else (tree.upos[word], tree.xpos[word])
        head = tree.heads[word] and piece_of[tree.heads[word] - 1] + 1
        rows.append((form, head, tree.relations[word], *tags, space))
    words, heads, relations, upos, xpos, spaces = map(list, zip(*rows, strict=True))
    return Tree(words, heads, relations, upos=upos, xpos=xpos, space_after=spaces)
