"""Reranking n-best lists by a weighted sum of their own features and the models'."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pytreerae.arrays import Array
from pytreerae.errors import UsageError, warn
from pytreerae.formats.nbest import NBestEntry
from pytreerae.models.translation.model import Model, Row
from pytreerae.tasks.rescore.mert import tune_weights

TOTAL = "Total"  # the list's own score
RANK = "Rank"  # stands in for it in a list that has none

_MODEL_FEATURE = re.compile(r"RCTM\d+")
_PART_ENTRIES = 4096

Lists = list[list[NBestEntry]]  # the entries of each source


@dataclass(frozen=True)
class Tuning:
    """The weights by feature, with BLEU on the tuning list: of its first hypotheses, and tuned."""

    weights: dict[str, float]
    bleu_before: float
    bleu_after: float


class StrayIds(UsageError):
    """The list has an id with no source line."""


def scored_parts(
    models: Sequence[Model], sources: Iterable[Row], entries: Iterable[NBestEntry]
) -> Iterator[Lists]:
    """The entries of each source with the models' features, a few sources at a time.

    `entries` must be sorted by id.
    """
    if not models:
        raise UsageError("rescoring needs at least one model")
    part: list[tuple[Row, list[NBestEntry]]] = []
    size = 0
    for source, its_entries in _by_source(sources, entries):
        if size >= _PART_ENTRIES:
            yield _with_model_features(models, part)
            part = []
            size = 0
        part.append((source, its_entries))
        size += 1 + len(its_entries)
    yield _with_model_features(models, part)


def _by_source(
    sources: Iterable[Row], entries: Iterable[NBestEntry]
) -> Iterator[tuple[Row, list[NBestEntry]]]:
    groups = (list(group) for _, group in itertools.groupby(entries, lambda entry: entry.id))
    first = waiting = next(groups, [])
    count = 0
    for count, source in enumerate(sources, 1):
        if waiting and waiting[0].id == count - 1:
            yield source, waiting
            waiting = next(groups, [])
        else:
            yield source, []
    if waiting:
        last = max((group[0].id for group in groups), default=waiting[0].id)
        raise StrayIds(
            f"the list has ids from {first[0].id:,} to {last:,}, but there are {count:,} source "
            "lines, numbered from 0"
        )


def _with_model_features(
    models: Sequence[Model], part: list[tuple[Row, list[NBestEntry]]]
) -> Lists:
    """Adds the length, and each model's score and unknown words."""
    sources = {(entry.id, entry.text): source for source, entries in part for entry in entries}
    added: dict[tuple[int, str], dict[str, list[float]]] = {key: {} for key in sources}
    for number, model in enumerate(models):
        read = model.config.reads_source
        scores = model.scores(
            Row(row.source if read else "", text, row.label) for (_, text), row in sources.items()
        )
        score_name, unknown_name = f"RCTM{number}", f"Unknown{number}"
        for features, score in zip(added.values(), scores, strict=True):
            features.setdefault("Length", [len(score.words)])
            features[score_name], features[unknown_name] = [score.log_probability], [score.unknown]

    def extended(entry: NBestEntry) -> NBestEntry:
        features = entry.features | added[entry.id, entry.text]
        return NBestEntry(entry.id, entry.text, features, entry.score, entry.extras)

    return [list(map(extended, entries)) for _, entries in part]


def rerank(parts: Iterable[Lists], weights: Mapping[str, float]) -> Iterator[Lists]:
    """Best first, with the weighted sum as each entry's score."""
    tuned_for = set(filter(_MODEL_FEATURE.fullmatch, weights))
    absent, has_entries = [name for name in weights if weights[name]], False
    for lists in parts:
        columns = [_columns(entries) for entries in lists]
        names = {name for rows in columns for row in rows for name in row}
        if names and tuned_for != (given := set(filter(_MODEL_FEATURE.fullmatch, names))):
            raise UsageError(f"the weights are for {len(tuned_for)} model(s), not {len(given)}")
        absent, has_entries = [n for n in absent if n not in names], has_entries or bool(names)
        yield [_ranked(*pair, weights) for pair in zip(lists, columns, strict=True)]
    if has_entries and absent:
        warn(f"the list lacks {len(absent)} of the weighted features, such as {absent[0]}")


def _ranked(
    entries: list[NBestEntry], rows: list[dict[str, float]], weights: Mapping[str, float]
) -> list[NBestEntry]:
    totals = [sum(weights.get(name, 0) * value for name, value in row.items()) for row in rows]
    order = sorted(range(len(totals)), key=totals.__getitem__, reverse=True)
    return [replace(entries[index], score=totals[index]) for index in order]


def tune(model: Model, lists: Lists, references: Sequence[str], seed: int) -> Tuning:
    """BLEU is on the model's tokens, lower-cased."""
    import sacrebleu  # slow to import

    if len(references) != len(lists):
        raise UsageError(
            f"there are {len(lists):,} source lines but {len(references):,} references"
        )
    if not any(lists):
        raise UsageError("the list has no hypotheses")
    metric = sacrebleu.BLEU(tokenize="none", effective_order=True, force=True)

    def tokens(text: str) -> str:
        return " ".join(model.target.preparation.words(text)).lower()

    def corpus_bleu(ranked: Lists) -> float:
        best = [tokens(entries[0].text) if entries else "" for entries in ranked]
        return float(metric.corpus_score(best, [list(map(tokens, references))]).score)

    columns = [_columns(entries) or [{}] for entries in lists]
    names = {
        name: n for n, name in enumerate(dict.fromkeys(k for c in columns for r in c for k in r))
    }
    shape = (len(lists), max(map(len, columns)))
    features, statistics = np.zeros((*shape, len(names))), np.zeros((*shape, 10))
    for line, (entries, rows) in enumerate(zip(lists, columns, strict=True)):
        texts, reference = [entry.text for entry in entries] or [""], [tokens(references[line])]
        scores = {text: metric.sentence_score(tokens(text), reference) for text in set(texts)}
        for rank, (score, row) in enumerate(zip(map(scores.__getitem__, texts), rows, strict=True)):
            statistics[line, rank] = [score.sys_len, score.ref_len, *score.counts, *score.totals]
            features[line, rank, [names[name] for name in row]] = list(row.values())
        features[line, len(rows) :] = features[line, 0]
        statistics[line, len(rows) :] = statistics[line, 0]
    start: Array = np.array([name in (TOTAL, RANK) for name in names], float)
    weights = dict(
        zip(names, tune_weights(features, statistics, start, seed).tolist(), strict=True)
    )
    return Tuning(weights, corpus_bleu(lists), corpus_bleu(next(rerank([lists], weights))))


def _columns(entries: list[NBestEntry]) -> list[dict[str, float]]:
    """Each entry's features by name; the later values of a feature are `name[1]`, `name[2]`."""
    rows = []
    for rank, entry in enumerate(entries):
        row = {RANK: float(-rank)} if entry.score is None else {TOTAL: entry.score}
        for name, values in entry.features.items():
            for index, value in enumerate(values):
                row[f"{name}[{index}]" if index else name] = value
        rows.append(row)
    return rows
