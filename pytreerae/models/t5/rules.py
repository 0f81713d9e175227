"""Holding a search to what was read from the vector.

T5 splits words otherwise than the reading does, so a hypothesis is matched to the pieces letter by
letter. A word is charged for when it ends, or as soon as no unused pieces can spell it.
"""

from __future__ import annotations

import functools
import itertools
import math
import re
import unicodedata
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from pytreerae.models.t5.prompts import Kind, Prompt
from pytreerae.models.t5.spelling import CONTINUES, SPACE

_SHORT_WORD = 3  # letters. Such words are mostly those of grammar, which a reading counts badly.
_USUAL_WORD = 6  # letters. A longer stray word costs more, or it would go on for ever.
_LONGEST_STRAY = 16  # letters
_STUTTER = re.compile(r"(.{2,8})\1\1")
_STOPS = (".", "?", "!")
_SEGMENT = re.compile(r"[^\W_]+|.")
_DIGIT = re.compile(r"\d")
_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
# "One" is left out, for it is as often a pronoun.
_NUMBER_WORDS = frozenset(
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred "
    "thousand million billion".split()
)


class Rules(NamedTuple):
    """What a sentence pays, in nats, for departing from its prompt. A cost may be infinite.

    Whatever the costs, it may hold no number that was not read, and may repeat a word or a sign at
    once, or a pair of words, only if the reading holds them that often.

    Attributes:
        stray: For a word that the pieces do not spell.
        excess: For a word that is used more often than the reading holds it; a stray word, twice.
        missing: For a piece that is left unused, times its amount.
        punctuation: For a sign that was not read or is left unused, if any sign was read.
        pairs: For a word, by the one before it. Both are as `plain_words` gives them, and the
            first word comes after "". A cost below zero is a reward.
        other_pair: For a word that `pairs` does not have after the one before it.
    """

    stray: float = 0.0
    excess: float = 0.0
    missing: float = 0.0
    punctuation: float = 0.0
    pairs: Mapping[str, Mapping[str, float]] = MappingProxyType({})
    other_pair: float = 0.0


DEFAULT_RULES: dict[Kind, Rules] = {
    "exact": Rules(stray=8.0, excess=8.0, missing=8.0, punctuation=3.0),
    "rough": Rules(stray=0.5, excess=4.0, missing=1.0),
    "centre": Rules(excess=8.0),
    "between": Rules(excess=8.0),
}


class Progress(NamedTuple):
    """How far a hypothesis has come."""

    left: tuple[int, ...]  # how many more times each piece may be used
    words: tuple[str, ...] = ()  # those that have ended
    letters: str = ""  # of the word that has not
    cost: float = 0.0  # of the words that have ended
    signs: str = ""  # since the last of those


class Referee:
    """Applies rules to the hypotheses of one prompt.

    Args:
        prompt: What was read.
        rules: The costs.

    Attributes:
        start: The progress of an empty hypothesis.
        most_reward: By how much one token can lower the cost of a hypothesis.
    """

    def __init__(self, prompt: Prompt, rules: Rules) -> None:
        self._rules = rules
        amounts: dict[str, float] = {}
        for piece, amount in prompt.largest_first():
            segments = _segments(piece.removeprefix(CONTINUES))
            for place, segment in enumerate(segments):
                continues = place == 0 and piece.startswith(CONTINUES) and segment.isalnum()
                key = CONTINUES + segment if continues else segment
                amounts[key] = amounts.get(key, 0.0) + amount
        amounts.pop(SPACE, None)

        self._numbers = {piece: number for number, piece in enumerate(amounts)}
        if "n" in amounts:  # a treebank parts "don't" before it
            self._numbers.setdefault(CONTINUES + "n", self._numbers["n"])
        self._starting_with: dict[str, list[int]] = {}
        for piece, number in self._numbers.items():
            for end in range(1, len(piece) + 1):
                self._starting_with.setdefault(piece[:end], []).append(number)
        self._is_exact = prompt.kind == "exact"
        self._stops = [self._numbers[sign] for sign in _STOPS if sign in amounts]
        self._are_signs = [not piece[-1].isalnum() for piece in amounts]
        self._sign_cost = rules.punctuation if any(self._are_signs) else 0.0
        self._costs_of_missing = [
            (rules.missing if piece[-1].isalnum() else self._sign_cost) * min(amount, 1.0)
            for piece, amount in amounts.items()
        ]
        self.start = Progress(tuple(max(1, round(amount)) for amount in amounts.values()))
        self._whole_reading = self.start.left
        pair_costs = (cost for costs in rules.pairs.values() for cost in costs.values())
        self.most_reward = -2 * min(0.0, min(pair_costs, default=0.0))  # one word's, and the next's

    def advance(self, progress: Progress, token: str) -> tuple[Progress, float]:
        """Adds a token, by its spelling. Also gives the hypothesis's cost so far."""
        for segment in _segments(token):
            if segment.isalnum():
                progress = progress._replace(letters=progress.letters + segment)
                continue
            progress = self._end_word(progress)
            if segment != SPACE:
                progress = self._add_sign(progress, segment)
        if not progress.letters:
            return progress, progress.cost
        if not self._can_begin(progress.letters, progress.left):
            return progress, self._end_word(progress).cost
        successors = self._successors(progress).items()
        costs = [cost for word, cost in successors if word.startswith(progress.letters)]
        return progress, progress.cost + min(costs, default=self._rules.other_pair)

    def finish(self, progress: Progress) -> float:
        """The cost of a hypothesis that ends here. One without a word is forbidden."""
        progress = self._end_word(progress)
        if not progress.words:
            return math.inf
        return progress.cost + self._cost_of_unused(progress.left)

    def _end_word(self, progress: Progress) -> Progress:
        word = progress.letters
        if not word:
            return progress
        words = (*progress.words, word)
        cost = progress.cost + self._successors(progress).get(word, self._rules.other_pair)
        left = self._spend(word, progress.left)
        if left is not None:
            return Progress(left, words, "", cost)
        return Progress(progress.left, words, "", cost + self._cost_of_extra(words))

    def _successors(self, progress: Progress) -> Mapping[str, float]:
        """What some words cost after the last one that has ended."""
        return self._rules.pairs.get(progress.words[-1] if progress.words else "", {})

    def _add_sign(self, progress: Progress, sign: str) -> Progress:
        left = self._spend(sign, progress.left)
        signs = progress.signs + sign
        if left is not None:
            progress = progress._replace(left=left, signs=signs)
            is_last_stop = sign in _STOPS and not any(left[number] for number in self._stops)
            return self._closed(progress) if is_last_stop and self._is_exact else progress
        cost = math.inf if sign in progress.signs else self._sign_cost
        return progress._replace(cost=progress.cost + cost, signs=signs)

    def _closed(self, progress: Progress) -> Progress:
        """Pays for the unused words now, or the search would heap them up after the stop."""
        left = tuple(
            count * is_sign for count, is_sign in zip(progress.left, self._are_signs, strict=True)
        )
        cost = self._cost_of_unused(progress.left) - self._cost_of_unused(left)
        return progress._replace(left=left, cost=progress.cost + cost)

    def _cost_of_unused(self, left: tuple[int, ...]) -> float:
        unused = zip(left, self._costs_of_missing, strict=True)
        return sum(count * cost for count, cost in unused if count)

    def _cost_of_extra(self, words: tuple[str, ...]) -> float:
        """Of the last word, which no unused pieces spell."""
        word = words[-1]
        is_repeated = word in words[:-1]
        if is_repeated:
            earlier_pairs = itertools.pairwise(words[:-1])
            if word == words[-2] or (words[-2], word) in earlier_pairs:
                return math.inf
        was_read = self._spend(word, self._whole_reading) is not None
        if word in _NUMBER_WORDS or _DIGIT.search(word):
            return self._rules.excess if was_read else math.inf
        if len(word) > _LONGEST_STRAY or _STUTTER.search(word):
            return math.inf
        if not was_read and not is_repeated:
            return self._rules.stray * max(1, len(word) / _USUAL_WORD)
        if len(word) <= _SHORT_WORD:
            return min(self._rules.stray, self._rules.excess)
        return self._rules.excess

    def _spend(self, letters: str, left: tuple[int, ...]) -> tuple[int, ...] | None:
        """What is left after spelling these letters, with the longest pieces first; or None."""
        for end in range(len(letters), _first_letter(letters), -1):
            number = self._numbers.get(letters[:end])
            if number is None or not left[number]:
                continue
            fewer = (*left[:number], left[number] - 1, *left[number + 1 :])
            rest = letters[end:]
            if not rest:
                return fewer
            after = self._spend(CONTINUES + rest, fewer)
            if after is not None:
                return after
        return None

    def _can_begin(self, letters: str, left: tuple[int, ...]) -> bool:
        """Whether unused pieces spell something that begins with these letters."""
        if any(left[number] for number in self._starting_with.get(letters, ())):
            return True
        for end in range(len(letters) - 1, _first_letter(letters), -1):
            number = self._numbers.get(letters[:end])
            if number is not None and left[number]:
                fewer = (*left[:number], left[number] - 1, *left[number + 1 :])
                if self._can_begin(CONTINUES + letters[end:], fewer):
                    return True
        return False


def plain_words(text: str) -> list[str]:
    """Its runs of letters and digits, without case or accents."""
    return list(filter(str.isalnum, _segments(text)))


def _first_letter(piece: str) -> int:
    return len(CONTINUES) if piece.startswith(CONTINUES) else 0


@functools.lru_cache(1 << 14)
def _segments(spelling: str) -> tuple[str, ...]:
    """Runs of letters and digits, without case or accents, and each other character alone."""
    decomposed = unicodedata.normalize("NFD", spelling.lower().translate(_QUOTES))
    plain = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return tuple(_SEGMENT.findall(plain.replace(" ", SPACE)))
