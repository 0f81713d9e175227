"""What both searches share: from single edits, through sets of them, to whole candidates."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from pytreerae.tasks.paraphrase.difference import difference, edit_distance
from pytreerae.tasks.paraphrase.edits.drafts import OPEN, Draft, combine, draft_of
from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.learned.phrase_table import CONTENT
from pytreerae.tasks.paraphrase.request import Paraphrase, Request

_MOST_EDITS = 4  # in one paraphrase
# For one paraphrase. Each grows with the number that is asked for.
_EDITS_KEPT = 8
_BEAM = 3
_FINALISTS = 6
_WORD = re.compile(r"\w+")


class Option(NamedTuple):
    """An edit, or several, with what it does to the source when made alone."""

    edits: tuple[Edit, ...]
    cost: float
    distance: int
    growth: int  # in words
    tokens: int  # the same, with punctuation
    rewordings: int

    def plus(self, other: Option) -> Option:
        """Both together."""
        return Option(*map(operator.add, self, other))


class Candidate(NamedTuple):
    """A whole new sentence, its scores so far, and the sum of its edits' costs."""

    draft: Draft
    scores: dict[str, float]
    cost: float


@dataclass
class Job:
    """One sentence on its way through the stages, each of which fills in the next field."""

    source: Sentence
    unedited: Draft
    words: list[str]  # as `_bare` gives them
    drafts: list[Draft]  # of one edit each
    options: list[Option] = field(default_factory=list)
    waiting: list[Candidate] = field(default_factory=list)  # best first
    chosen: list[Paraphrase] = field(default_factory=list)

    @staticmethod
    def of(source: Sentence, edits: Iterable[Edit]) -> Job:
        """A job with a draft for each edit that can be made."""
        drafts = [draft_of(source, [edit]) for edit in edits]
        return Job(
            source=source,
            unedited=Draft(source, edits=(), keys=list(range(source.size)), words=source.words),
            words=_bare(source.words),
            drafts=[draft for draft in drafts if draft and draft.keys],
        )

    def option(self, draft: Draft, cost: float) -> Option:
        """That of a draft with one edit."""
        edit = draft.edits[0]
        distance, growth = self.measure(draft)
        is_wording = edit.rewords and edit.name != "pattern"
        return Option(
            edits=draft.edits,
            cost=cost,
            distance=distance,
            growth=growth,
            tokens=len(draft.words) - self.source.size,
            rewordings=is_wording and self.source.has(range(edit.start, edit.end), *CONTENT),
        )

    def candidates(self, request: Request) -> list[Candidate]:
        """The distinct texts of the options, with the scores of how much they change."""
        candidates = []
        seen = {tuple(self.words)}
        for option in self.options:
            draft = draft_of(self.source, option.edits)
            if draft is None or len(draft.keys) > request.most_words:
                continue
            distance, growth = self.measure(draft)
            only_adds_or_drops_a_word = distance <= 1 and growth != 0
            words = tuple(_bare(draft.words))
            if only_adds_or_drops_a_word or words in seen:
                continue
            seen.add(words)
            scores = {
                "difference": difference(len(self.words), distance, growth),
                "rewording": float(option.rewordings > 0),
            }
            candidates.append(Candidate(draft, scores, option.cost))
        return candidates

    def best(self, count: int) -> list[Paraphrase]:
        """Of those that were chosen, best first."""
        return sorted(self.chosen, key=lambda text: -text.score)[:count]

    def measure(self, draft: Draft) -> tuple[int, int]:
        """The draft's distance from the source, and its growth, in words."""
        words = _bare(draft.words)
        return edit_distance(self.words, words), len(words) - len(self.words)

    def take(self, count: int) -> list[Candidate]:
        """The next best. One that is within a word of a better one comes after the rest."""
        taken: list[Candidate] = []
        better = [_bare(paraphrase.tree.words) for paraphrase in self.chosen]

        def is_distinct(candidate: Candidate) -> bool:
            words = _bare(candidate.draft.words)
            return all(edit_distance(other, words) > 1 for other in better)

        while self.waiting and len(taken) < count:
            distinct = (index for index, each in enumerate(self.waiting) if is_distinct(each))
            candidate = self.waiting.pop(next(distinct, 0))
            taken.append(candidate)
            better.append(_bare(candidate.draft.words))
        return taken


def _bare(words: list[str]) -> list[str]:
    """In lower case, and without punctuation."""
    return _WORD.findall(" ".join(words).lower())


def _is_open(draft: Draft) -> bool:
    return OPEN in draft.words and not all(draft.source.node(key).form for key in draft.keys)


def fill_open_drafts(jobs: list[Job], fill: Callable[[list[Draft]], None]) -> None:
    """Have `fill` choose the words that a user's proposer left open, and drop what gets none."""
    opened = [job for job in jobs if any(map(_is_open, job.drafts))]
    fill([draft for job in opened for draft in job.drafts if _is_open(draft)])
    for job in opened:
        drafts = []
        for draft in job.drafts:
            filled = draft_of(job.source, draft.edits) if OPEN in draft.words else draft
            if filled and not _is_open(filled) and job.source.allows(filled.edits[0]):
                drafts.append(filled)
        job.drafts = drafts


def best_combinations(
    job: Job, request: Request, most_cost: float, cost_weight: float = 1.0
) -> list[Option]:
    """A beam search over sets of edits, which takes their effects to add up."""
    weights = request.weights
    spare_tokens = request.most_words - job.source.size
    extra = request.count - 1
    beam_size = _BEAM + extra

    def value(option: Option) -> float:
        merit = weights["difference"] * difference(len(job.words), option.distance, option.growth)
        merit += weights["rewording"] * bool(option.rewordings)
        return merit - cost_weight * option.cost - 2 * max(0, option.tokens - spare_tokens)

    singles = sorted(job.options, key=value, reverse=True)[: _EDITS_KEPT + 2 * extra]
    found = list(singles)
    beam = singles[:beam_size]
    for _ in range(_MOST_EDITS - 1):
        grown = {
            frozenset(map(id, option.edits + single.edits)): option.plus(single)
            for option in beam
            for single in singles
            if option.cost + single.cost <= most_cost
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
    # A new opening was chosen for the sentence as it is built, so only words may change with it.
    has_opening = not {"opening", "connective"}.isdisjoint((first.name, second.name))
    if has_opening and not (first.rewords or second.rewords):
        return False
    touch = first.start <= second.end and second.start <= first.end
    return first is not second and not (are_wordings and touch)
