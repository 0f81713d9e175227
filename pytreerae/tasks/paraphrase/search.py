"""The search: propose edits, weigh each, combine the promising ones, rank, and check the best."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pytreerae.tasks.paraphrase.check import Checker, Verdict
from pytreerae.tasks.paraphrase.difference import difference, edit_distance
from pytreerae.tasks.paraphrase.edits.drafts import OPEN, Draft, combine, draft_of
from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.fill import fill_open_nodes
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.learned.phrase_table import CONTENT
from pytreerae.tasks.paraphrase.propose import propose
from pytreerae.tasks.paraphrase.rank import DraftScorer
from pytreerae.tasks.paraphrase.request import Paraphrase, Request
from pytreerae.tasks.paraphrase.rewordings import rewordings
from pytreerae.text.tree import Tree

_MOST_EDITS = 4  # in one paraphrase
# For one paraphrase. Each grows with the number that is asked for.
_EDITS_KEPT = 8
_BEAM = 3
_FINALISTS = 6
# In nats. Past these, an edit or a whole candidate is not good enough to offer.
_MOST_EDIT_COST = 3.0
_MOST_COST = 6.5
_LEAST_EDIT_COST = 0.5  # no edit is free of risk
_CHECKING_ROUNDS = 3
_WORD = re.compile(r"\w+")
_MERITS = ("difference", "rewording", "likeness", "rankers")  # the other scores are costs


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
    """One sentence on its way through the stages, each of which fills in the next field."""

    source: Sentence
    unedited: Draft
    words: list[str]  # as `_bare` gives them
    drafts: list[Draft]  # of one edit each
    options: list[_Option] = field(default_factory=list)
    waiting: list[_Candidate] = field(default_factory=list)  # best first
    chosen: list[Paraphrase] = field(default_factory=list)

    def measure(self, draft: Draft) -> tuple[int, int]:
        """The draft's distance from the source, and its growth, in words."""
        words = _bare(draft.words)
        return edit_distance(self.words, words), len(words) - len(self.words)

    def take(self, count: int) -> list[_Candidate]:
        """The next best. One that is within a word of a better one comes after the rest."""
        taken: list[_Candidate] = []
        better = [_bare(paraphrase.tree.words) for paraphrase in self.chosen]

        def is_distinct(candidate: _Candidate) -> bool:
            words = _bare(candidate.draft.words)
            return all(edit_distance(other, words) > 1 for other in better)

        while self.waiting and len(taken) < count:
            distinct = (index for index, each in enumerate(self.waiting) if is_distinct(each))
            candidate = self.waiting.pop(next(distinct, 0))
            taken.append(candidate)
            better.append(_bare(candidate.draft.words))
        return taken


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
    jobs = []
    for sentence, learned in zip(sentences, rewordings(sentences, known, request), strict=True):
        edits = [*propose(sentence, known, request), *learned]
        drafts = [draft_of(sentence, [edit]) for edit in edits]
        job = _Job(
            source=sentence,
            unedited=Draft(
                sentence, edits=(), keys=list(range(sentence.size)), words=sentence.words
            ),
            words=_bare(sentence.words),
            drafts=[draft for draft in drafts if draft and draft.keys],
        )
        jobs.append(job)
    _fill_open_drafts(jobs, known)
    _weigh_edits(jobs, known, request)
    for job in jobs:
        job.options = _best_combinations(job, request)
    _rank(jobs, known, request)
    _choose(jobs, request, checker)
    return [sorted(job.chosen, key=lambda text: -text.score)[: request.count] for job in jobs]


def _bare(words: list[str]) -> list[str]:
    """In lower case, and without punctuation."""
    return _WORD.findall(" ".join(words).lower())


def _is_open(draft: Draft) -> bool:
    return OPEN in draft.words and not all(draft.source.node(key).form for key in draft.keys)


def _fill_open_drafts(jobs: list[_Job], known: Knowledge) -> None:
    """Choose the words that a user's proposer left open, and drop the drafts that get none."""
    opened = [job for job in jobs if any(map(_is_open, job.drafts))]
    fill_open_nodes([draft for job in opened for draft in job.drafts if _is_open(draft)], known)
    for job in opened:
        drafts = []
        for draft in job.drafts:
            filled = draft_of(job.source, draft.edits) if OPEN in draft.words else draft
            if filled and not _is_open(filled) and job.source.allows(filled.edits[0]):
                drafts.append(filled)
        job.drafts = drafts


def _weigh_edits(jobs: list[_Job], known: Knowledge, request: Request) -> None:
    """Make an option of each edit that is cheap enough, and the cheapest way to its text."""
    weights = request.weights
    scorer = DraftScorer([[job.unedited, *job.drafts] for job in jobs], known)
    gains = (weights["fluency"] * scorer.fluency() + weights["meaning"] * scorer.meaning()).tolist()
    for job, source_row in zip(jobs, scorer.bounds[:-1].tolist(), strict=True):
        cheapest: dict[tuple[str, ...], _Option] = {}
        for row, draft in enumerate(job.drafts, source_row + 1):
            option = _option_of(job, draft, gains[row], request)
            text = tuple(draft.words)
            is_cheapest = text not in cheapest or option.cost <= cheapest[text].cost
            if option.distance and is_cheapest and option.cost <= _MOST_EDIT_COST * request.leeway:
                cheapest[text] = option
        job.options = sorted(cheapest.values(), key=lambda option: option.cost)


def _option_of(job: _Job, draft: Draft, gain: float, request: Request) -> _Option:
    edit = draft.edits[0]
    cost = request.weights["trust"] * edit.penalty - request.weights["critic"] * edit.fit - gain
    distance, growth = job.measure(draft)
    is_wording = edit.rewords and edit.name != "pattern"
    return _Option(
        edits=draft.edits,
        cost=max(cost, _LEAST_EDIT_COST),
        distance=distance,
        growth=growth,
        tokens=len(draft.words) - job.source.size,
        rewordings=is_wording and job.source.has(range(edit.start, edit.end), *CONTENT),
    )


def _best_combinations(job: _Job, request: Request) -> list[_Option]:
    """A beam search over sets of edits, which takes their effects to add up."""
    weights = request.weights
    spare_tokens = request.most_words - job.source.size
    extra = request.count - 1
    beam_size = _BEAM + extra

    def value(option: _Option) -> float:
        merit = weights["difference"] * difference(len(job.words), option.distance, option.growth)
        merit += weights["rewording"] * bool(option.rewordings)
        return merit - option.cost - 2 * max(0, option.tokens - spare_tokens)

    singles = sorted(job.options, key=value, reverse=True)[: _EDITS_KEPT + 2 * extra]
    found = list(singles)
    beam = singles[:beam_size]
    for _ in range(_MOST_EDITS - 1):
        grown = {
            frozenset(map(id, option.edits + single.edits)): option.plus(single)
            for option in beam
            for single in singles
            if option.cost + single.cost <= _MOST_COST * request.leeway
            and all(_are_apart(edit, single.edits[0]) for edit in option.edits)
        }
        beam = []
        for option in sorted(grown.values(), key=value, reverse=True):
            if len(beam) < beam_size and combine(option.edits, job.source.size):
                beam.append(option)
        found += beam

    fitting = [option for option in found if option.tokens <= spare_tokens]
    finalists = sorted(fitting, key=value, reverse=True)[: _FINALISTS + 4 * extra]
    # Only the last stages can tell what the user's parts will favour, and what the check will pass.
    reserves = job.options if request.like or request.rankers else job.options[:2]
    finalist_ids = set(map(id, finalists))
    return finalists + [option for option in reserves if id(option) not in finalist_ids]


def _are_apart(first: Edit, second: Edit) -> bool:
    """A wording was judged beside the source's words, so its neighbours must stay."""
    are_wordings = first.rewords and second.rewords and "pattern" not in (first.name, second.name)
    touch = first.start <= second.end and second.start <= first.end
    return first is not second and not (are_wordings and touch)


def _rank(jobs: list[_Job], known: Knowledge, request: Request) -> None:
    """Score each option as a whole sentence, and queue those that are good enough."""
    candidates = [_candidates_of(job, request) for job in jobs]
    drafts = [
        [job.unedited, *(candidate.draft for candidate in its_candidates)]
        for job, its_candidates in zip(jobs, candidates, strict=True)
    ]
    scorer = DraftScorer(drafts, known)
    columns = {"meaning": scorer.meaning(), "fluency": scorer.fluency()}
    if known.rescorer:
        columns["rescorer"] = scorer.rescorer()
    if request.like:
        columns["likeness"] = scorer.likeness(request.like)
    if request.rankers:
        columns["rankers"] = scorer.rankers(request)

    source_rows = scorer.bounds[:-1].tolist()
    for job, its_candidates, source_row in zip(jobs, candidates, source_rows, strict=True):
        for row, candidate in enumerate(its_candidates, source_row + 1):
            candidate.scores.update({name: float(column[row]) for name, column in columns.items()})
            if _is_good(candidate.scores, request):
                job.waiting.append(candidate)
        job.waiting.sort(key=lambda candidate: -_total(candidate.scores, request))


def _candidates_of(job: _Job, request: Request) -> list[_Candidate]:
    """The distinct texts of a job's options, with the scores that need no model."""
    candidates = []
    seen = {tuple(job.words)}
    for option in job.options:
        draft = draft_of(job.source, option.edits)
        if draft is None or len(draft.keys) > request.most_words:
            continue
        distance, growth = job.measure(draft)
        only_adds_or_drops_a_word = distance <= 1 and growth != 0
        words = tuple(_bare(draft.words))
        if only_adds_or_drops_a_word or words in seen:
            continue
        seen.add(words)
        scores = {
            "trust": -sum(max(edit.penalty, _LEAST_EDIT_COST + edit.fit) for edit in option.edits),
            "critic": sum(edit.fit for edit in option.edits),
            "difference": difference(len(job.words), distance, growth),
            "rewording": float(option.rewordings > 0),
        }
        candidates.append(_Candidate(draft, scores))
    return candidates


def _total(scores: dict[str, float], request: Request) -> float:
    return sum(request.weights[name] * score for name, score in scores.items())


def _is_good(scores: dict[str, float], request: Request) -> bool:
    costs = {name: score for name, score in scores.items() if name not in _MERITS}
    is_cheap = -_total(costs, request) <= _MOST_COST * request.leeway
    return is_cheap and scores.get("likeness", 1) > 0


def _choose(jobs: list[_Job], request: Request, checker: Checker | None) -> None:
    """Parsing costs most, so candidates are checked only until enough have passed."""
    vectors = checker.encode([job.source.tree for job in jobs]) if checker else None
    for _ in range(_CHECKING_ROUNDS):
        rows: list[int] = []
        candidates: list[_Candidate] = []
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
    candidate: _Candidate, tree: Tree, verdict: Verdict | None, request: Request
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
    return Paraphrase(tree, score=_total(scores, request), scores=scores, edits=edits)
