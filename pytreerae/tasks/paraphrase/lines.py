"""From a line as people write it to plain sentences, and from their paraphrases back to a line."""

from __future__ import annotations

import bisect
import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any

from pytreerae.models.parser.whole_tokens import whole_spans
from pytreerae.tasks.paraphrase.capitals import Capitals
from pytreerae.tasks.paraphrase.check import Parse
from pytreerae.tasks.paraphrase.learned.habits import Habits
from pytreerae.tasks.paraphrase.request import Paraphrase
from pytreerae.text.tree import Tree

_COLUMNS = ("words", "relations", "upos", "xpos", "features", "lemmas", "space_after")
_STOPS = frozenset(".!?…。！？")


class Line:
    """`sentences` are in ordinary case, and each slot, address or code in them is one word."""

    def __init__(self, tree: Tree, habits: Habits) -> None:
        tree = _with_whole_tokens(tree)
        self.capitals = Capitals(tree, habits)
        self.sentences = _sentences_of(self.capitals.removed(tree))
        self.needs_parsing = self.capitals.is_style or len(self.sentences) > 1

    def joined(self, lists: Sequence[list[Paraphrase]]) -> list[Paraphrase]:
        """Each sentence gives its nth paraphrase, or its last, or with none, itself."""
        if not self.needs_parsing:
            return lists[0]
        found = []
        for n in range(max(map(len, lists))):
            chosen = [own[min(n, len(own) - 1)] if own else None for own in lists]
            trees = [p.tree if p else t for p, t in zip(chosen, self.sentences, strict=True)]
            tree = self.capitals.restored(_concatenated(trees))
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
