"""Keeping long numbers and addresses out of the models that need their other rare words.

`redaction` finds them. Here they are found among the tokens of plain text, disguised for a parser
to learn from, and taken out of what a model writes.
"""

from __future__ import annotations

import dataclasses
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Mask
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.decoded import Decoded
from pytreerae.text.documents import written_text
from pytreerae.text.redaction import (
    in_private_spans,
    multiwords_without,
    private_spans,
    private_words,
)
from pytreerae.text.tokenise import tokenise
from pytreerae.text.vocabulary import UNKNOWN
from pytreerae.text.words import Text, words_of

# What the setting `redact` means.
REDACT = "keep the training text's long numbers and addresses out of the model"
# In a model file's settings if its user turned `redact` off. Without it, a model says no long
# number or address to anyone who did not give it, whatever its vocabulary holds.
SAYS_PRIVATE = "says_private"

# They name nobody, and tell a classifier or a parser that an address is there.
_FRAME_WORDS = frozenset(
    "http https ftp www com org net edu gov html street st road rd avenue ave".split()
)
_CLOSING_MARKS = frozenset(".,;:!?)]>\"'")
_LETTERS_OR_DIGITS = re.compile(r"[^\W\d_]+|\d+")
_STAND_IN = "\ufffc"  # the tokeniser leaves it as a token


class MarkedTokens(NamedTuple):
    """A line's tokens, with those of its long numbers and addresses marked."""

    tokens: list[str]
    space_after: list[bool]
    is_private: list[bool]

    def runs(self) -> Iterator[tuple[list[str], str]]:
        """Each run of private tokens with its text as written, and each other run with a blank."""
        places = range(len(self.tokens))
        for is_private, run in itertools.groupby(places, self.is_private.__getitem__):
            members = list(run)
            text = "".join(self.tokens[at] + " " * self.space_after[at] for at in members)
            yield [self.tokens[at] for at in members], text.rstrip(" ") if is_private else ""

    def private_texts(self) -> list[str]:
        """The long numbers and addresses, as they were written."""
        return [text for _, text in self.runs() if text]


def marked_tokens(line: str) -> MarkedTokens:
    """Cuts a line into tokens, and finds the private ones by the spacing that it had."""
    tokens: list[str] = []
    space_after: list[bool] = []
    for stretch in filter(None, map(tokenise, line.split())):
        tokens += stretch
        space_after += [False] * (len(stretch) - 1) + [True]
    return mark_private(tokens, space_after)


def mark_private(tokens: list[str], space_after: list[bool]) -> MarkedTokens:
    """Marks the private tokens. A mark that closes an address belongs to the sentence."""
    is_private = private_words(tokens, space_after)
    is_followed = False
    for index in reversed(range(len(tokens))):
        if tokens[index] in _CLOSING_MARKS and not is_followed:
            is_private[index] = False
        is_followed = is_private[index]
    return MarkedTokens(tokens, space_after, is_private)


def public_words(texts: list[Text]) -> list[list[str]]:
    """`words_of`, with `<unk>` for the telling words of each long number and address."""
    sentences = words_of(texts)
    for row, text in enumerate(texts):
        line = written_text(text) if sentences[row] else ""
        if not private_spans(line):
            continue
        marked = marked_tokens(line)
        tokens = [
            _STAND_IN if is_private and _is_telling(token) else token
            for token, is_private in zip(marked.tokens, marked.is_private, strict=True)
        ]
        (words,) = words_of([" ".join(tokens)])
        sentences[row] = [UNKNOWN if word == _STAND_IN else word for word in words]
    return sentences


def disguised(trees: Columns) -> Columns:
    """With 0 for each digit and x for each letter of the long numbers and addresses.

    A parser learns to cut and tag those by their shape, which this keeps.
    """
    is_private = in_private_spans(trees)
    if not is_private.any():
        return trees
    return dataclasses.replace(
        trees,
        forms=_disguised_column(trees.forms, is_private),
        lemmas=_disguised_column(trees.lemmas, is_private),
        multiwords=multiwords_without(trees, is_private),
    ).compacted()


def reveals(text: str, source: str = "") -> bool:
    """Whether a text has a long number or an address that its source does not have."""
    return any(_is_new(text[start:end], source) for start, end in private_spans(text))


def without_new_private(marked: MarkedTokens, source: str) -> list[str]:
    """The tokens, with `<unk>` for those of any long number or address that the source lacks."""
    shown: list[str] = []
    for tokens, private_text in marked.runs():
        is_withheld = private_text and _is_new(private_text, source)
        shown += [UNKNOWN] * len(tokens) if is_withheld else tokens
    return shown


def withheld(sentence: Decoded, source: str = "") -> Decoded:
    """The sentence, with `<unk>` for any long number or address that the source does not have."""
    if not reveals(sentence, source):
        return sentence
    tree = sentence.tree
    words = without_new_private(mark_private(tree.words, tree.space_after), source)
    multiwords = [
        (first, last, text)
        for first, last, text in tree.multiwords
        if words[first - 1 : last] == tree.words[first - 1 : last]
    ]
    tree = dataclasses.replace(tree, words=words, lemmas=[], multiwords=multiwords)
    return Decoded(tree, sentence.distance, sentence.method)


def bare(text: str) -> str:
    """Without case, spaces or marks, since a translation may group a number in another way."""
    return "".join(filter(str.isalnum, text)).casefold()


def _is_new(private_text: str, source: str) -> bool:
    return bare(private_text) not in bare(source)


def _is_telling(token: str) -> bool:
    return any(map(str.isalnum, token)) and token.lower() not in _FRAME_WORDS


def _disguised_column(column: Strings, is_private: Mask) -> Strings:
    """The strings that were there keep their numbers, which multiword tokens refer to."""
    numbers = {name: number for number, name in enumerate(column.names)}
    names = list(column.names)
    ids = column.ids.astype(np.int32)
    for position in np.flatnonzero(is_private).tolist():
        shape = _LETTERS_OR_DIGITS.sub(_shape_of, names[ids[position]])
        if shape not in numbers:
            numbers[shape] = len(names)
            names.append(shape)
        ids[position] = numbers[shape]
    return Strings(ids, names)


def _shape_of(run: re.Match[str]) -> str:
    if run[0].lower() in _FRAME_WORDS:
        return run[0]
    return "".join("0" if sign.isdigit() else "X" if sign.isupper() else "x" for sign in run[0])
