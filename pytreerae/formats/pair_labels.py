"""Tables of like and unlike pairs, and what their labels mean."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pytreerae.errors import InputError, argument, warn
from pytreerae.formats.cells import marks_no_value
from pytreerae.formats.columns import no_column, places_of
from pytreerae.formats.source import PathLike
from pytreerae.formats.table import full_rows, open_table
from pytreerae.text.rows import blank_if_missing

TEXT_COLUMNS = ("text_a", "text_b")

_LIKE = frozenset("1 true yes entailment".split())
_UNLIKE = frozenset("0 false no contradiction".split())
_NEITHER = "neutral"
_LABELS_SHOWN = 5
_MEANINGS = "a label is 1 or entailment for a like pair, and 0 or contradiction for an unlike one"
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_WHOLE_NUMBER = re.compile(r"^(-?\d+)[.,]0+$")
_WORDS_OF_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_LABEL_WORDS = re.compile(
    r"labels?|scores?|class|gold|quality|rating|judge?ment|is|same|match(es)?|y"
    r"|(similar|dup|paraphras|entail|relat|relevan|equival).*"
)
# Columns that say where a pair comes from. They too may have few values.
_ORIGIN_WORDS = frozenset(
    "id qid idx index row unnamed source split fold genre domain topic category dataset corpus "
    "lang language author annotator file url date year".split()
)
_MOST_CLASSES = 3
_HIGHEST_SCORE = 5

# Makes the error for a cause, with the table's name in it.
Refusal = Callable[[str], Exception]


class LabelledPair(NamedTuple):
    """Two sentences, and whether they mean the same."""

    first: Any
    second: Any
    is_like: bool


def read_pairs(
    path: PathLike,
    encoding: str | None = None,
    skip_invalid: bool = False,
    label_column: str | None = None,
) -> list[LabelledPair]:
    """The pairs of a table with the columns `text_a` and `text_b`.

    Args:
        path: The table.
        encoding: The file's, if it is not UTF-8.
        skip_invalid: Whether a line that cannot be decoded is passed over.
        label_column: As for `labels_among`.

    Raises:
        InputError: The table is broken, has no like pairs, or its labels cannot be told.
    """
    pairs: list[list[str]] = []
    columns: dict[str, dict[int, Any]] = {}  # by row, since a JSON record may lack any of them
    for row in full_rows(path, open_table(path, encoding, skip_invalid), TEXT_COLUMNS):
        for name, value in zip(row.names, row.values, strict=False):
            columns.setdefault(name, {})[len(pairs)] = value
        pairs.append(row.cells)
    lists = {name: list(map(cells.get, range(len(pairs)))) for name, cells in columns.items()}
    refusal = functools.partial(InputError, path, None)
    return labelled_pairs(pairs, labels_among(lists, label_column, refusal), refusal)


def labels_among(
    columns: Mapping[str, Sequence[Any]], label_column: str | None, refusal: Refusal
) -> Sequence[Any] | None:
    """The labels of a table of pairs, or None if every pair is a like one.

    Args:
        columns: All the table's columns, by name.
        label_column: The name of the column of labels, or "" for none. By default it is `label`,
            if there is one.
        refusal: Makes the error that is raised if the named column is missing, or if there is no
            `label` and another column seems to hold labels.
    """
    if label_column == "":
        return None
    names = list(columns)
    wanted = label_column or "label"
    places = places_of(wanted, names)
    if len(places) > 1:
        raise refusal(f"two columns are named {wanted!r}")
    if places:
        return columns[names[places[0]]]
    if label_column:
        raise refusal(no_column(label_column, names))
    for name, cells in columns.items():
        if not places_of(name, TEXT_COLUMNS) and _seems_to_hold_labels(name, cells):
            raise refusal(
                f"there is no column 'label', but {name!r} seems to hold labels; "
                f"pass {argument('label_column', name)}, "
                f"or {argument('label_column', '')} if every pair is a like one"
            )
    return None


def labelled_pairs(
    pairs: Sequence[Sequence[Any]], labels: Iterable[Any] | None, refusal: Refusal
) -> list[LabelledPair]:
    """Leaves out, with a warning, the pairs whose label means neither like nor unlike.

    Args:
        pairs: Two sentences each.
        labels: One for each pair. With None, all are like pairs.
        refusal: Makes the error that is raised if there are no like pairs, or if the labels are
            scores or numbered classes, in which 0 and 1 mean something else.
    """
    texts = ["1"] * len(pairs) if labels is None else list(map(_label_text, labels))
    unknown = Counter(text for text in texts if text not in _LIKE and text not in _UNLIKE)
    numbers = [text for text in unknown if _NUMBER.fullmatch(text) and text != "-1"]
    if numbers:
        raise refusal(f"the labels hold numbers such as {_shown(numbers)}; {_MEANINGS}")
    if _LIKE.isdisjoint(texts):
        raise refusal(f"there are no like pairs; {_MEANINGS}")
    kept = [
        LabelledPair(first, second, is_like=text in _LIKE)
        for (first, second), text in zip(pairs, texts, strict=True)
        if text not in unknown
    ]
    del unknown[_NEITHER]
    if unknown:
        cause = f"{unknown.total():,} row(s) are left out, with labels such as {_shown(unknown)}"
        warn(str(refusal(f"{cause}; {_MEANINGS}")))
    return kept


def _label_text(cell: object) -> str:
    text = str(blank_if_missing(cell)).strip()
    return "" if marks_no_value(text) else _WHOLE_NUMBER.sub(r"\1", text.lower())


def _shown(labels: Iterable[str]) -> str:
    return ", ".join(map(repr, list(labels)[:_LABELS_SHOWN]))


def _seems_to_hold_labels(name: str, cells: Sequence[Any]) -> bool:
    """A wrong yes costs the user an option, and a wrong no trains unlike pairs as like ones."""
    counts = Counter(map(_label_text, cells))
    del counts[""]
    words = [word.lower() for word in _WORDS_OF_NAME.findall(name)]
    if not counts or counts.keys() <= _LIKE:
        return False
    if any(map(_LABEL_WORDS.fullmatch, words)):
        return True
    if not name.strip() or not _ORIGIN_WORDS.isdisjoint(words):
        return False
    if counts.keys() <= _LIKE | _UNLIKE | {_NEITHER}:
        return True
    if all(map(_NUMBER.fullmatch, counts)):
        return all(abs(float(text.replace(",", "."))) <= _HIGHEST_SCORE for text in counts)
    return 2 <= len(counts) <= _MOST_CLASSES and len(counts) < counts.total()
