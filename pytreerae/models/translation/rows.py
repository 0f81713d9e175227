"""From what callers pass as pairs and sources to the rows that a model reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from pytreerae.errors import UsageError
from pytreerae.models.translation.model import Row
from pytreerae.text.rows import blank_if_missing, rows_of

# (source, target), or (source, target, label); for a language model, the sentence alone will do.
Pair = str | Sequence[str]


def pair_rows(pairs: Iterable[Pair], reads_source: bool) -> Iterator[Row]:
    """A row for each pair. A missing text is blank, and so is a source that is not read.

    Raises:
        TypeError: Something is no pair.
        UsageError: The model reads sources, and a target has none.
    """
    _refuse_single(pairs)
    for pair in map(blank_if_missing, rows_of(pairs, 1, 2, 3)):
        if isinstance(pair, str) and reads_source:
            raise UsageError("this kind of model needs a source beside each target")
        fields = ("", pair) if isinstance(pair, str) else tuple(map(blank_if_missing, pair))
        if len(fields) not in (2, 3) or not all(isinstance(text, str) for text in fields):
            raise TypeError(f"expected (source, target) or (source, target, label), not {pair!r}")
        yield Row(
            source=fields[0] if reads_source else "",
            target=fields[1],
            label=fields[2] if len(fields) == 3 else "",
        )


def source_rows(sources: Iterable[Pair]) -> Iterator[Row]:
    """Rows with no target, from sources or `(source, label)` pairs."""
    _refuse_single(sources)
    return pair_rows(map(_with_blank_target, rows_of(sources, 1, 2)), reads_source=True)


def _with_blank_target(source: Pair) -> Pair:
    source = blank_if_missing(source)
    if not isinstance(source, Iterable):
        raise TypeError(f"expected a source or (source, label), not {source!r}")
    return (source, "") if isinstance(source, str) else (source[0], "", *source[1:])


def _refuse_single(pairs: Iterable[Pair]) -> None:
    if isinstance(pairs, str):
        raise TypeError("expected a sequence; put a single sentence in a list")
