"""A tree as one string, and back. Stored vectors hold these strings, so the rules are fixed.

First come the words. A space follows each that has one, and a tab each that has none. NUL escapes:

    NUL c        the space, tab, newline or NUL c, inside a word
    NUL +        ends a word whose multiword token goes on
    NUL = text   after a token's last word, where the token is not the sum of its words
    NUL [ text ] white space that is not one blank

Then comes a newline, and for each word its relation and the distance to its head, as characters of
the two private planes. A relation that the model lacks is spelled out between tabs.
"""

from __future__ import annotations

import itertools
import re
from typing import Any, NamedTuple

import numpy as np

from pytreerae.errors import UsageError
from pytreerae.text.corpus import Columns
from pytreerae.text.tree import Tree, flat_tree

_RELATIONS, _ROOT = 0xF0000, 0x108000
_SPECIAL = re.compile("[ \t\n\0]")
_TEXT = r"((?:[^ \t\n\0]|\0[ \t\n\0])+)"
_PIECE = re.compile(rf"\0\[([^\]]*)\]?|{_TEXT}(?:\0={_TEXT}?)?(\0\+|[ \t])?|(\n)")
_EDGE = re.compile(r"(?:\t([^\t]+)\t|([^\t]))(.)", re.S)
_ESCAPE = re.compile(r"\0(.)", re.S)


class Recovered(NamedTuple):
    """What a transcript holds. One that was cut short has words that all hang from the first."""

    tree: Tree
    has_text: bool  # all of it
    has_edges: bool


def transcripts_of(trees: Columns, relations: list[str]) -> list[str]:
    """Empty for an empty tree."""
    forms, index = trees.forms, {name: chr(_RELATIONS + n) for n, name in enumerate(relations)}
    names = np.array([_SPECIAL.sub("\0\\g<0>", name) for name in forms.names], object)
    words, ends = names[forms.ids], np.array(["\t", " "], object)[trees.space_after.astype(int)]
    free = 0
    for first, (length, form) in {row[0]: row[1:] for row in trees.multiwords.tolist()}.items():
        if first >= free:  # of tokens that overlap, a tree's text shows the first
            free = first + length
            if "".join(words[first:free]) != names[form]:
                words[free - 1] += f"\0={names[form]}"
            ends[first : free - 1] = ["\0+"]
    words += ends
    if trees.spaces:
        for at in np.flatnonzero(~trees.spaces.is_among("|")).tolist():
            around = trees.spaces.names[trees.spaces.ids[at]].split("|")
            words[at] = words[at].join(text and f"\0[{text}]" for text in around)

    labels = np.array([index.get(name, f"\t{name}\t") for name in trees.relations.names], object)
    steps = (_ROOT + trees.absolute_heads() - np.arange(len(words))).tolist()
    edges = list(map(str.__add__, labels[trees.relations.ids], map(chr, steps)))
    pieces = words.tolist()
    return [
        "".join([*pieces[start:end], "\n", *edges[start:end]]) if start < end else ""
        for start, end in itertools.pairwise(trees.offsets.tolist())
    ]


def opening_of(transcript: str) -> str:
    """Its words alone, which then read as the start of a longer line."""
    matches = _PIECE.finditer(transcript)
    return transcript[: next((match.start() for match in matches if match[5]), None)]


def tree_of(transcript: str, relations: list[str]) -> Recovered:
    """Raises UsageError for a string that is no transcript, nor the start of one."""
    words, space_after, multiwords, spaces = list[str](), [], [], []
    first, is_whole, edges = 0, False, []
    for match in _PIECE.finditer(transcript):
        space, word, token, end, last = match.groups()
        if last:
            is_whole, edges = True, _EDGE.findall(transcript, match.end())
            break
        if not word:
            spaces += [(len(words), space)] * bool(space)
            continue
        words.append(_unescaped(word))
        space_after.append(end == " ")
        if end != "\0+":
            if len(words) > first + 1:
                text = _unescaped(token) if token else "".join(words[first:])
                multiwords.append((first + 1, len(words), text))
            first = len(words)

    others: dict[str, Any] = {"multiwords": multiwords, "spaces": tuple(spaces)}
    if len(edges) != len(words):
        return Recovered(flat_tree(words, space_after, **others), is_whole, False)
    steps = [ord(edge[2]) - _ROOT for edge in edges]
    heads = [step and word + step for word, step in enumerate(steps, 1)]
    labels = [name or _relation(mark, relations) for name, mark, _ in edges]
    return Recovered(
        Tree(words, heads, labels, space_after=space_after, **others), is_whole, is_whole
    )


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(r"\1", text) if "\0" in text else text


def _relation(mark: str, relations: list[str]) -> str:
    if not 0 <= (number := ord(mark) - _RELATIONS) < len(relations):
        raise UsageError("a transcript names no relation")
    return relations[number]
