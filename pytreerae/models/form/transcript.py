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

_RELATIONS = 0xF0000  # the character of the first
_ROOT = 0x108000  # the character of a distance of zero
_SPECIAL = re.compile("[ \t\n\0]")
_TEXT = r"((?:[^ \t\n\0]|\0[ \t\n\0])+)"
_PIECE = re.compile(rf"\0\[([^\]]*)\]?|{_TEXT}(?:\0={_TEXT}?)?(\0\+|[ \t])?|(\n)")
_EDGE = re.compile(r"(?:\t([^\t]+)\t|([\U000f0000-\U0010ffff]))(.)", re.S)
_ESCAPE = re.compile(r"\0(.)", re.S)


class Recovered(NamedTuple):
    """What a transcript holds. One that was cut short has words that all hang from the first."""

    tree: Tree
    has_text: bool  # all of it
    has_edges: bool


def transcripts_of(trees: Columns, relations: list[str]) -> list[str]:
    """Empty for an empty tree. `relations` are those that have a character of their own."""
    words = _written_words(trees)
    edges = _written_edges(trees, relations)
    return [
        "".join([*words[start:end], "\n", *edges[start:end]]) if start < end else ""
        for start, end in itertools.pairwise(trees.offsets.tolist())
    ]


def _written_words(trees: Columns) -> list[str]:
    """Each word with all that follows it, up to the next."""
    escaped = np.array([_SPECIAL.sub("\0\\g<0>", name) for name in trees.forms.names], object)
    words = escaped[trees.forms.ids]
    ends = np.array(["\t", " "], object)[trees.space_after.astype(int)]

    tokens = {first: (length, form) for first, length, form in trees.multiwords.tolist()}
    end = 0
    for first, (length, form) in tokens.items():
        if first < end:  # of tokens that overlap, a tree's text shows the first
            continue
        end = first + length
        if "".join(words[first:end]) != escaped[form]:
            words[end - 1] += f"\0={escaped[form]}"
        ends[first : end - 1] = ["\0+"]
    words += ends

    if trees.spaces:
        for word in np.flatnonzero(~trees.spaces.is_among("|")).tolist():
            before_and_after = trees.spaces.names[trees.spaces.ids[word]].split("|")
            words[word] = words[word].join(space and f"\0[{space}]" for space in before_and_after)
    return list(words)


def _written_edges(trees: Columns, relations: list[str]) -> list[str]:
    """Each word's relation, and the distance to its head."""
    characters = {name: chr(_RELATIONS + number) for number, name in enumerate(relations)}
    names = [characters.get(name, f"\t{name}\t") for name in trees.relations.names]
    labels = np.array(names, object)[trees.relations.ids]
    steps = _ROOT + trees.absolute_heads() - np.arange(len(labels))
    return list(map(str.__add__, labels, map(chr, steps.tolist())))


def opening_of(transcript: str) -> str:
    """Its words alone, which then read as the start of a longer line."""
    matches = _PIECE.finditer(transcript)
    return transcript[: next((match.start() for match in matches if match[5]), None)]


def tree_of(transcript: str, relations: list[str]) -> Recovered:
    """Raises UsageError for a string that is no transcript, nor the start of one."""
    words: list[str] = []
    space_after = []
    multiwords = []
    spaces = []
    edges = []
    first = 0  # of the words of the token that is being read
    is_whole = False
    for match in _PIECE.finditer(transcript):
        space, word, token, end, newline = match.groups()
        if newline:
            is_whole = True
            edges = _EDGE.findall(transcript, match.end())
            break
        if not word:
            if space:
                spaces.append((len(words), space))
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
    number = ord(mark) - _RELATIONS
    if not 0 <= number < len(relations):
        raise UsageError("a transcript names no relation")
    return relations[number]
