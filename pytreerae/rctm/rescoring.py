"""Reranking n-best lists by a weighted sum of their own features and the models'."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pytreerae.arrays import Array
from pytreerae.errors import UsageError, warn
from pytreerae.formats.nbest import NBestEntry
from pytreerae.rctm.mert import tune_weights
from pytreerae.rctm.model import Model, Row

TOTAL = "Total"  # the list's own score
RANK = "Rank"  # stands in for it in a list that has none

_MODEL_FEATURE = re.compile(r"RCTM\d+")


@dataclass(frozen=True)
class Tuning:
    """The weights by feature, with BLEU on the tuning list: of its first hypotheses, and tuned."""

    weights: dict[str, float]
    bleu_before: float
    bleu_after: float


def with_model_features(
    models: Sequence[Model], sources: Sequence[Row], entries: Sequence[NBestEntry]
) -> list[list[NBestEntry]]:
    """The entries of each source, with the length and each model's score and unknown words."""
    if not models:
        raise UsageError("rescoring needs at least one model")
    entries = sorted(entries, key=lambda entry: entry.id)
    if entries and not 0 <= entries[0].id <= entries[-1].id < len(sources):
        raise UsageError(
            f"the list has ids from {entries[0].id:,} to {entries[-1].id:,}, but there are "
            f"{len(sources):,} source lines, numbered from 0"
        )
    rows = list(dict.fromkeys((entry.id, entry.text) for entry in entries))
    added: dict[tuple[int, str], dict[str, list[float]]] = {row: {} for row in rows}
    for number, model in enumerate(models):
        read = model.config.reads_source
        scores = model.scores(
            Row(sources[line].source if read else "", text, sources[line].label)
            for line, text in rows
        )
        score_name, unknown_name = f"RCTM{number}", f"Unknown{number}"
        for features, score in zip(added.values(), scores, strict=True):
            features.setdefault("Length", [len(score.words)])
            features[score_name], features[unknown_name] = [score.log_probability], [score.unknown]
    lists: list[list[NBestEntry]] = [[] for _ in sources]
    for entry in entries:
        features = entry.features | added[entry.id, entry.text]
        lists[entry.id].append(
            NBestEntry(entry.id, entry.text, features, entry.score, entry.extras)
        )
    return lists


def rerank(lists: list[list[NBestEntry]], weights: Mapping[str, float]) -> list[list[NBestEntry]]:
    """Best first, with the weighted sum as each entry's score."""
    columns = [_columns(entries) for entries in lists]
    names = {name for rows in columns for row in rows for name in row}
    tuned_for, given = (set(filter(_MODEL_FEATURE.fullmatch, some)) for some in (weights, names))
    if names and tuned_for != given:
        raise UsageError(f"the weights are for {len(tuned_for)} model(s), not {len(given)}")
    if names and (absent := [name for name in weights if weights[name] and name not in names]):
        warn(f"the list lacks {len(absent)} of the weighted features, such as {absent[0]}")
    results = []
    for entries, rows in zip(lists, columns, strict=True):
        totals = [sum(weights.get(name, 0) * value for name, value in row.items()) for row in rows]
        order = sorted(range(len(totals)), key=totals.__getitem__, reverse=True)
        results.append([replace(entries[index], score=totals[index]) for index in order])
    return results


def tune(
    model: Model, lists: list[list[NBestEntry]], references: Sequence[str], seed: int
) -> Tuning:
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

    def corpus_bleu(ranked: list[list[NBestEntry]]) -> float:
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
        features[line, len(rows) :], statistics[line, len(rows) :] = (
            features[line, 0],
            statistics[line, 0],
        )
    start: Array = np.array([name in (TOTAL, RANK) for name in names], float)
    weights = dict(
        zip(names, tune_weights(features, statistics, start, seed).tolist(), strict=True)
    )
    return Tuning(weights, corpus_bleu(lists), corpus_bleu(rerank(lists, weights)))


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
