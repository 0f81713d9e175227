"""The small writer on the meaning space, and the ranking of what it writes."""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Floats, Longs, Mask, nonzero_rows, row_dots, unit_rows
from pytreerae.formats.model_file import ModelFile, refusing_damage
from pytreerae.lazy import cached_property
from pytreerae.models.meaning.network import MeaningNetwork
from pytreerae.models.protocols import Judge
from pytreerae.models.writer.model import BagWriter, Beam, Candidate
from pytreerae.models.writer.readout import Dictionary
from pytreerae.tasks.semantic.soundness import has_content, repeats, wholeness
from pytreerae.text.corpus import Strings, columns_of, corpus_of
from pytreerae.text.decoded import Decoded
from pytreerae.text.redaction import looks_like_code, private_spans
from pytreerae.text.sentences import Parse
from pytreerae.text.wellformed import could_be_sentence

_ROWS = "dictionary_rows"
_PRIVATE_WORDS = "private_words"
_UNREDACTED_WORDS = "unredacted_words"  # the size of a text whose every word is in the vocabulary
_PART_ROWS = 256
_WHOLE_REWARD = 3.0
_REPEAT_PENALTY = 2.0
# The weight of nearness, as in `Beam`. More would cram a blend's words in; a judge knows better.
_NEARNESS = 2.0
_JUDGED_NEARNESS = 5.0
_SLACK = 0.02
_WIDENING = 4  # of the beam, on a second try


class BagsAndStructures(NamedTuple):
    """Meanings as the writer reads them."""

    bags: Floats  # of unit length
    structures: Floats  # scaled so that a sentence's own has unit length too


def bags_and_structures(meaning: MeaningNetwork, vectors: Floats) -> BagsAndStructures:
    """Parts some meanings, and leaves out their polarity."""
    config = meaning.config
    bags, structures = np.hsplit(vectors[:, :-1], [config.bag_size])
    bag_share = 1 - config.structure_share - config.negation_share
    usual_lengths = math.sqrt(config.structure_share / bag_share) * np.linalg.norm(bags, axis=1)
    lengths = np.maximum(usual_lengths, np.linalg.norm(structures, axis=1))
    return BagsAndStructures(unit_rows(bags), structures / np.maximum(lengths, 1e-20)[:, None])


def dictionary_of(meaning: MeaningNetwork, rows: Array | None = None) -> Dictionary:
    """What each word that can be written, or each of some `rows`, adds to a meaning."""
    chosen = slice(None) if rows is None else rows
    vectors, weights, arc_ends = meaning.dictionary()
    return Dictionary(vectors=vectors[chosen], weights=weights[chosen], arc_ends=arc_ends[chosen])


def with_private_words(file: ModelFile, is_private: Mask) -> ModelFile:
    """A writer's file, marked with the words that it may never write."""
    if is_private.any():
        file.tensors[_PRIVATE_WORDS] = is_private.astype(np.uint8)
    return file


class FluentWriter:
    """A `Writer` that reads the words out of a meaning, and has a small network order them.

    With a parser, the candidates are encoded again. Without, only their words are compared.
    """

    def __init__(self, file: ModelFile, meaning: MeaningNetwork, parse: Parse | None) -> None:
        self._file = file
        self._meaning = meaning
        self._parse = parse

    @cached_property
    def model(self) -> BagWriter:
        """Its dictionary takes a moment to make, and encoding needs none."""
        with refusing_damage("the model's writer"):
            return BagWriter.from_file(self._file, dictionary_of(self._meaning, self._rows))

    @cached_property
    def words(self) -> list[str]:
        """Those that it knows, by its ids."""
        words = self._meaning.dictionary_words
        return words if self._rows is None else [words[row] for row in self._rows.tolist()]

    @cached_property
    def is_private(self) -> Mask:
        """For each of its words, whether that may never be written."""
        is_private = np.array([_is_secret(word) for word in self.words])
        if _PRIVATE_WORDS in self._file.tensors:
            is_private |= self._file.tensor(_PRIVATE_WORDS, np.uint8, (len(self.words),)) > 0
        if _UNREDACTED_WORDS in self._file.settings:
            # Adapting scales the counts of the new text's words, to weigh as much as the old.
            counts = self._meaning.lexicon.vocabulary.counts
            count_of_one = max(1, counts.sum() // self._file.settings[_UNREDACTED_WORDS] // 2)
            is_private[1:] |= np.isin(counts[1 : len(self.words)], [1, count_of_one])
        return is_private

    def file_for(self, meaning: MeaningNetwork) -> ModelFile:
        """The file of this very writer, for a meaning that has its words in another order."""
        file = self.model.to_file()
        file.tensors[_ROWS] = meaning.rows_of(Strings.of(self.words))
        return with_private_words(file, self.is_private)

    @cached_property
    def _rows(self) -> Array | None:
        """Of its words in the meaning's dictionary, unless those are its ids."""
        if _ROWS not in self._file.tensors:
            return None
        with refusing_damage("the model's writer"):
            rows = self._file.tensor(_ROWS, np.int32, (None,))
            if not 0 <= rows.min() <= rows.max() < len(self._meaning.dictionary_words):
                raise ValueError("it has words that the model lacks")
        return rows

    def write(self, meanings: Floats, n: int, judge: Judge | None = None) -> list[list[Decoded]]:
        """Up to `n` distinct sentences for each meaning of unit length, and none for zeros."""
        lists: list[list[Decoded]] = [[] for _ in meanings]
        results = Beam().results * (3 if judge else 1) + 2 * (n - 1)
        narrow = Beam(width=max(Beam().width, n), results=results)
        wide = Beam(width=max(_WIDENING * Beam().width, n), results=_WIDENING * results)
        rows = np.flatnonzero(nonzero_rows(meanings))
        for beam, unwanted in ((narrow, None), (wide, self.is_private)):
            for start in range(0, len(rows), _PART_ROWS):
                part = rows[start : start + _PART_ROWS]
                for row, sentence in self._ranked(meanings, part, beam, unwanted, judge):
                    if len(lists[row]) < n and sentence not in lists[row]:
                        lists[row].append(sentence)
            rows = np.array([row for row in rows if not lists[row]], np.int64)
        return lists

    def _ranked(
        self, meanings: Floats, part: Longs, beam: Beam, unwanted: Mask | None, judge: Judge | None
    ) -> list[tuple[int, Decoded]]:
        """The sentences for some rows of `meanings`, best first, each with its row."""
        bags, structures = bags_and_structures(self._meaning, meanings[part])
        lists = self.model.write(bags, structures, beam, unwanted)
        lists = [list(filter(self._may_be_said, candidates)) for candidates in lists]
        rows = np.repeat(part, [len(candidates) for candidates in lists])
        candidates = list(itertools.chain.from_iterable(lists))
        if not candidates:
            return []

        texts = [candidate.tree.text for candidate in candidates]
        trees = self._parse(texts) if self._parse else columns_of(c.tree for c in candidates)
        encoded = self._meaning.encode(trees)
        if self._parse:
            cosines = row_dots(encoded, meanings[rows])
            # A word that is crammed in brings the bag nearer, but not the arcs.
            nearness = (cosines + row_dots(self._arcs(encoded), self._arcs(meanings[rows]))) / 2
        else:
            cosines = np.array([candidate.cosine for candidate in candidates])
            nearness = cosines
        if judge:
            nearness = judge(rows, texts, encoded)

        scores = np.array([candidate.fluency for candidate in candidates])
        scores -= (_JUDGED_NEARNESS if judge else _NEARNESS) * np.log(1 + _SLACK - nearness)
        scores -= _REPEAT_PENALTY * repeats(trees)
        if judge and self._parse:  # a blurred vector is often nearest to a fragment
            scores += _WHOLE_REWARD * wholeness(trees)

        corpus = corpus_of(trees)
        distances = np.sqrt(np.maximum(2 - 2 * cosines, 0)).tolist()
        order = np.argsort(-scores, kind="stable")
        return [
            (int(rows[at]), Decoded(corpus[at], distances[at], "fluent"))
            for at in order[has_content(trees)[order]].tolist()
        ]

    def _may_be_said(self, candidate: Candidate) -> bool:
        if self.is_private[candidate.words].any() or private_spans(candidate.tree.text):
            return False
        return could_be_sentence(candidate.tree.words)

    def _arcs(self, meanings: Floats) -> Floats:
        return unit_rows(bags_and_structures(self._meaning, meanings).structures)


def _is_secret(word: str) -> bool:
    return not word.isalpha() and (looks_like_code(word) or bool(private_spans(word)))
