"""From what callers pass as sentences to what models read. The caller sets the threads."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pytreerae.arrays import in_lists
from pytreerae.tasks.parse.parser import TextParser
from pytreerae.text.corpus import PART_SIZE, Columns, Corpus, columns_of, corpus_of, in_parts
from pytreerae.text.documents import Sentence, is_document, is_sentence, tree_of, written_text
from pytreerae.text.rows import sentences_of
from pytreerae.text.sentences import Sentences, blank_if_too_long
from pytreerae.text.tree import Tree

_PART_SENTENCES = PART_SIZE // 32


def read_trees(sentences: Iterable[Sentence], parser: TextParser | None) -> Corpus:
    """A single-spaced tree for each. With a parser, a document is read as its text."""
    if isinstance(sentences, Corpus):
        return corpus_of(columns_of(sentences).single_spaced())
    parse = parser.parse_on_current_threads if parser else None
    return corpus_of(_trees_of(_several(sentences), parse).single_spaced())


def read_sentences(
    sentences: Iterable[Sentence], parser: TextParser | None, reads_trees: bool = True
) -> Sentences:
    """The sentences for an encoder, with all their white space, and of any length."""
    parse = parser.parse_on_current_threads if parser else None
    if isinstance(sentences, Corpus):
        return Sentences(trees=columns_of(sentences), parse=parse)
    if reads_trees and parse is None:
        return Sentences(trees=_trees_of(_several(sentences), None))

    given = list(_several(sentences))
    texts = [written_text(sentence) for sentence in given]
    if not reads_trees:
        return Sentences(texts=texts)
    parsable = [
        sentence if isinstance(sentence, Tree) else blank_if_too_long(text)
        for sentence, text in zip(given, texts, strict=True)
    ]
    return Sentences(texts=texts, trees=_trees_of(parsable, parse), parse=parse)


def in_batches(sentences: Iterable[Sentence]) -> Iterator[Iterable[Sentence]]:
    """The sentences in parts of bounded size, read only as they are needed."""
    if isinstance(sentences, Corpus):
        return in_parts(sentences)
    return in_lists(_several(sentences), _PART_SENTENCES)


def _several(sentences: Iterable[Sentence]) -> Iterable[Sentence]:
    if is_sentence(sentences):
        raise TypeError("expected a sequence; put a single tree or sentence in a list")
    return sentences_of(sentences)


def _trees_of(sentences: Iterable[Any], parse: Callable[[list[str]], Columns] | None) -> Columns:
    if parse is None:
        return columns_of(tree_of(given) if is_document(given) else given for given in sentences)
    parts = []
    for are_trees, run in itertools.groupby(sentences, lambda given: isinstance(given, Tree)):
        alike = list(run)
        parts.append(columns_of(alike) if are_trees else parse(list(map(written_text, alike))))
    return Columns.concatenate(parts)
