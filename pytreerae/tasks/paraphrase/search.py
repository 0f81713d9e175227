"""The generation search: propose edits, fill them, combine the promising ones, and rank."""

from __future__ import annotations

import itertools
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Floats, in_lists
from pytreerae.tasks.paraphrase.difference import difference, edit_distance
from pytreerae.tasks.paraphrase.edits.drafts import OPEN, Draft, combine, draft_of
from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.fill import fill_open_nodes, log_odds
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.learned.wordings import CONTENT
from pytreerae.tasks.paraphrase.propose import propose
from pytreerae.tasks.paraphrase.rank import Groups
from pytreerae.tasks.paraphrase.request import Paraphrase, Request
from pytreerae.text.corpus import columns_of
from pytreerae.text.decoded import Decoded
from pytreerae.text.tree import Tree

LONGEST_SOURCE = 200
_PART_SENTENCES = 256
_MOST_EDITS = 4  # in one paraphrase
_EDITS_KEPT, _BEAM, _FINALISTS = 16, 6, 10
# In nats. Past these, an edit or a whole candidate is not good enough to offer.
_MOST_EDIT_COST, _MOST_COST = 4.5, 7.5
_LEAST_DISTANCE = 2
_WORD = re.compile(r"\w+")
_MERITS = ("difference", "rewording", "likeness", "rankers")


class _Option(NamedTuple):
    """An edit, or several, with what it does to the source when made alone."""

    edits: tuple[Edit, ...]
    cost: float
    odds: float
    distance: int
    growth: int  # in words
    tokens: int  # the same, with punctuation
    rewordings: int

    def plus(self, other: _Option) -> _Option:
        return _Option(*map(operator.add, self, other))


@dataclass
class _Job:
    source: Sentence
    plain: Draft
    words: list[str]  # bare
    drafts: list[Draft] = field(default_factory=list)
    options: list[_Option] = field(default_factory=list)

    def measure(self, draft: Draft) -> tuple[int, int]:
        """The draft's distance from the source, and its growth, in words."""
        words = _bare(draft.words)
        return edit_distance(self.words, words), len(words) - len(self.words)


def search(trees: Sequence[Tree], known: Knowledge, request: Request) -> list[list[Paraphrase]]:
    """For each tree, all the candidates that are good enough, best first."""
    results: list[list[Paraphrase]] = [[] for _ in trees]
    usable = [index for index, tree in enumerate(trees) if 0 < len(tree) <= LONGEST_SOURCE]
    if jobs := [_start(trees[index], known, request) for index in usable]:
        _weigh_edits(jobs, known, request)
        for job in jobs:
            job.options = _best_combinations(job, request)
        for index, ranked in zip(usable, _rank(jobs, known, request), strict=True):
            results[index] = ranked
    return results


def best_paraphrases(
    trees: Sequence[Tree], known: Knowledge, request: Request
) -> list[list[Decoded]]:
    parts = (search(part, known, request) for part in in_lists(trees, _PART_SENTENCES))
    return [_most_distinct(ranked, request.count) for part in parts for ranked in part]


def _most_distinct(ranked: list[Paraphrase], count: int) -> list[Decoded]:
    """The best, passing over any that is within a word of a better one."""
    chosen: list[Decoded] = []
    for candidate in ranked:
        words = _bare(candidate.tree.words)
        distances = (edit_distance(_bare(taken.tree.words), words) for taken in chosen)
        if len(chosen) < count and all(distance >= _LEAST_DISTANCE for distance in distances):
            chosen.append(candidate)
    return chosen


def _bare(words: list[str]) -> list[str]:
    return _WORD.findall(" ".join(words).lower())


def _start(tree: Tree, known: Knowledge, request: Request) -> _Job:
    source = Sentence(tree, known.language, known.habits, request.kept)
    plain = Draft(source, (), list(range(source.size)), source.words)
    drafts = (draft_of(source, [edit]) for edit in propose(source, known, request))
    return _Job(source, plain, _bare(source.words), [d for d in drafts if d and d.keys])


def _is_open(draft: Draft) -> bool:
    return OPEN in draft.words and not all(draft.source.node(key).form for key in draft.keys)


def _weigh_edits(jobs: list[_Job], known: Knowledge, request: Request) -> None:
    sources = columns_of(job.source.tree for job in jobs)
    vectors = known.rewriter.encode(sources) if known.rewriter else None
    opened = [(row, d) for row, job in enumerate(jobs) for d in job.drafts if _is_open(d)]
    rows = [row for row, _ in opened]
    fill_open_nodes(
        [draft for _, draft in opened], None if vectors is None else vectors[rows], known
    )
    for job in (jobs[row] for row in dict.fromkeys(rows)):
        filled = (draft_of(job.source, d.edits) if OPEN in d.words else d for d in job.drafts)
        job.drafts = [d for d in filled if d and not _is_open(d) and job.source.allows(d.edits[0])]

    groups, weights = Groups([[job.plain, *job.drafts] for job in jobs], known), request.weights
    odds = np.zeros(len(groups.drafts))
    if known.rewriter and vectors is not None:
        _find_odds(
            groups, known.rewriter.queries(vectors, sources), sources.offsets.tolist(), known, odds
        )
    gains = weights["fluency"] * groups.fluency() + weights["meaning"] * groups.meaning()
    gains += weights["decomposition"] * odds
    for job, first in zip(jobs, groups.bounds.tolist(), strict=False):
        best: dict[tuple[str, ...], _Option] = {}
        for row, draft in enumerate(job.drafts, first + 1):
            edit, text = draft.edits[0], tuple(draft.words)
            cost, tokens = weights["trust"] * edit.penalty - gains[row], len(text) - job.source.size
            rewords = edit.rewords and job.source.has(range(edit.start, edit.end), *CONTENT)
            option = _Option(draft.edits, cost, odds[row], *job.measure(draft), tokens, rewords)
            if option.distance and cost <= min(_MOST_EDIT_COST, best.get(text, option).cost):
                best[text] = option
        job.options = sorted(best.values(), key=lambda option: option.cost)


def _find_odds(
    groups: Groups, queries: Floats, starts: list[int], known: Knowledge, out: Array
) -> None:
    """Sets, for each draft that rewords a node, the decomposition's log-odds of the new word."""
    owners = np.searchsorted(groups.bounds, np.arange(len(groups.drafts)), "right") - 1
    changes = [
        (row, starts[owners[row]] + draft.source.origins[node], draft.source.words[node], word)
        for row, draft in enumerate(groups.drafts)
        if draft.edits and draft.edits[0].rewords
        for node, word in draft.edits[0].forms.items()
    ]
    if changes:
        rows, nodes, old, new = zip(*changes, strict=True)
        out[list(rows)] = log_odds(queries[list(nodes)], old, new, known)


def _best_combinations(job: _Job, request: Request) -> list[_Option]:
    """A beam search over sets of edits, which takes their effects to add up."""
    weights, size, spare = request.weights, len(job.words), request.most_words - job.source.size

    def value(option: _Option) -> float:
        merit = weights["difference"] * difference(size, option.distance, option.growth) ** 2
        merit += weights["rewording"] * bool(option.rewordings)
        too_long = max(0, option.tokens - spare)
        return merit - max(0.0, option.cost) - 2 * too_long

    extra = request.count - 1
    singles = sorted(job.options, key=value, reverse=True)[: _EDITS_KEPT + 2 * extra]
    found, beam = list(singles), singles[: _BEAM + extra]
    for _ in range(_MOST_EDITS - 1):
        grown = {
            frozenset(map(id, a.edits + b.edits)): a.plus(b)
            for a in beam
            for b in singles
            if not any(edit is b.edits[0] for edit in a.edits)
        }
        beam = []
        for option in sorted(grown.values(), key=value, reverse=True):
            if len(beam) < _BEAM + extra and combine(option.edits, job.source.size):
                beam.append(option)
        found += beam
    finalists = sorted(
        (o for o in found if o.tokens <= spare and _is_whole(o)), key=value, reverse=True
    )
    finalists = finalists[: _FINALISTS + 4 * extra]
    if request.like or request.rankers:
        # Only the last stage can tell what these will favour.
        finalists += [
            option for option in job.options if option not in finalists and _is_whole(option)
        ]
    return finalists


def _is_whole(option: _Option) -> bool:
    return {edit.needs for edit in option.edits} <= {"", *(edit.name for edit in option.edits)}


def _rank(jobs: list[_Job], known: Knowledge, request: Request) -> list[list[Paraphrase]]:
    lists, own_scores = [], list[dict[str, float]]()
    for job in jobs:
        drafts = {tuple(job.plain.words): job.plain}
        own_scores.append({})
        for option in job.options:
            draft = draft_of(job.source, option.edits)
            if (
                draft is None
                or len(draft.keys) > request.most_words
                or tuple(draft.words) in drafts
            ):
                continue
            distance, growth = job.measure(draft)
            if distance >= _LEAST_DISTANCE or distance > abs(growth):
                drafts[tuple(draft.words)] = draft
                own_scores.append(
                    {
                        "trust": -sum(edit.penalty for edit in option.edits),
                        "decomposition": float(option.odds),
                        "difference": difference(len(job.words), distance, growth) ** 2,
                        "rewording": float(option.rewordings > 0),
                    }
                )
        lists.append(list(drafts.values()))

    groups = Groups(lists, known)
    trees = [draft.tree() for draft in groups.drafts]
    columns = {"meaning": groups.meaning(), "fluency": groups.fluency()}
    if known.rescorer:
        columns["rescorer"] = groups.rescorer(trees)
    if request.like:
        columns["likeness"] = groups.likeness(trees, request.like)
    if request.rankers:
        columns["rankers"] = groups.rankers(trees, request)
    results = []
    for start, end in itertools.pairwise(groups.bounds.tolist()):
        ranked = []
        for row in range(start + 1, end):
            scores = own_scores[row] | {
                name: float(column[row]) for name, column in columns.items()
            }
            parts = {name: request.weights[name] * score for name, score in scores.items()}
            cost = -sum(part for name, part in parts.items() if name not in _MERITS)
            if cost <= _MOST_COST and scores.get("likeness", 1) > 0:
                edits = tuple(edit.name for edit in groups.drafts[row].edits)
                ranked.append(Paraphrase(trees[row], sum(parts.values()), scores, edits))
        results.append(sorted(ranked, key=lambda candidate: -candidate.score))
    return results
