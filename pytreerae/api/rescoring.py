"""Tuning and rescoring n-best lists."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from pytreerae.api.rctm import RCTM, Pair, source_rows, translator_of
from pytreerae.api.saved import running
from pytreerae.formats.nbest import NBestEntry
from pytreerae.tasks.rescore import reranking
from pytreerae.text.words import listed

_Item = TypeVar("_Item")


def tune(
    models: RCTM | Sequence[RCTM],
    sources: Iterable[Pair],
    nbest: Iterable[NBestEntry],
    references: Iterable[str],
    *,
    seed: int = 0,
    threads: int | None = None,
) -> reranking.Tuning:
    """Finds the weights, for the list's features and the models', that give it the best BLEU."""
    ensemble, texts = (
        _ensemble(models),
        _all_of(str, listed(references), "one reference for each source"),
    )
    with running(*ensemble, threads=threads):
        inner = [translator_of(model) for model in ensemble]
        parts = reranking.scored_parts(inner, source_rows(sources), _in_order(nbest))
        lists = [entries for part in parts for entries in part]
        return reranking.tune(inner[0], lists, texts, seed)


def rescore(
    models: RCTM | Sequence[RCTM],
    sources: Iterable[Pair],
    nbest: Iterable[NBestEntry],
    weights: Mapping[str, float],
    *,
    threads: int | None = None,
) -> list[list[NBestEntry]]:
    """The entries of each source, best first, with the models' features and a new score."""
    if not hasattr(weights, "keys"):
        raise TypeError(f"expected weights by feature, as in Tuning.weights, not {weights!r}")
    parts = rescored_parts(models, sources, _in_order(nbest), weights, threads)
    return [entries for part in parts for entries in part]


def rescored_parts(
    models: RCTM | Sequence[RCTM],
    sources: Iterable[Pair],
    nbest: Iterable[NBestEntry],
    weights: Mapping[str, float],
    threads: int | None = None,
) -> Iterator[reranking.Lists]:
    """The same as a stream, from a list that is sorted by id."""
    ensemble = _ensemble(models)
    inner = [translator_of(model) for model in ensemble]
    parts = reranking.rerank(reranking.scored_parts(inner, source_rows(sources), nbest), weights)
    while True:
        with running(*ensemble, threads=threads):
            part = next(parts, None)
        if part is None:
            return
        yield part


def _ensemble(models: RCTM | Sequence[RCTM]) -> list[RCTM]:
    return _all_of(RCTM, models if isinstance(models, Iterable) else [models], "models from load")


def _in_order(nbest: Iterable[NBestEntry]) -> list[NBestEntry]:
    entries = _all_of(NBestEntry, nbest, "one list of entries, as from read_nbest")
    return sorted(entries, key=lambda entry: entry.id)


def _all_of(kind: type[_Item], given: Iterable[object], wanted: str) -> list[_Item]:
    items = []
    for item in given:
        if not isinstance(item, kind):
            raise TypeError(f"expected {wanted}; found {type(item).__name__} for {kind.__name__}")
        items.append(item)
    return items
