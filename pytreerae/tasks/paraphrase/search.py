"""The search: propose edits, weigh each, combine the promising ones, rank, and check the best."""

from __future__ import annotations

import itertools
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pytreerae.tasks.paraphrase.check import Checker
from pytreerae.tasks.paraphrase.difference import difference, edit_distance
from pytreerae.tasks.paraphrase.edits.drafts import OPEN, Draft, combine, draft_of
from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.fill import fill_open_nodes
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.learned.wordings import CONTENT
from pytreerae.tasks.paraphrase.propose import propose
from pytreerae.tasks.paraphrase.rank import Groups
from pytreerae.tasks.paraphrase.request import Paraphrase, Request
from pytreerae.tasks.paraphrase.rewordings import rewordings

_MOST_EDITS = 4  # in one paraphrase
_EDITS_KEPT, _BEAM, _FINALISTS = 8, 3, 6
# In nats. Past these, an edit or a whole candidate is not good enough to offer.
_MOST_EDIT_COST, _MOST_COST = 3.0, 6.5
_LEAST_EDIT_COST = 0.5  # no edit is free of risk
_CHECKING_ROUNDS = 3
_WORD = re.compile(r"\w+")
_MERITS = ("difference", "rewording", "likeness", "rankers")


class _Option(NamedTuple):
    """An edit, or several, with what it does to the source when made alone."""

    edits: tuple[Edit, ...]
    cost: float
    distance: int
    growth: int  # in words
    tokens: int  # the same, with punctuation
    rewordings: int

    def plus(self, other: _Option) -> _Option:
        return _Option(*map(operator.add, self, other))


class _Candidate(NamedTuple):
    draft: Draft
    scores: dict[str, float]


@dataclass
class _Job:
    source: Sentence
    plain: Draft
    words: list[str]  # bare
    drafts: list[Draft]
    options: list[_Option] = field(default_factory=list)
    waiting: list[_Candidate] = field(default_factory=list)  # best first
    chosen: list[Paraphrase] = field(default_factory=list)

    def measure(self, draft: Draft) -> tuple[int, int]:
        """The draft's distance from the source, and its growth, in words."""
        words = _bare(draft.words)
        return edit_distance(self.words, words), len(words) - len(self.words)

    def take(self, count: int) -> list[_Candidate]:
        """The next best. One that is within a word of a better one comes after the rest."""
        taken, seen = list[_Candidate](), [_bare(text.tree.words) for text in self.chosen]
        while self.waiting and len(taken) < count:
            gaps = (
                min((edit_distance(s, _bare(c.draft.words)) for s in seen), default=2)
                for c in self.waiting
            )
            taken.append(self.waiting.pop(next((at for at, gap in enumerate(gaps) if gap > 1), 0)))
            seen.append(_bare(taken[-1].draft.words))
        return taken


def search(
    sentences: Sequence[Sentence], known: Knowledge, request: Request, checker: Checker | None
) -> list[list[Paraphrase]]:
    """For each sentence, as many as were asked for and are good enough, best first."""
    jobs = []
    for s, learned in zip(sentences, rewordings(sentences, known, request), strict=True):
        drafts = (draft_of(s, [edit]) for edit in [*propose(s, known, request), *learned])
        plain = Draft(s, (), list(range(s.size)), s.words)
        jobs.append(_Job(s, plain, _bare(s.words), [d for d in drafts if d and d.keys]))
    if jobs:
        _weigh_edits(jobs, known, request)
        for job in jobs:
            job.options = _best_combinations(job, request)
        _rank(jobs, known, request)
        _choose(jobs, request, checker)
    return [sorted(job.chosen, key=lambda text: -text.score)[: request.count] for job in jobs]


def _bare(words: list[str]) -> list[str]:
    return _WORD.findall(" ".join(words).lower())


def _is_open(draft: Draft) -> bool:
    return OPEN in draft.words and not all(draft.source.node(key).form for key in draft.keys)


def _weigh_edits(jobs: list[_Job], known: Knowledge, request: Request) -> None:
    opened = [job for job in jobs if any(map(_is_open, job.drafts))]
    fill_open_nodes([draft for job in opened for draft in job.drafts if _is_open(draft)], known)
    for job in opened:
        filled = (draft_of(job.source, d.edits) if OPEN in d.words else d for d in job.drafts)
        job.drafts = [d for d in filled if d and not _is_open(d) and job.source.allows(d.edits[0])]

    groups, weights = Groups([[job.plain, *job.drafts] for job in jobs], known), request.weights
    gains = (weights["fluency"] * groups.fluency() + weights["meaning"] * groups.meaning()).tolist()
    for job, first in zip(jobs, groups.bounds.tolist(), strict=False):
        best: dict[tuple[str, ...], _Option] = {}
        for row, draft in enumerate(job.drafts, first + 1):
            edit, text = draft.edits[0], tuple(draft.words)
            cost = weights["trust"] * edit.penalty - weights["critic"] * edit.fit - gains[row]
            rewords = edit.rewords and job.source.has(range(edit.start, edit.end), *CONTENT)
            sizes = *job.measure(draft), len(text) - job.source.size
            option = _Option(
                draft.edits, max(cost, _LEAST_EDIT_COST), *sizes, rewords and edit.name != "pattern"
            )
            if option.distance and option.cost <= min(
                _MOST_EDIT_COST * request.leeway, best.get(text, option).cost
            ):
                best[text] = option
        job.options = sorted(best.values(), key=lambda option: option.cost)


def _best_combinations(job: _Job, request: Request) -> list[_Option]:
    """A beam search over sets of edits, which takes their effects to add up."""
    weights, size, spare = request.weights, len(job.words), request.most_words - job.source.size

    def value(option: _Option) -> float:
        merit = weights["difference"] * difference(size, option.distance, option.growth)
        merit += weights["rewording"] * bool(option.rewordings)
        return merit - option.cost - 2 * max(0, option.tokens - spare)

    extra = request.count - 1
    singles = sorted(job.options, key=value, reverse=True)[: _EDITS_KEPT + 2 * extra]
    found, beam = list(singles), singles[: _BEAM + extra]
    for _ in range(_MOST_EDITS - 1):
        grown = {
            frozenset(map(id, a.edits + b.edits)): a.plus(b)
            for a in beam
            for b in singles
            if a.cost + b.cost <= _MOST_COST * request.leeway
            and all(_are_apart(edit, b.edits[0]) for edit in a.edits)
        }
        beam = []
        for option in sorted(grown.values(), key=value, reverse=True):
            if len(beam) < _BEAM + extra and combine(option.edits, job.source.size):
                beam.append(option)
        found += beam
    finalists = sorted((o for o in found if o.tokens <= spare), key=value, reverse=True)
    finalists = finalists[: _FINALISTS + 4 * extra]
    # Only the last stages can tell what the user's parts will favour, and what the check will pass.
    others = job.options if request.like or request.rankers else job.options[:2]
    return finalists + [option for option in others if not any(option is own for own in finalists)]


def _are_apart(a: Edit, b: Edit) -> bool:
    """A wording was judged beside the source's words, so its neighbours must stay."""
    are_wordings = a.rewords and b.rewords and "pattern" not in (a.name, b.name)
    return a is not b and not (are_wordings and a.start <= b.end and b.start <= a.end)


def _rank(jobs: list[_Job], known: Knowledge, request: Request) -> None:
    lists, own_scores = [], list[dict[str, float]]()
    for job in jobs:
        drafts = {tuple(job.words): job.plain}
        own_scores.append({})
        for option in job.options:
            draft = draft_of(job.source, option.edits)
            if draft is None or len(draft.keys) > request.most_words:
                continue
            distance, growth = job.measure(draft)
            if (distance > 1 or not growth) and drafts.setdefault(
                tuple(_bare(draft.words)), draft
            ) is draft:
                own_scores.append(
                    {
                        "trust": -sum(
                            max(edit.penalty, _LEAST_EDIT_COST + edit.fit) for edit in option.edits
                        ),
                        "critic": sum(edit.fit for edit in option.edits),
                        "difference": difference(len(job.words), distance, growth),
                        "rewording": float(option.rewordings > 0),
                    }
                )
        lists.append(list(drafts.values()))

    groups = Groups(lists, known)
    columns = {"meaning": groups.meaning(), "fluency": groups.fluency()}
    if known.rescorer:
        columns["rescorer"] = groups.rescorer()
    if request.like:
        columns["likeness"] = groups.likeness(request.like)
    if request.rankers:
        columns["rankers"] = groups.rankers(request)
    for job, (start, end) in zip(jobs, itertools.pairwise(groups.bounds.tolist()), strict=True):
        for row in range(start + 1, end):
            scores = own_scores[row] | {name: float(own[row]) for name, own in columns.items()}
            if _is_good(scores, request):
                job.waiting.append(_Candidate(groups.drafts[row], scores))
        job.waiting.sort(key=lambda candidate: -_total(candidate.scores, request))


def _total(scores: dict[str, float], request: Request) -> float:
    return sum(request.weights[name] * score for name, score in scores.items())


def _is_good(scores: dict[str, float], request: Request) -> bool:
    cost = -_total({name: own for name, own in scores.items() if name not in _MERITS}, request)
    return cost <= _MOST_COST * request.leeway and scores.get("likeness", 1) > 0


def _choose(jobs: list[_Job], request: Request, checker: Checker | None) -> None:
    """Parsing costs most, so candidates are checked only until enough have passed."""
    vectors = checker.encode([job.source.tree for job in jobs]) if checker else None
    for _ in range(_CHECKING_ROUNDS):
        taken = [
            (row, c)
            for row, job in enumerate(jobs)
            for c in job.take(request.count - len(job.chosen))
        ]
        rows, trees = [row for row, _ in taken], [c.draft.tree() for _, c in taken]
        verdicts = []
        if checker and vectors is not None and taken:
            sources = [jobs[row].source.tree for row in rows]
            verdicts = checker.verdicts(sources, vectors[rows], trees, request.leeway)
        for (row, (draft, scores)), tree, verdict in itertools.zip_longest(taken, trees, verdicts):
            edits = tuple(edit.name for edit in draft.edits)
            if verdict:
                # A pattern says nothing of its tree.
                roles = 0.0 if "pattern" in edits else verdict.roles
                tree, scores = verdict.tree, scores | {"meaning": verdict.meaning, "roles": roles}
            if not verdict or (verdict.holds and _is_good(scores, request)):
                jobs[row].chosen.append(Paraphrase(tree, _total(scores, request), scores, edits))
