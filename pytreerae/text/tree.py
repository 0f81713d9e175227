"""One parsed sentence."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from pytreerae.errors import UsageError
from pytreerae.text.drawing import Sketch, as_svg

MOST_WORDS = 20_000
UNSPECIFIED = "_"
WHITE_SPACE = re.compile(r"[\s\0]+")
_WORD_OR_SPACE = re.compile(r"(?P<word>[^\s\0]+)|[\s\0]+")
_TEXT_FIELDS = ("words", "relations", "upos", "xpos", "features", "lemmas")


@dataclass
class Tree:
    """A dependency tree, with one entry for each word in every list but the last two.

    `heads` count from 1, with 0 for the root. Tags and lemmas that are not given are `_`.
    A multiword token is `(first, last, text)`, also counting from 1, such as `(2, 3, "du")`
    over "de" and "le". `spaces` has any white space that is not one blank between two words, as
    `(word, text)` with the word before it, or 0 at the start. A tree with no words stands for a
    blank line.
    """

    words: list[str] = field(default_factory=list)
    heads: list[int] = field(default_factory=list)
    relations: list[str] = field(default_factory=list)
    _: KW_ONLY
    upos: list[str] = field(default_factory=list)
    xpos: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    lemmas: list[str] = field(default_factory=list)
    space_after: list[bool] = field(default_factory=list)
    multiwords: list[tuple[int, int, str]] = field(default_factory=list)
    spaces: tuple[tuple[int, str], ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        self.words, self.relations = list(self.words), list(self.relations)
        self.heads = [operator.index(head) for head in self.heads]
        for name in ("upos", "xpos", "features", "lemmas"):
            setattr(self, name, list(getattr(self, name)) or [UNSPECIFIED] * len(self))
        self.space_after = list(self.space_after) or [True] * len(self)
        self.spaces = tuple(self.spaces)
        check_tree(self)

    def __len__(self) -> int:
        return len(self.words)

    @property
    def text(self) -> str:
        """The sentence as it was written, from its spacing and multiword tokens."""
        if not self.spaces:
            return "".join(token + " " * space for token, _, space in self._tokens()).rstrip(" ")
        spaces, last = dict(self.spaces), 0
        text = [spaces.get(0, "")]
        for token, words, space in self._tokens():
            last += len(words)
            text += token, spaces.get(last, " " * (space and last < len(self)))
        return "".join(text)

    def _repr_svg_(self) -> str:
        """Jupyter draws this."""
        return as_svg(Sketch(self.words, self.heads, self.relations))

    def _tokens(self) -> Iterator[tuple[str, list[str], bool]]:
        """Each token as written, its words, and whether a space follows."""
        multiwords = {first: (last, text) for first, last, text in self.multiwords}
        first = 1
        while first <= len(self):
            last, text = multiwords.get(first, (first, self.words[first - 1]))
            yield text, self.words[first - 1 : last], self.space_after[last - 1]
            first = last + 1


def flat_tree(words: list[str], space_after: list[bool], **others: Any) -> Tree:
    """For words that have no parse: all hang from the first."""
    heads = [min(word, 1) for word in range(len(words))]
    relations = ["dep" if head else "root" for head in heads]
    return Tree(words, heads, relations, space_after=space_after, **others)


def tree_of_text(text: str) -> Tree:
    """A flat tree of what white space parts, which keeps that space. It ends at `MOST_WORDS`."""
    words: list[str] = []
    spaces = []
    for match in _WORD_OR_SPACE.finditer(text):
        if match["word"] and len(words) == MOST_WORDS:
            break
        if match["word"]:
            words.append(match["word"])
        elif match[0] != " " or not words or match.end() == len(text):
            spaces.append((len(words), match[0]))
    return flat_tree(words, [], spaces=spaces if words else ())


def fine_tag(upos: str, xpos: str, features: str) -> str:
    """The language's own tag, or what stands for it where the parser gave none."""
    return upos + features if xpos == UNSPECIFIED else xpos


def check_tree(tree: Tree) -> None:
    """Raises UsageError unless the fields agree and the heads make a tree."""
    size = len(tree)
    if size > MOST_WORDS:
        raise UsageError(f"a tree has {size:,} words; the limit is {MOST_WORDS:,}")
    for name in (*_TEXT_FIELDS, "heads", "space_after"):
        if len(getattr(tree, name)) != size:
            raise UsageError(f"a tree has {size} words but {len(getattr(tree, name))} {name}")
    for name in _TEXT_FIELDS:
        values = getattr(tree, name)
        joined = "".join(values)
        if "" in values or "\t" in joined or "\n" in joined or "\0" in joined:
            raise UsageError(f"a tree's {name} must not be empty or hold a tab, newline or NUL")
    if any(not 1 <= first < last <= size for first, last, _ in tree.multiwords):
        raise UsageError("a multiword token must span two or more of the tree's words")
    if any(not 0 <= word <= size or not WHITE_SPACE.fullmatch(text) for word, text in tree.spaces):
        raise UsageError("a tree's spaces must be white space, each after one of its words")
    if size:
        _check_heads(tree.heads)


def _check_heads(heads: list[int]) -> None:
    if min(heads) < 0 or max(heads) > len(heads):
        raise UsageError(f"heads must be from 0 to {len(heads)}, the number of words")
    if heads.count(0) != 1:
        raise UsageError(f"a tree needs exactly one root (head 0), not {heads.count(0)}")
    for word in words_on_cycles(heads):
        raise UsageError(f"the heads form a cycle through word {word}")


def words_on_cycles(heads: list[int]) -> Iterator[int]:
    """One for each cycle, counting from 1."""
    reached_from = [-1] + [0] * len(heads)
    for start in range(1, len(heads) + 1):
        word = start
        while not reached_from[word]:
            reached_from[word] = start
            word = heads[word - 1]
        if reached_from[word] == start:
            yield word
