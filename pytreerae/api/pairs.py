"""Tables of like and unlike pairs, from files or from memory."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from pytreerae.api.parser import is_sentence
from pytreerae.errors import InputError, UsageError, warn
from pytreerae.formats.source import PathLike
from pytreerae.formats.table import scan_table
from pytreerae.models.meaning.train import PairTable
from pytreerae.text.corpus import Corpus, columns_of
from pytreerae.text.rows import rows_of

Pairs = Iterable[Any] | PathLike
_COLUMNS = ["text_a", "text_b"]
_LIKE, _UNLIKE = ("1", "1.0", "true", "entailment"), ("0", "0.0", "false", "contradiction")
_Row = tuple[Any, Any, bool]


def pair_tables(pairs: Pairs, read: Callable[[list[Any]], Corpus]) -> list[PairTable]:
    """From one table or several. `read` gives the trees of sentences."""
    tables: list[Any] = [pairs] if _is_table(pairs) else list(pairs)  # type: ignore[arg-type]
    if tables and not _is_table(tables[0]) and _is_row(tables[0]):
        tables = [tables]
    return [t if isinstance(t, PairTable) else pair_table(_rows_of(t), read) for t in tables]


def pair_table(rows: Iterable[_Row], read: Callable[[list[Any]], Corpus]) -> PairTable:
    listed = list(rows)
    trees = read([sentence for row in listed for sentence in row[:2]])
    is_like = np.array([row[2] for row in listed], bool)
    return PairTable(columns_of(trees[::2]), columns_of(trees[1::2]), is_like)


def read_pairs(
    path: PathLike, encoding: str | None = None, skip_invalid: bool = False
) -> list[_Row]:
    table = scan_table(path, _COLUMNS, ["label"], encoding, skip_invalid, optional="label")
    return _labelled((row.cells for row in table), functools.partial(InputError, path, None))


def _is_table(given: object) -> bool:
    return isinstance(given, str | os.PathLike | PairTable) or len(getattr(given, "shape", ())) == 2


def _is_row(given: Any) -> bool:
    return isinstance(given, Sequence) and len(given) > 0 and is_sentence(given[0])


def _rows_of(table: Any) -> list[_Row]:
    if isinstance(table, str | os.PathLike):
        return read_pairs(table)
    if set(_COLUMNS) <= set(names := list(getattr(table, "columns", ()))):
        table = table[_COLUMNS + ["label"] * ("label" in names)]
    return _labelled(
        map(_checked, rows_of(table, 2, 3)), lambda cause: UsageError(f"a table of pairs: {cause}")
    )


def _checked(row: Any) -> Sequence[Any]:
    if isinstance(row, str) or not _is_row(row) or len(row) not in (2, 3):
        raise TypeError("a pair is two sentences, and then perhaps a label")
    return list(row)


def _labelled(rows: Iterator[Sequence[Any]], error: Callable[[str], Exception]) -> list[_Row]:
    """A row with no label is a like pair, and one with an unknown label is left out."""
    kept, strange = [], dict[str, int]()
    for a, b, *label in rows:
        name = str(label[0]).strip().lower() if label else _LIKE[0]
        if name in _LIKE or name in _UNLIKE:
            kept.append((a, b, name in _LIKE))
        else:
            strange[name] = strange.get(name, 0) + 1
    remedy = "a label is 1 or entailment for a like pair, and 0 or contradiction for an unlike one"
    if not any(row[2] for row in kept):
        raise error(f"there are no like pairs; {remedy}")
    strange.pop("neutral", None)
    if strange:
        shown = ", ".join(map(repr, itertools.islice(strange, 5)))
        cause = f"{sum(strange.values()):,} row(s) are left out, with labels such as {shown}"
        warn(str(error(f"{cause}; {remedy}")))
    return kept
