"""The `Writer` of a distilled model."""

from __future__ import annotations

import copy
import itertools
import operator
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pytreerae.arrays import Array, Floats, Longs, nonzero_rows, row_dots, unit_rows
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile, refusing_damage
from pytreerae.lazy import cached_property
from pytreerae.models.distilled.encoder import DistilledEncoder
from pytreerae.models.protocols import Judge
from pytreerae.models.reading.dense import DenseReader
from pytreerae.models.t5.prompts import Prompt
from pytreerae.tasks.semantic.soundness import has_content, has_stop, repeats
from pytreerae.tasks.semantic.writing.gauges import (
    EitherGauge,
    Encode,
    Gauge,
    MeaningGauge,
    VectorGauge,
)
from pytreerae.tasks.semantic.writing.goals import Goal
from pytreerae.tasks.semantic.writing.numbers import has_split_number, without_numbers
from pytreerae.tasks.semantic.writing.readers import READER, Readers
from pytreerae.tasks.semantic.writing.search import Search
from pytreerae.text.corpus import Columns, columns_of, corpus_of
from pytreerae.text.counted_warnings import ignoring_warnings
from pytreerae.text.decoded import Decoded
from pytreerae.text.redaction import private_spans
from pytreerae.text.sentences import Parse, Sentences
from pytreerae.text.tree import tree_of_text
from pytreerae.text.wellformed import could_be_sentence

if TYPE_CHECKING:
    from pytreerae.models.t5.base import Base
    from pytreerae.models.t5.decoder import Candidate, PromptedDecoder

ADAPTER = "adapter"  # the name of the part
ROUNDS = 5
_MOST_ROUNDS = 100
_PART_ROWS = 64
_WIDTH = 8  # of the beam, for a point that no sentence made
_JUDGED_WIDTH = 12
# Such a point's sentences are ranked in nats, so short ones gain. More for nearness crams words in.
_NEARNESS = 14.0
_JUDGED_NEARNESS = 50.0
_SENSE = 0.4
_NEARNESS_BESIDE_SENSE = 10.0  # more of it, or the likeliest sentence would win at any point
_USUAL_NATS = 2.4  # a token
_REPEAT_PENALTY = 4.0
_STOP_REWARD = 1.5
_POLARITY_PENALTY = 12.0
_TOKEN = re.compile(r"\w+|\S")


class OutsideSpace(NamedTuple):
    """Another encoder, as a bridge knows it."""

    encode: Encode
    reader: DenseReader
    centre: Floats  # the mean of its unit vectors


class SearchingWriter:
    """A `Writer` that reads the pieces out of a vector, and has a pretrained decoder say them.

    It seeks the very sentence of a vector that one sentence made. For any other point, fluency
    comes first. The pretrained models are fetched when it first writes.

    Attributes:
        readers: What makes its prompts.
    """

    def __init__(
        self,
        *,
        readers: Readers,
        adapter: ModelFile,
        encoder: DistilledEncoder,
        parse: Parse | None,
    ) -> None:
        self.readers = readers
        self._adapter = adapter
        self._encoder = encoder
        self._config = encoder.network.config
        self._parse = parse or _flat_trees
        self._rounds = ROUNDS

    @cached_property
    def _decoder(self) -> PromptedDecoder:
        from pytreerae.models.t5.decoder import PromptedDecoder  # encoding has no need of it

        with refusing_damage("the writer's adapter"):
            return PromptedDecoder(self._adapter)

    def with_rounds(self, rounds: int) -> SearchingWriter:
        """The same writer, which writes up to so many times for a vector. With 1, it does not edit.

        Raises:
            UsageError: The number is out of range.
        """
        if not 1 <= rounds <= _MOST_ROUNDS:
            raise UsageError(f"rounds must be at least 1 and at most {_MOST_ROUNDS}, not {rounds}")
        changed = copy.copy(self)
        changed._decoder = self._decoder  # so that the base is opened once
        changed._rounds = rounds
        return changed

    @property
    def base(self) -> Base:
        """The pretrained decoder, without the adapter. Raises InputError if it cannot be had."""
        return self._decoder.base

    def write(self, meanings: Floats, n: int, judge: Judge | None = None) -> list[list[Decoded]]:
        """As `Writer.write`. A meaning may be a dense part alone, with zeros for the rest.

        Raises:
            InputError: A pretrained model cannot be had.
        """
        lists: dict[int, list[Decoded]] = {}
        has_dense = nonzero_rows(meanings[:, : self._config.dense_size])
        has_more = nonzero_rows(meanings[:, self._config.dense_size :])
        with ignoring_warnings():  # of candidates, which are not the user's text
            for rows in _parts(has_dense & has_more):
                lists |= self._write_meanings(meanings, rows, n, judge)
            for rows in _parts(has_dense & ~has_more):
                vectors = unit_rows(meanings[rows, : self._config.dense_size])
                gauge = self._dense_gauge(vectors)
                written = self._seek_guessed(vectors, vectors, gauge, self.readers.dense, n)
                lists.update(zip(rows.tolist(), written, strict=True))
        return [lists.get(row, []) for row in range(len(meanings))]

    def write_outside(
        self, vectors: Floats, meanings: Floats, space: OutsideSpace, n: int
    ) -> list[list[Decoded]]:
        """Seeks the sentences of another encoder's unit vectors, given a guess at their meanings.

        Raises:
            InputError: A pretrained model cannot be had.
        """
        lists: dict[int, list[Decoded]] = {}
        with ignoring_warnings():
            for rows in _parts(nonzero_rows(vectors)):
                gauge = VectorGauge(vectors[rows], space.encode, space.centre)
                dense = unit_rows(meanings[rows, : self._config.dense_size])
                written = self._seek_guessed(vectors[rows], dense, gauge, space.reader, n)
                lists.update(zip(rows.tolist(), written, strict=True))
        return [lists.get(row, []) for row in range(len(vectors))]

    def _write_meanings(
        self, meanings: Floats, rows: Longs, n: int, judge: Judge | None
    ) -> dict[int, list[Decoded]]:
        prompts = self.readers.prompts(meanings[rows], are_blurred=judge is not None)
        goals = []
        points = {}
        for row, prompt in zip(rows.tolist(), prompts, strict=True):
            if prompt.kind == "exact":
                goals.append(Goal(row, prompt, None))
            elif prompt.kind == "rough":
                (estimate,) = self.readers.dense.estimates(prompt.vector[None])
                goals.append(Goal(row, prompt, estimate))
            else:
                points[row] = without_numbers(prompt) if has_split_number(prompt) else prompt

        lists = self._write_points(meanings, points, n, judge)
        gauge = MeaningGauge(meanings, self._meanings_of, self._config)
        for goal, texts in zip(goals, self._seek(goals, gauge, self.readers.dense, n), strict=True):
            if texts:
                cosines = row_dots(self._meanings_of(texts), meanings[[goal.row] * len(texts)])
                lists[goal.row] = self._decoded(texts, cosines)
        return lists

    # One sentence's vector

    def _seek_guessed(
        self, vectors: Floats, dense: Floats, gauge: Gauge, reader: DenseReader, n: int
    ) -> list[list[Decoded]]:
        """For `vectors` that the `reader` reads. The decoder is shown `dense` in their place."""
        estimates = reader.estimates(vectors)
        goals = [
            Goal(row, self.readers.rough_prompt(dense[row], reading), estimates[row])
            for row, reading in enumerate(reader.read(estimates))
        ]
        lists = []
        for goal, texts in zip(goals, self._seek(goals, gauge, reader, n), strict=True):
            gaps = np.array([goal.attempts[text].gap for text in texts])
            lists.append(self._decoded(texts, 1 - gaps) if texts else [])
        return lists

    def _seek(
        self, goals: list[Goal], gauge: Gauge, reader: DenseReader, n: int
    ) -> list[list[str]]:
        """Each goal's best texts."""
        search = Search(
            decoder=self._decoder,
            readers=self.readers,
            pieces=self._encoder.network.pieces,
            gauge=gauge,
            reader=reader,
        )
        search.run(goals, self._rounds, n)
        lists = []
        for goal in goals:
            texts = [
                attempt.text
                for attempt in goal.best_first()
                if _may_be_said(attempt.text, attempt.is_reached or goal.prompt.kind == "exact")
            ]
            lists.append(_distinct(texts)[:n])
        return lists

    def _dense_gauge(self, vectors: Floats) -> Gauge:
        """A dense part alone may be the teacher's or the student's."""

        def by_student(texts: list[str]) -> Floats:
            return unit_rows(self._meanings_of(texts)[:, : self._config.dense_size])

        def by_teacher(texts: list[str]) -> Floats:
            return self._encoder.teacher(texts)

        student = VectorGauge(vectors, by_student)
        if self._encoder.network.teacher_name is None:
            return student
        return EitherGauge(VectorGauge(vectors, by_teacher), student, len(vectors))

    # Any other point

    def _write_points(
        self, meanings: Floats, prompts: dict[int, Prompt], n: int, judge: Judge | None
    ) -> dict[int, list[Decoded]]:
        """`prompts` are by the row of their meaning."""
        width = max(2 * n, _JUDGED_WIDTH if judge else _WIDTH)
        written = self._decoder.write(list(prompts.values()), width)
        found = [
            (row, candidate)
            for row, candidates in zip(prompts, written, strict=True)
            for candidate in candidates
            if _may_be_said(candidate.text, is_sure=False)
        ]
        if not found:
            return {}
        rows = np.array([row for row, _ in found])
        texts = [candidate.text for _, candidate in found]
        trees = self._parse(texts)
        encoded = self._encoder.encode(Sentences(texts=texts, trees=trees, parse=self._parse))
        cosines = row_dots(encoded, meanings[rows])

        scores = np.array([candidate.log_probability for _, candidate in found])
        scores += _JUDGED_NEARNESS * judge(rows, texts, encoded) if judge else _NEARNESS * cosines
        # The words of two unrelated sentences invite nonsense, and those of a cluster do not.
        is_mixed = np.array([prompts[row].kind == "between" for row, _ in found])
        if is_mixed.any():
            senses = self._senses(list(itertools.compress(found, is_mixed)))
            scores[is_mixed] += _SENSE * senses + _NEARNESS_BESIDE_SENSE * cosines[is_mixed]
        scores += _STOP_REWARD * has_stop(trees) - _REPEAT_PENALTY * repeats(trees)
        is_negated = self.readers.polarities(encoded) < 0.99
        for place, row in enumerate(rows.tolist()):
            if prompts[row].negated not in (None, is_negated[place]):
                scores[place] -= _POLARITY_PENALTY

        corpus = corpus_of(trees)
        distances = _distances(cosines)
        order = np.argsort(-scores, kind="stable")
        by_row: dict[int, dict[str, Decoded]] = {row: {} for row in prompts}
        for place in order[has_content(trees)[order]].tolist():
            sentence = Decoded(corpus[place], distances[place], "fluent")
            by_row[rows[place]].setdefault(_key_of(sentence), sentence)
        return {row: list(sentences.values())[:n] for row, sentences in by_row.items()}

    def _senses(self, found: list[tuple[int, Candidate]]) -> Array:
        """How much likelier each is, with no prompt, than a usual sentence of its length."""
        by_row = itertools.groupby(found, key=operator.itemgetter(0))
        groups = [[candidate.text for _, candidate in group] for _, group in by_row]
        log_probabilities = np.concatenate(self._decoder.score_unprompted(groups))
        lengths = np.array([candidate.tokens for _, candidate in found])
        return np.asarray(log_probabilities + _USUAL_NATS * lengths)

    def _meanings_of(self, texts: list[str]) -> Floats:
        return self._encoder.encode(Sentences(texts=texts, parse=self._parse))

    def _decoded(self, texts: list[str], cosines: Array) -> list[Decoded]:
        pairs = zip(corpus_of(self._parse(texts)), _distances(cosines), strict=True)
        return [Decoded(tree, distance, "fluent") for tree, distance in pairs]


def open_writer(
    file: ModelFile, encoder: DistilledEncoder, parse: Parse | None
) -> SearchingWriter | None:
    """The writer of a distilled model's file, if that has an adapter."""
    adapter = file.part(ADAPTER)
    if adapter is None:
        return None
    return SearchingWriter(
        readers=Readers(file.needed_part(READER), encoder.network),
        adapter=adapter,
        encoder=encoder,
        parse=parse,
    )


def _parts(is_chosen: Array) -> Iterator[Longs]:
    rows = np.flatnonzero(is_chosen)
    return (rows[start : start + _PART_ROWS] for start in range(0, len(rows), _PART_ROWS))


def _flat_trees(texts: list[str]) -> Columns:
    """For a model with no parser, whose writer can then compare little but the words."""
    return columns_of(map(tree_of_text, texts))


def _may_be_said(text: str, is_sure: bool) -> bool:
    """An open quote, a long number or an address passes only if it is surely the vector's."""
    if is_sure:
        return any(map(str.isalnum, text))
    return could_be_sentence(_TOKEN.findall(text)) and not private_spans(text)


def _key_of(text: str) -> str:
    """Sentences that differ only in case and marks count as one."""
    return "".join(filter(str.isalnum, text.lower()))


def _distinct(texts: list[str]) -> list[str]:
    firsts: dict[str, str] = {}
    for text in texts:
        firsts.setdefault(_key_of(text), text)
    return list(firsts.values())


def _distances(cosines: Array) -> list[float]:
    return list(np.sqrt(np.maximum(2 - 2 * cosines, 0)).tolist())
