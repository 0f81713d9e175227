"""Tables of like and unlike pairs, from files or from memory, as training takes them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from pytreerae.errors import UsageError
from pytreerae.formats.columns import places_of
from pytreerae.formats.pair_labels import (
    TEXT_COLUMNS,
    LabelledPair,
    labelled_pairs,
    labels_among,
    read_pairs,
)
from pytreerae.formats.source import PathLike
from pytreerae.models.meaning.train import PairTable
from pytreerae.text.corpus import Corpus, columns_of
from pytreerae.text.documents import is_document
from pytreerae.text.rows import blank_if_missing, column_names, columns_at, is_table, rows_of
from pytreerae.text.tree import Tree

Pairs = Iterable[Any] | PathLike
# Gives the trees of some sentences.
ReadTrees = Callable[[list[Any]], Corpus]


def pair_tables(pairs: Pairs, read: ReadTrees, label_column: str | None = None) -> list[PairTable]:
    """The trees and labels of one table of pairs, or of several.

    Args:
        pairs: A table, or a list of them. A table is a file or a DataFrame with the columns
            `text_a` and `text_b`, or rows of two sentences and then perhaps a label.
        read: Gives the trees of sentences.
        label_column: The name of the column of labels, or "" for none. By default it is `label`,
            if there is one.

    Raises:
        InputError: A file is broken, has no like pairs, or its labels cannot be told.
        UsageError: The same, of a table in memory.
        TypeError: A row is no pair.
    """
    tables: list[Any] = [pairs] if _is_one_table(pairs) else list(pairs)  # type: ignore[arg-type]
    if tables and not _is_one_table(tables[0]) and _is_row(tables[0]):
        tables = [tables]
    return [
        table if isinstance(table, PairTable) else pair_table(_pairs_of(table, label_column), read)
        for table in tables
    ]


def pair_table(pairs: Iterable[LabelledPair], read: ReadTrees) -> PairTable:
    """The trees of the pairs, which `read` gives, with their labels."""
    listed = list(pairs)
    trees = read([sentence for pair in listed for sentence in (pair.first, pair.second)])
    is_like = np.array([pair.is_like for pair in listed], bool)
    return PairTable(columns_of(trees[::2]), columns_of(trees[1::2]), is_like)


def _is_one_table(given: object) -> bool:
    return isinstance(given, str | os.PathLike | PairTable) or is_table(given)


def _is_row(given: object) -> bool:
    if isinstance(given, str) or not isinstance(given, Sequence) or not given:
        return False
    first = blank_if_missing(given[0])
    return isinstance(first, str | Tree) or is_document(first)


def _pairs_of(table: Any, label_column: str | None) -> list[LabelledPair]:
    if isinstance(table, str | os.PathLike):
        return read_pairs(table, label_column=label_column)
    names = column_names(table) if is_table(table) else []
    text_places = [place for name in TEXT_COLUMNS for place in places_of(name, names)]
    labels: Sequence[Any] | None
    if len(text_places) == len(TEXT_COLUMNS):
        columns = columns_at(table, range(len(names)))
        rows = list(zip(*(columns[place] for place in text_places), strict=True))
        labels = labels_among(dict(zip(names, columns, strict=True)), label_column, _refusal)
    else:
        rows = list(rows_of(table, 2, 3))
        if not all(_is_row(row) and len(row) in (2, 3) for row in rows):
            raise TypeError("a pair is two sentences, and then perhaps a label")
        if label_column and (len(names) != 3 or not places_of(label_column, names[2:])):
            raise _refusal(
                f"{label_column!r} must be the third column, or beside text_a and text_b"
            )
        labels = None if label_column == "" else [row[2] if row[2:] else 1 for row in rows]
    pairs = [(blank_if_missing(row[0]), blank_if_missing(row[1])) for row in rows]
    return labelled_pairs(pairs, labels, _refusal)


def _refusal(cause: str) -> UsageError:
    return UsageError(f"a table of pairs: {cause}")
