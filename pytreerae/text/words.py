"""From texts to words, for the models that need no parser."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from pytreerae.errors import UsageError
from pytreerae.text.documents import is_document, text_of
from pytreerae.text.rows import blank_if_missing, rows_of
from pytreerae.text.sequences import Sequences
from pytreerae.text.tokenise import tokenise
from pytreerae.text.tree import MOST_WORDS, Tree
from pytreerae.text.vocabulary import Vocabulary

_Row = TypeVar("_Row")
Text = str | Tree


def listed(rows: Iterable[_Row], width: int = 1, column: str | None = "text") -> list[_Row]:
    """What `rows_of` gives for rows of that `width`, as a list. A missing text is blank."""
    if isinstance(rows, (str, Tree)):
        raise TypeError("expected a sequence; put a single text in a list")
    found: list[Any] = list(rows_of(rows, width, column=column))
    return [_without_gaps(row) for row in found]


def _without_gaps(row: Any) -> Any:
    if isinstance(row, tuple | list):
        return tuple(map(blank_if_missing, row))
    return blank_if_missing(row)


def words_of(texts: Iterable[Text]) -> list[list[str]]:
    """In lower case. A tree is read as its text, so that it gives what that would."""
    sentences = []
    for text in map(blank_if_missing, texts):
        text = text_of(text) if not isinstance(text, str) and is_document(text) else text
        if not isinstance(text, (str, Tree)):
            raise TypeError(f"expected texts, not {type(text).__name__}")
        words = tokenise((text if isinstance(text, str) else text.text).lower())
        if len(words) > MOST_WORDS:
            raise UsageError(
                f"the text that begins {' '.join(words[:8])!r} has more than {MOST_WORDS:,} tokens"
            )
        sentences.append(_with_clitics(words))
    return sentences


def _with_clitics(words: list[str]) -> list[str]:
    """Word vectors have "do" and "n't", where the tokeniser gives "don" and "'t"."""
    for at in range(1, len(words)):
        if words[at] == "'t" and len(words[at - 1]) > 1 and words[at - 1].endswith("n"):
            words[at - 1 : at + 1] = words[at - 1][:-1], "n't"
    return words


def ids_of(sentences: Iterable[list[str]], vocabulary: Vocabulary) -> Sequences:
    lengths = [0]

    def words() -> Iterator[str]:
        for sentence in sentences:
            lengths.append(len(sentence))
            yield from sentence

    return Sequences(vocabulary.ids(words()), np.cumsum(lengths, dtype=np.int64))
