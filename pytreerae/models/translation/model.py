"""A model of any kind with its text preparation: the one scoring interface."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from pytreerae.arrays import Array, Ints, in_lists, offsets_of
from pytreerae.errors import UsageError, warn
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.examples import Examples
from pytreerae.models.translation.lengths import LengthModel
from pytreerae.models.translation.lexicon import UNKNOWN_ROW, Lexicon
from pytreerae.nn.kneser_ney import KneserNey
from pytreerae.text.tokenise import looks_raw
from pytreerae.text.tree import MOST_WORDS

_PART_ROWS = 4096


class Row(NamedTuple):
    source: str
    target: str
    label: str = ""


@dataclass(frozen=True)
class Score:
    """`log_probability` sums `word_scores`, whose last is for the end of the sentence, and the
    `length_score`, which is zero unless the model is told the length."""

    log_probability: float
    words: list[str]
    word_scores: list[float]
    length_score: float
    unknown: int


@dataclass(frozen=True)
class Perplexity:
    """`words` counts the end of each sentence. With subwords, it still counts whole words."""

    perplexity: float
    perplexity_with_length: float
    log_probability: float  # with no length term
    words: int
    unknown: int
    sentences: int


class LongSentence(UsageError):
    """Its one argument is the sentence, by which a command can find the line."""

    cause = f"has more than {MOST_WORDS:,} tokens; give one sentence at a time"

    def __str__(self) -> str:
        return f"the sentence that begins {self.args[0][:40]!r} {self.cause}"


class Scorer(Protocol):
    @property
    def values(self) -> dict[str, Array]: ...

    def log_probabilities(self, examples: Examples) -> Array:
        """Of each target token."""


class NgramScorer(KneserNey):
    def log_probabilities(self, examples: Examples) -> Array:
        return self.of_sequences(examples.targets)


@dataclass
class Reader:
    """Turns rows of text into examples."""

    config: TranslationConfig
    source: Lexicon
    target: Lexicon
    labels: list[str]

    def read(self, rows: Sequence[Row]) -> tuple[Examples, list[list[str]]]:
        """The examples, and the words of each target."""
        groups = itertools.groupby(rows, lambda row: (row.source, row.label.strip()))
        shared = [(source, label, sum(1 for _ in members)) for (source, label), members in groups]
        lines = [source for source, _, _ in shared], [row.target for row in rows]
        for side, lexicon, text in zip(
            ("source", "target"), (self.source, self.target), lines, strict=True
        ):
            if not lexicon.preparation.raw and looks_raw(text):
                warn(f"the model was trained on tokenised text, but this {side} text looks raw")
        numbers = {label: number for number, label in enumerate(self.labels, 1)}
        if strangers := {label for _, label, _ in shared if label} - numbers.keys():
            warn(f"the model has no label {min(strangers)!r}, which reads as none")
        words = list(map(self.target.preparation.words, lines[1]))
        examples = Examples(
            self.source.encode(map(self.source.preparation.words, lines[0])),
            np.array([numbers.get(label, 0) for _, label, _ in shared], np.int32),
            np.repeat(np.arange(len(shared)), [size for _, _, size in shared]),
            self.target.encode(words).padded(0, 1),
        )
        counts = examples.sources.lengths, examples.targets.lengths - 1
        for text, lengths in zip(lines, counts, strict=True):
            if (too_long := np.flatnonzero(lengths > MOST_WORDS)).size:
                raise LongSentence(text[too_long[0]])
        return examples, words


@dataclass
class Model(Reader):
    lengths: LengthModel
    scorer: Scorer
    shortlists: Ints | None = None  # for each source word, the target words that go with it

    def scores(self, rows: Iterable[Row]) -> Iterator[Score]:
        for part in in_lists(rows, _PART_ROWS):
            examples, sentences = self.read(part)
            targets = examples.targets
            tokens = self.scorer.log_probabilities(examples).astype(float)
            starts, length_scores = targets.offsets[:-1], np.zeros(len(part))
            if self.config.is_told_length:
                source_lengths = examples.sources.lengths[examples.source_of]
                length_scores = self.lengths.log_probabilities(source_lengths, targets.lengths - 1)
            totals = np.add.reduceat(tokens, starts) + length_scores
            unknown = np.add.reduceat(targets.ids == UNKNOWN_ROW, starts, dtype=np.int64)
            if self.config.subwords:
                pieces = [
                    n for s in sentences for n in (*(len(self.target.split(w)) for w in s), 1)
                ]
                tokens = np.add.reduceat(tokens, offsets_of(np.array(pieces))[:-1])
            by_word, start = tokens.tolist(), 0
            figures = zip(totals.tolist(), length_scores.tolist(), unknown.tolist(), strict=True)
            for words, (total, length_score, count) in zip(sentences, figures, strict=True):
                end = start + len(words) + 1
                yield Score(total, words, by_word[start:end], length_score, count)
                start = end

    def perplexity(self, rows: Iterable[Row]) -> Perplexity:
        return perplexity_of(self.scores(rows))


def perplexity_of(scores: Iterable[Score]) -> Perplexity:
    total, length_total, words, unknown, sentences = 0.0, 0.0, 0, 0, 0
    for score in scores:
        total += score.log_probability
        length_total += score.length_score
        words += len(score.word_scores)
        unknown += score.unknown
        sentences += 1
    if not sentences:
        raise UsageError("there are no sentences to score")
    plain = total - length_total
    return Perplexity(_exp(-plain / words), _exp(-total / words), plain, words, unknown, sentences)


def _exp(value: float) -> float:
    return math.exp(min(value, 700))
