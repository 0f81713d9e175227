"""Changing where a tree's words, and its sentences, begin and end."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Sequence
from typing import Any

from pytreerae.tasks.paraphrase.markup import Span
from pytreerae.text.tree import UNSPECIFIED, Tree

_COLUMNS = ("words", "relations", "upos", "xpos", "features", "lemmas", "space_after")


def word_starts(tree: Tree) -> list[int]:
    """Where each word begins in the tree's text. Those of a multiword token begin together."""
    text = tree.text
    multiwords = {first - 1: (last, token) for first, last, token in tree.multiwords}
    starts: list[int] = []
    position = 0
    while len(starts) < len(tree):
        word = len(starts)
        last, token = multiwords.get(word, (word + 1, tree.words[word]))
        position = max(position, text.find(token, position))
        starts += [position] * (last - word)
        position += len(token)
    return starts


def with_whole_words(tree: Tree, spans: Sequence[Span]) -> Tree:
    """Make one word of each span of a tree's text, and tag it as a name, which no edit changes.

    Args:
        tree: Its parser may have cut a span up, or joined a stop to it.
        spans: They do not overlap.

    Returns:
        The tree itself, if each span is one word already. Otherwise each new word takes the place
        of the highest of the old ones that it holds.
    """
    if not spans:
        return tree
    text = tree.text
    starts = word_starts(tree)
    words_at = dict(zip(starts, tree.words, strict=True))
    if all(words_at.get(start) == text[start:end] for start, end in spans):
        return tree

    cuts = {cut for cut in starts if not any(start < cut < end for start, end in spans)}
    bounds = sorted({*cuts, *itertools.chain.from_iterable(spans), len(text)})
    pieces = [(start, end) for start, end in itertools.pairwise(bounds) if text[start:end].strip()]
    piece_of = [bisect.bisect_right(pieces, (start, len(text))) - 1 for start in starts]
    lowest_first = sorted(range(len(tree)), key=lambda word: _depth(tree, word), reverse=True)
    highest_word = {piece_of[word]: word for word in lowest_first}
    root = piece_of[tree.heads.index(0)] + 1

    columns: dict[str, Any] = {name: [] for name in (*_COLUMNS, "heads")}
    for piece, (start, end) in enumerate(pieces):
        word = highest_word.get(piece)
        if word is None:
            row: dict[str, Any] = {"heads": root, "relations": "punct", "upos": "PUNCT"}
        else:
            head = tree.heads[word]
            row = {name: getattr(tree, name)[word] for name in ("relations", "upos", "xpos")}
            row["heads"] = piece_of[head - 1] + 1 if head else 0
        if (start, end) in spans:
            row |= {"upos": "PROPN", "xpos": UNSPECIFIED}
        row["words"] = text[start:end].strip().replace("\t", " ").replace("\n", " ")
        row["space_after"] = any(map(str.isspace, text[end - 1 : end + 1]))
        for name, column in columns.items():
            column.append(row.get(name, UNSPECIFIED))
    return Tree(**columns)


def _depth(tree: Tree, word: int) -> int:
    depth = 0
    while tree.heads[word]:
        word = tree.heads[word] - 1
        depth += 1
    return depth


def subtree(tree: Tree, span: range) -> Tree:
    """Some neighbouring words of a tree, as a tree.

    Of the words whose heads lie outside, a verb becomes the root, and the rest hang from it.
    """
    columns: dict[str, Any] = {
        name: getattr(tree, name)[span.start : span.stop] for name in _COLUMNS
    }
    old_heads = tree.heads[span.start : span.stop]
    heads = [head - span.start if head - 1 in span else 0 for head in old_heads]
    tops = [word for word, head in enumerate(heads) if not head]
    upos = columns["upos"]
    root = min(tops, key=lambda word: (upos[word] != "VERB", upos[word] == "PUNCT"))
    heads = [head or root + 1 for head in heads]
    heads[root] = 0
    columns["relations"] = ["dep" if name == "root" else name for name in columns["relations"]]
    columns["relations"][root] = "root"
    multiwords = [
        (first - span.start, last - span.start, text)
        for first, last, text in tree.multiwords
        if first - 1 in span and last - 1 in span
    ]
    return Tree(heads=heads, multiwords=multiwords, **columns)


def concatenated(trees: Sequence[Tree], spaces: Sequence[bool], main: int) -> Tree:
    """Join trees into one.

    Args:
        trees: None is empty.
        spaces: Whether a space follows each.
        main: The index of the tree from whose root the others hang.

    Returns:
        One tree, in which the other roots are `parataxis`.
    """
    columns: dict[str, Any] = {name: [] for name in (*_COLUMNS, "heads", "multiwords")}
    root = sum(map(len, trees[:main])) + trees[main].heads.index(0) + 1
    for index, tree in enumerate(trees):
        offset = len(columns["words"])
        for name in _COLUMNS:
            columns[name] += getattr(tree, name)
        columns["space_after"][-1] = spaces[index]
        columns["heads"] += [offset + head if head else 0 for head in tree.heads]
        for first, last, text in tree.multiwords:
            columns["multiwords"].append((offset + first, offset + last, text))
        if index != main:
            top = offset + tree.heads.index(0)
            columns["heads"][top] = root
            columns["relations"][top] = "parataxis"
    return Tree(**columns)
