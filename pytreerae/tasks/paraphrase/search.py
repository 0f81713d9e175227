"""The search: propose edits, weigh each, combine the promising ones, rank, and check the best."""

from __future__ import annotations

from collections.abc import Sequence

from pytreerae.tasks.paraphrase.candidates import (
    Candidate,
    Job,
    Option,
    best_combinations,
    fill_open_drafts,
)
from pytreerae.tasks.paraphrase.check import Checker, Verdict
from pytreerae.tasks.paraphrase.edits.drafts import Draft
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.fill import fill_open_nodes
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.propose import propose
from pytreerae.tasks.paraphrase.rank import DraftScorer
from pytreerae.tasks.paraphrase.request import Paraphrase, Request
from pytreerae.tasks.paraphrase.rewordings import rewordings
from pytreerae.text.tree import Tree

# In nats. Past these, an edit or a whole candidate is not good enough to offer.
_MOST_EDIT_COST = 3.0
_MOST_COST = 6.5
_LEAST_EDIT_COST = 0.5  # no edit is free of risk
_CHECKING_ROUNDS = 3
_MERITS = ("difference", "rewording", "likeness", "rankers")  # the other scores are costs


def search(
    sentences: Sequence[Sentence], known: Knowledge, request: Request, checker: Checker | None
) -> list[list[Paraphrase]]:
    """Paraphrase a batch of sentences.

    Args:
        sentences: The sources.
        known: The rules, tables and models that propose and score.
        request: What the user asks.
        checker: Reads the best candidates back. With None, all pass.

    Returns:
        For each sentence, as many as were asked for and are good enough, best first.
    """
    if not sentences:
        return []
    jobs = [
        Job.of(sentence, [*propose(sentence, known, request), *learned])
        for sentence, learned in zip(sentences, rewordings(sentences, known, request), strict=True)
    ]
    fill_open_drafts(jobs, lambda drafts: fill_open_nodes(drafts, known))
    _weigh_edits(jobs, known, request)
    for job in jobs:
        job.options = best_combinations(job, request, _MOST_COST * request.leeway)
    _rank(jobs, known, request)
    _choose(jobs, request, checker)
    return [job.best(request.count) for job in jobs]


def _weigh_edits(jobs: list[Job], known: Knowledge, request: Request) -> None:
    """Make an option of each edit that is cheap enough, and the cheapest way to its text."""
    weights = request.weights
    scorer = DraftScorer([[job.unedited, *job.drafts] for job in jobs], known)
    gains = (weights["fluency"] * scorer.fluency() + weights["meaning"] * scorer.meaning()).tolist()
    for job, source_row in zip(jobs, scorer.bounds[:-1].tolist(), strict=True):
        cheapest: dict[tuple[str, ...], Option] = {}
        for row, draft in enumerate(job.drafts, source_row + 1):
            option = _option_of(job, draft, gains[row], request)
            text = tuple(draft.words)
            is_cheapest = text not in cheapest or option.cost <= cheapest[text].cost
            if option.distance and is_cheapest and option.cost <= _MOST_EDIT_COST * request.leeway:
                cheapest[text] = option
        job.options = sorted(cheapest.values(), key=lambda option: option.cost)


def _option_of(job: Job, draft: Draft, gain: float, request: Request) -> Option:
    edit = draft.edits[0]
    cost = request.weights["trust"] * edit.penalty - request.weights["critic"] * edit.fit - gain
    return job.option(draft, max(cost, _LEAST_EDIT_COST))


def _rank(jobs: list[Job], known: Knowledge, request: Request) -> None:
    """Score each option as a whole sentence, and queue those that are good enough."""
    candidates = [_candidates_of(job, request) for job in jobs]
    drafts = [
        [job.unedited, *(candidate.draft for candidate in its_candidates)]
        for job, its_candidates in zip(jobs, candidates, strict=True)
    ]
    scorer = DraftScorer(drafts, known)
    columns = {"meaning": scorer.meaning(), "fluency": scorer.fluency()}
    columns |= scorer.by_request(request)

    source_rows = scorer.bounds[:-1].tolist()
    for job, its_candidates, source_row in zip(jobs, candidates, source_rows, strict=True):
        for row, candidate in enumerate(its_candidates, source_row + 1):
            candidate.scores.update({name: float(column[row]) for name, column in columns.items()})
            if _is_good(candidate.scores, request):
                job.waiting.append(candidate)
        job.waiting.sort(key=lambda candidate: -request.total(candidate.scores))


def _candidates_of(job: Job, request: Request) -> list[Candidate]:
    """With the scores of their edits."""
    candidates = job.candidates(request)
    for draft, scores, _ in candidates:
        costs = (max(edit.penalty, _LEAST_EDIT_COST + edit.fit) for edit in draft.edits)
        scores["trust"] = -sum(costs)
        scores["critic"] = sum(edit.fit for edit in draft.edits)
    return candidates


def _is_good(scores: dict[str, float], request: Request) -> bool:
    costs = {name: score for name, score in scores.items() if name not in _MERITS}
    is_cheap = -request.total(costs) <= _MOST_COST * request.leeway
    return is_cheap and scores.get("likeness", 1) > 0


def _choose(jobs: list[Job], request: Request, checker: Checker | None) -> None:
    """Parsing costs most, so candidates are checked only until enough have passed."""
    vectors = checker.encode([job.source.tree for job in jobs]) if checker else None
    for _ in range(_CHECKING_ROUNDS):
        rows: list[int] = []
        candidates: list[Candidate] = []
        for row, job in enumerate(jobs):
            taken = job.take(request.count - len(job.chosen))
            rows += [row] * len(taken)
            candidates += taken
        if not candidates:
            return
        trees = [candidate.draft.tree() for candidate in candidates]
        verdicts: Sequence[Verdict | None] = [None] * len(trees)
        if checker and vectors is not None:
            sources = [jobs[row].source.tree for row in rows]
            verdicts = checker.verdicts(sources, vectors[rows], trees, request.leeway)
        for row, candidate, tree, verdict in zip(rows, candidates, trees, verdicts, strict=True):
            paraphrase = _paraphrase_of(candidate, tree, verdict, request)
            if paraphrase is not None:
                jobs[row].chosen.append(paraphrase)


def _paraphrase_of(
    candidate: Candidate, tree: Tree, verdict: Verdict | None, request: Request
) -> Paraphrase | None:
    """None if the candidate has failed its check."""
    edits = tuple(edit.name for edit in candidate.draft.edits)
    scores = candidate.scores
    if verdict:
        roles = 0.0 if "pattern" in edits else verdict.roles  # a pattern says nothing of its tree
        scores = scores | {"meaning": verdict.meaning, "roles": roles}
        tree = verdict.tree
        if not (verdict.holds and _is_good(scores, request)):
            return None
    return Paraphrase(tree, score=request.total(scores), scores=scores, edits=edits)
