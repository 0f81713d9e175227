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
from pytreerae.models.translation.lexicon import Lexicon
from pytreerae.models.translation.preparation import PLACEHOLDERS, words_of_sides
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
    `length_score`, which is zero unless the model is told the length. `unknown` counts the
    tokens that were scored only as a class: unknown words, long numbers and addresses."""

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

    def read(self, rows: Sequence[Row], redact: bool = False) -> tuple[Examples, list[list[str]]]:
        """Reads rows as the model does. Adjacent ones with one source and label share those.

        Args:
            rows: The text.
            redact: Hide long numbers and addresses even if there are no placeholders for them.

        Returns:
            The examples, and the words of each target, with any placeholders.

        Raises:
            LongSentence: A side of a row has too many tokens.
        """
        groups = itertools.groupby(rows, lambda row: (row.source, row.label.strip()))
        shared = [(source, label, sum(1 for _ in members)) for (source, label), members in groups]
        sources = [source for source, _, _ in shared]
        targets = [row.target for row in rows]
        source_of = np.repeat(np.arange(len(shared)), [size for _, _, size in shared])
        _warn_if_raw("source", self.source, sources)
        _warn_if_raw("target", self.target, targets)

        source_words, target_words = words_of_sides(
            (self.source.preparation, self.target.preparation),
            sources=sources,
            targets=targets,
            source_of=source_of.tolist(),
            hides=redact or self.source.has_placeholders or self.target.has_placeholders,
        )
        examples = Examples(
            sources=self.source.encode(source_words),
            labels=self._label_numbers([label for _, label, _ in shared]),
            source_of=source_of,
            targets=self.target.encode(target_words).padded(0, 1),
        )
        _refuse_long(sources, examples.sources.lengths)
        _refuse_long(targets, examples.targets.lengths - 1)
        return examples, target_words

    def _label_numbers(self, labels: list[str]) -> Ints:
        numbers = {label: number for number, label in enumerate(self.labels, 1)}
        strangers = set(labels) - numbers.keys() - {""}
        if strangers:
            warn(f"the model has no label {min(strangers)!r}, which reads as none")
        return np.array([numbers.get(label, 0) for label in labels], np.int32)


def _warn_if_raw(side: str, lexicon: Lexicon, lines: list[str]) -> None:
    if not lexicon.preparation.raw and looks_raw(lines):
        warn(f"the model was trained on tokenised text, but this {side} text looks raw")


def _refuse_long(lines: list[str], lengths: Array) -> None:
    too_long = np.flatnonzero(lengths > MOST_WORDS)
    if len(too_long):
        raise LongSentence(lines[too_long[0]])


@dataclass
class Model(Reader):
    """A reader with what scores its examples."""

    lengths: LengthModel
    scorer: Scorer
    shortlists: Ints | None = None  # for each source word, the target words that go with it
    says_private: bool = False  # whether a translation may have an address that its source lacks

    def scores(self, rows: Iterable[Row]) -> Iterator[Score]:
        """The score of each row's target."""
        for part in in_lists(rows, _PART_ROWS):
            yield from self._scores(part)

    def _scores(self, rows: list[Row]) -> Iterator[Score]:
        examples, sentences = self.read(rows)
        targets = examples.targets
        token_scores = self.scorer.log_probabilities(examples).astype(float)
        length_scores = np.zeros(len(rows))
        if self.config.is_told_length:
            source_lengths = examples.sources.lengths[examples.source_of]
            length_scores = self.lengths.log_probabilities(source_lengths, targets.lengths - 1)
        starts = targets.offsets[:-1]
        totals = np.add.reduceat(token_scores, starts) + length_scores
        unknown = np.add.reduceat(self.target.is_unknown[targets.ids], starts, dtype=np.int64)
        word_scores = self._summed_by_word(token_scores, sentences).tolist()

        start = 0
        for row, words, total, length_score, unknown_count in zip(
            rows, sentences, totals.tolist(), length_scores.tolist(), unknown.tolist(), strict=True
        ):
            end = start + len(words) + 1
            has_hidden = unknown_count and not PLACEHOLDERS.keys().isdisjoint(words)
            shown = self.target.preparation.words(row.target) if has_hidden else words
            yield Score(total, shown, word_scores[start:end], length_score, unknown_count)
            start = end

    def _summed_by_word(self, token_scores: Array, sentences: list[list[str]]) -> Array:
        """A score for each word, and for each sentence's end."""
        if not self.config.subwords:
            return token_scores
        piece_counts: list[int] = []
        for words in sentences:
            piece_counts += [len(self.target.split(word)) for word in words]
            piece_counts.append(1)
        return np.add.reduceat(token_scores, offsets_of(np.array(piece_counts))[:-1])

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
