"""Tuning and rescoring n-best lists."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from pytreerae.api.rctm import RCTM, translator_of
from pytreerae.api.saved import running
from pytreerae.formats.nbest import NBestEntry
from pytreerae.models.translation.rows import Pair, source_rows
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
    """Finds the weights, for the list's features and the models', that give it the best BLEU.

    Args:
        models: One or several, in the order that `rescore` will be given them.
        sources: Strings, or `(source, label)` pairs.
        nbest: The hypotheses, as from `read_nbest`. An id is the number of a source, from 0.
        references: A translation of each source.
        seed: Decides where the search for weights starts again.
        threads: How many to use; by default, every core.

    Returns:
        The weights, with the list's BLEU before and after.

    Raises:
        UsageError: The list is empty, or does not fit the sources, or nor do the references.
    """
    ensemble = _ensemble(models)
    texts = _all_of(str, listed(references), "one reference for each source")
    with running(*ensemble, threads=threads):
        translators = [translator_of(model) for model in ensemble]
        parts = reranking.scored_parts(translators, source_rows(sources), _in_order(nbest))
        return reranking.tune(
            translators[0], list(itertools.chain.from_iterable(parts)), texts, seed
        )


def rescore(
    models: RCTM | Sequence[RCTM],
    sources: Iterable[Pair],
    nbest: Iterable[NBestEntry],
    weights: Mapping[str, float],
    *,
    threads: int | None = None,
) -> list[list[NBestEntry]]:
    """Ranks each source's hypotheses by a weighted sum of their features and the models'.

    Args:
        models: Those that the weights were tuned with, in the same order.
        sources: Strings, or `(source, label)` pairs.
        nbest: The hypotheses, as from `read_nbest`. An id is the number of a source, from 0.
        weights: By feature, as in `Tuning.weights`.
        threads: How many to use; by default, every core.

    Returns:
        The entries of each source, best first, with the models' features and the sum as the score.

    Raises:
        UsageError: An id has no source, or the weights are for another number of models.
    """
    if not hasattr(weights, "keys"):
        raise TypeError(f"expected weights by feature, as in Tuning.weights, not {weights!r}")
    ensemble = _ensemble(models)
    with running(*ensemble, threads=threads):
        translators = [translator_of(model) for model in ensemble]
        parts = reranking.scored_parts(translators, source_rows(sources), _in_order(nbest))
        return list(itertools.chain.from_iterable(reranking.rerank(parts, weights)))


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
