"""How far a wording or a pattern is to be trusted, as a penalty in nats."""

from __future__ import annotations

import math
from typing import NamedTuple

_USUAL_LIKENESS = 0.6  # for words that have no vectors
_BY_CLASS = {"NOUN": 0.45, "ADV": 0.65}


class Evidence(NamedTuple):
    """In groups: how many have the two in each other's place, and how many have each."""

    together: int
    source: int
    target: int

    def of_wording(
        self, upos: str, is_phrase: bool, likeness: float, joined: int, is_vouched: bool
    ) -> float:
        """About three less the log-odds that it suits a sentence. The factors are a logistic
        regression's, on 500 model-labelled edits of dev sets.

        `likeness` is the cosine of the words' vectors. `joined` counts the groups that have them
        joined, as "red and blue" are and "couch and sofa" never.
        """
        source_share, target_share = self._log_shares(2 * is_vouched)
        # A pair of words is common if they have many senses.
        odds = 4.45 + 0.85 * source_share + 0.45 * target_share - 0.4 * math.log(self.together)
        odds += 3.1 * (likeness or _USUAL_LIKENESS) + 0.45 * is_phrase - _BY_CLASS.get(upos, 0)
        odds += 0.5 * is_vouched - 1.5 * math.log1p(joined / self.together)
        return max(0.2, 3 - odds + 1.5 * (upos in ("ADP", "SCONJ") and not is_phrase))

    def of_pattern(self, is_one_for_one: bool) -> float:
        """One word for another is mostly an auxiliary, which has a meaning of its own."""
        source_share, target_share = self._log_shares(0)
        return max(0.2, -0.7 * source_share - 0.3 * target_share - 1.5 + 1.5 * is_one_for_one)

    def _log_shares(self, credit: int) -> tuple[float, float]:
        count = self.together - 1 + credit
        return math.log(count / (self.source + 10)), math.log(count / (self.target + 10))


class Frame(NamedTuple):
    """What a sentence has round a slot."""

    pattern: str
    kind: str  # of the slot
    is_question: bool
    words: list[tuple[str, str]]  # each lemma, with its tags

    def having(self, *signs: str) -> set[str]:
        return {lemma for lemma, tags in self.words if any(sign in tags for sign in signs)}

    def may_become(self, other: Frame) -> bool:
        """Loose pairs also change the tense, the person and the question, which this bars."""
        if self.kind != other.kind or self.is_question != other.is_question:
            return False
        lemmas = self.having("")
        other_lemmas = other.having("")
        if lemmas <= other_lemmas or other_lemmas <= lemmas:
            return False
        for sign in ("Tense=Past", "PronType=Int", "Number=Plur", "CCONJ", "PronType=Dem"):
            if bool(self.having(sign)) != bool(other.having(sign)):
                return False
        asked, asks = self.having("PronType=Int"), other.having("PronType=Int")
        if asked != asks and (self.kind.startswith("N") or len(self.words) == len(other.words)):
            return False
        persons, kept = (
            frame.having("Person=1", "Person=2") & frame.having("PRON") for frame in (self, other)
        )
        adverbs = (self.having("ADV\t") ^ other.having("ADV\t")) - asked - asks
        names_alike = self.having("Gender=Masc", "Gender=Fem") == other.having(
            "Gender=Masc", "Gender=Fem"
        )
        is_graded = self.having("Degree=Sup", "=Neg") != other.having("Degree=Sup", "=Neg")
        return (
            (kept == persons or (self.is_question and not (kept or self.having("Person=2"))))
            and names_alike
            and not (adverbs or is_graded)
        )
