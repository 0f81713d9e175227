"""Tuning and rescoring n-best lists."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from pytreerae.api.rctm import RCTM, Pair, source_rows
from pytreerae.formats.nbest import NBestEntry
from pytreerae.rctm import rescoring
from pytreerae.rctm.model import Model
from pytreerae.threads import use_threads


def tune(
    models: RCTM | Sequence[RCTM],
    sources: Iterable[Pair],
    nbest: Iterable[NBestEntry],
    references: Iterable[str],
    *,
    seed: int = 0,
    threads: int | None = None,
) -> rescoring.Tuning:
    """Finds the weights, for the list's features and the models', that give it the best BLEU."""
    lists = _scored(models, sources, nbest, threads)
    return rescoring.tune(_inner(models)[0], lists, list(references), seed)


def rescore(
    models: RCTM | Sequence[RCTM],
    sources: Iterable[Pair],
    nbest: Iterable[NBestEntry],
    weights: Mapping[str, float],
    *,
    threads: int | None = None,
) -> list[list[NBestEntry]]:
    """The entries of each source, best first, with the models' features and a new score."""
    return rescoring.rerank(_scored(models, sources, nbest, threads), weights)


def _inner(models: RCTM | Sequence[RCTM]) -> list[Model]:
    return [model._model for model in ([models] if isinstance(models, RCTM) else models)]


def _scored(
    models: RCTM | Sequence[RCTM],
    sources: Iterable[Pair],
    nbest: Iterable[NBestEntry],
    threads: int | None,
) -> list[list[NBestEntry]]:
    with use_threads(threads):
        return rescoring.with_model_features(
            _inner(models), list(source_rows(sources)), list(nbest)
        )
