"""Propose edits, have the judges weigh each, combine the likely ones, and check the best whole."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence

from pytreerae.tasks.paraphrase.candidates import (
    Candidate,
    Job,
    Option,
    best_combinations,
    fill_open_drafts,
)
from pytreerae.tasks.paraphrase.check import Parse, swaps_roles
from pytreerae.tasks.paraphrase.edits.drafts import Draft
from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.fill import options_for
from pytreerae.tasks.paraphrase.judged.judges import (
    Change,
    Judges,
    distances,
    log_probabilities,
    place_of,
)
from pytreerae.tasks.paraphrase.judged.odds import Signs, cost_of, is_users, needs_judges
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.propose import propose
from pytreerae.tasks.paraphrase.rank import DraftScorer
from pytreerae.tasks.paraphrase.request import Paraphrase, Request
from pytreerae.tasks.paraphrase.rewordings import rewordings
from pytreerae.text.contrasts import claims_of, contradict
from pytreerae.text.tree import Tree

_LEAST_CONFIDENCE = 0.85  # at a boldness of 1
_LEAST_CONFIDENCE_IF_LIKE = 0.2  # an order that the user asks for need not be the natural one
_BOLDNESS_POWER = 2.5
_MOST_DISTANCE = 0.3  # one less the teacher's cosine to the source
# For one paraphrase. Each grows with the number that is asked for.
_JUDGED_EDITS = 10
_JUDGED_AT_PLACE = 2
_CHECKING_ROUNDS = 3
_RECASTING_EDITS = ("opening", "indirect-question", "how-come", "among", "invert")


def judged_search(
    sentences: Sequence[Sentence],
    known: Knowledge,
    request: Request,
    judges: Judges,
    parse: Parse | None,
) -> list[list[Paraphrase]]:
    """Paraphrase a batch of sentences. Those of one do not depend on the others.

    Args:
        sentences: The sources.
        known: The rules and tables that propose. Its small models are not asked.
        request: What the user asks.
        judges: The pretrained models.
        parse: Reads the best candidates back. With None, they have the trees that were meant.

    Returns:
        For each sentence, as many as were asked for and are likely enough, best first.
    """
    if not sentences:
        return []
    known = dataclasses.replace(known, critic=None)
    # In nats: the most by which all the edits of a paraphrase may lower its confidence.
    least_confidence = _LEAST_CONFIDENCE_IF_LIKE if request.like else _LEAST_CONFIDENCE
    most_cost = -math.log(least_confidence) * request.leeway**_BOLDNESS_POWER
    jobs = [
        Job.of(sentence, _promising(edits, request, most_cost))
        for sentence, edits in zip(sentences, proposals(sentences, known, request), strict=True)
    ]
    fill_open_drafts(jobs, lambda drafts: _fill(drafts, known, judges))
    _weigh_edits(jobs, request, judges, most_cost)
    for job in jobs:
        job.options = best_combinations(job, request, most_cost, request.weights["soundness"])
    _rank(jobs, known, request)
    _choose(jobs, request, judges, parse)
    return [job.best(request.count) for job in jobs]


def proposals(
    sentences: Sequence[Sentence], known: Knowledge, request: Request
) -> list[list[Edit]]:
    """Every edit that might be made to each sentence."""
    lists = []
    for sentence, learned in zip(sentences, rewordings(sentences, known, request), strict=True):
        # The language's longer lists hold all that is sound of its small thesaurus.
        usual = [edit for edit in propose(sentence, known, request) if edit.name != "synonym"]
        edits = [*sentence.language.edits_to_judge(sentence), *usual, *learned]
        for edit in edits:
            if not (is_users(edit) or request.like):
                edit.penalty = sentence.language.judged_penalty(sentence, edit)
        lists.append(edits)
    return lists


def _promising(edits: list[Edit], request: Request, most_cost: float) -> list[Edit]:
    """The few that are worth the judges' time, and all of the user's own."""
    kept = []
    places: list[tuple[int, int]] = []
    for edit in sorted(edits, key=lambda edit: cost_of(edit, Signs(), request.weights)):
        place = edit.start, edit.end
        has_room = len(places) < _JUDGED_EDITS + 2 * (request.count - 1)
        has_room &= places.count(place) < _JUDGED_AT_PLACE + request.count // 2
        if is_users(edit):
            kept.append(edit)
        elif has_room and cost_of(edit, Signs(), request.weights) <= most_cost:
            kept.append(edit)
            places.append(place)
    return kept


def _fill(drafts: list[Draft], known: Knowledge, judges: Judges) -> None:
    """Give each open node the word that is likeliest there, from left to right."""
    for draft in drafts:
        source = draft.source
        words = list(draft.words)
        for at, key in enumerate(draft.keys):
            choices = options_for(source.node(key), known)
            if not choices:
                continue
            place = place_of(words, range(at, at + 1), source.is_capitalised)
            scores = log_probabilities([place._replace(filling=word) for word in choices], judges)
            words[at] = choices[int(scores.argmax())]
            source.added[key - source.size] = source.node(key)._replace(form=words[at])


def _weigh_edits(jobs: list[Job], request: Request, judges: Judges, most_cost: float) -> None:
    """Make an option of each edit that is likely enough, and the likeliest way to its text."""
    drafts = [draft for job in jobs for draft in job.drafts]
    costs = iter(_costs(drafts, request, judges, most_cost))
    for job in jobs:
        cheapest: dict[tuple[str, ...], Option] = {}
        options = [job.option(draft, next(costs)) for draft in job.drafts]
        for option, draft in zip(options, job.drafts, strict=True):
            text = tuple(draft.words)
            is_cheapest = text not in cheapest or option.cost < cheapest[text].cost
            if option.distance and option.cost <= most_cost and is_cheapest:
                cheapest[text] = option
        job.options = sorted(cheapest.values(), key=lambda option: option.cost)


def _costs(drafts: list[Draft], request: Request, judges: Judges, most_cost: float) -> list[float]:
    """Of drafts with one edit each. The teacher is spared those that T5 has already ruled out."""
    signs = [Signs()] * len(drafts)
    changes = {
        row: Change.of(draft) for row, draft in enumerate(drafts) if needs_judges(draft.edits[0])
    }

    def cost(row: int) -> float:
        return cost_of(drafts[row].edits[0], signs[row], request.weights)

    places = [place for change in changes.values() for place in change.places()]
    scores = log_probabilities(places, judges).reshape(-1, 2).tolist()
    for row, (old, new) in zip(changes, scores, strict=True):
        signs[row] = Signs(old=old, gain=new - old, rarity=changes[row].rarity())

    rows = [row for row in changes if cost(row) <= most_cost]
    found = distances([changes[row].surroundings() for row in rows], judges)
    for row, distance in zip(rows, found.tolist(), strict=True):
        signs[row] = signs[row]._replace(distance=distance)
    return [cost(row) for row in range(len(drafts))]


def _rank(jobs: list[Job], known: Knowledge, request: Request) -> None:
    """Queue each job's candidates, best first."""
    candidates = [job.candidates(request) for job in jobs]
    drafts = [
        [job.unedited, *(candidate.draft for candidate in its_candidates)]
        for job, its_candidates in zip(jobs, candidates, strict=True)
    ]
    scorer = DraftScorer(drafts, known)
    columns = scorer.by_request(request)
    source_rows = scorer.bounds[:-1].tolist()
    for job, its_candidates, source_row in zip(jobs, candidates, source_rows, strict=True):
        for row, candidate in enumerate(its_candidates, source_row + 1):
            candidate.scores["soundness"] = -candidate.cost
            candidate.scores.update({name: float(column[row]) for name, column in columns.items()})
            if candidate.scores.get("likeness", 1) > 0:
                job.waiting.append(candidate)
        job.waiting.sort(key=lambda candidate: -request.total(candidate.scores))


def _choose(jobs: list[Job], request: Request, judges: Judges, parse: Parse | None) -> None:
    """Candidates are parsed and encoded whole, but only until enough have passed."""
    for _ in range(_CHECKING_ROUNDS):
        taken = [
            (job, candidate)
            for job in jobs
            for candidate in job.take(request.count - len(job.chosen))
        ]
        if not taken:
            return
        meant = [candidate.draft.tree() for _, candidate in taken]
        texts = [tree.text for tree in meant]
        trees = parse(texts) if parse else meant
        sources = [job.source.tree.text for job, _ in taken]
        found = distances(list(zip(sources, texts, strict=True)), judges)
        for (job, candidate), tree, distance in zip(taken, trees, found.tolist(), strict=True):
            is_near = distance <= _MOST_DISTANCE * max(1, request.leeway)
            if is_near and _claims_the_same(candidate.draft, tree):
                job.chosen.append(_paraphrase_of(candidate, tree, distance, request))


def _claims_the_same(draft: Draft, parsed: Tree) -> bool:
    """Whether a draft, as it is read back, has its source's numbers, negation and roles."""
    source = draft.source.tree
    claims = claims_of(source)
    if any(edit.name in _RECASTING_EDITS for edit in draft.edits):
        # These rightly make an object of a subject, or put another word after a "not".
        return not contradict(claims._replace(denied=frozenset()), claims_of(parsed))
    return not (swaps_roles(source, parsed) or contradict(claims, claims_of(parsed)))


def _paraphrase_of(
    candidate: Candidate, tree: Tree, distance: float, request: Request
) -> Paraphrase:
    scores = candidate.scores | {"meaning": -distance}
    edits = tuple(edit.name for edit in candidate.draft.edits)
    return Paraphrase(tree, score=request.total(scores), scores=scores, edits=edits)
