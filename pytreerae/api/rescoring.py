"""Tuning and rescoring n-best lists."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from pytreerae.api.rctm import RCTM, Pair, source_rows
from pytreerae.formats.nbest import NBestEntry
from pytreerae.models.translation.model import Model
from pytreerae.tasks.rescore import reranking
from pytreerae.threads import use_threads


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
    with use_threads(threads):
        parts = reranking.scored_parts(_inner(models), source_rows(sources), _in_order(nbest))
        lists = [entries for part in parts for entries in part]
    return reranking.tune(_inner(models)[0], lists, list(references), seed)


def rescore(
    models: RCTM | Sequence[RCTM],
    sources: Iterable[Pair],
    nbest: Iterable[NBestEntry],
    weights: Mapping[str, float],
    *,
    threads: int | None = None,
) -> list[list[NBestEntry]]:
    """The entries of each source, best first, with the models' features and a new score."""
    with use_threads(threads):
        parts = rescored_parts(models, sources, _in_order(nbest), weights)
        return [entries for part in parts for entries in part]


def rescored_parts(
    models: RCTM | Sequence[RCTM],
    sources: Iterable[Pair],
    nbest: Iterable[NBestEntry],
    weights: Mapping[str, float],
) -> Iterator[reranking.Lists]:
    """The same as a stream, from a list that is sorted by id."""
    scored = reranking.scored_parts(_inner(models), source_rows(sources), nbest)
    return reranking.rerank(scored, weights)


def _inner(models: RCTM | Sequence[RCTM]) -> list[Model]:
    return [model._model for model in ([models] if isinstance(models, RCTM) else models)]


def _in_order(nbest: Iterable[NBestEntry]) -> list[NBestEntry]:
    return sorted(nbest, key=lambda entry: entry.id)
