"""Cutting text into sentences, tokens and words, by linear classifiers over hashed spans.

One decides what starts at each character inside a stretch without spaces. Another decides whether
a token stands for other words, as French "du" does, and a third whether it ends a sentence.
csrc/parsing/features.cpp has what they read.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Ints, Longs, Mask, hashes_of
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.parser.characters import describe
from pytreerae.models.parser.spacing import IrregularSpace, prepare, single_spaced
from pytreerae.models.parser.whole_tokens import whole_tokens
from pytreerae.nn.parameters import Parameters, Spec, Specs, stored_values
from pytreerae.text.corpus import Strings, spaces_column

NOTHING, TOKEN, WORD = range(3)  # what starts at a character; a WORD goes on in the same token
_MULTIPLIERS = hashes_of(np.arange(64)) | np.uint64(1)


def tokenizer_specs(bits: int, rate: float = 0) -> Specs:
    """The tables of the three classifiers, of which the largest has 2 ** `bits` rows."""
    shapes = {"gaps": (1 << bits, 3), "expands": (1 << bits - 4, 2), "ends": (1 << bits - 1, 2)}
    return {name: Spec(shape, rate=rate, epsilon=0.1) for name, shape in shapes.items()}


def table_rows(features: Array, table_size: int) -> Ints:
    """The row of scores that each feature picks. Each column of `features` has its own hash."""
    shift = np.uint64(65 - table_size.bit_length())
    rows = (features * _MULTIPLIERS[: features.shape[1]]) >> shift
    return np.asarray(rows, np.int32)


class Words(NamedTuple):
    """Lines cut into words. All but `spans` are as in `Columns`."""

    forms: Strings
    spans: Ints  # a row for each word: its start and end in the prepared text
    space_after: Mask
    offsets: Longs
    multiwords: Longs
    spaces: Strings | None = None


def cut_words(text: str, marks: Array, expansions: dict[int, list[str]] | None = None) -> Words:
    """Cuts a prepared text where it is marked.

    Args:
        text: Single-spaced lines, each with its line end.
        marks: What starts at each character, in one byte.
        expansions: For the place where a token starts, the words that it stands for.

    Returns:
        The words, without their irregular white space.
    """
    cut = _core.cut_words(text, marks, expansions or {})
    names, ids, spans, space_after, offsets, multiwords = cut
    return Words(Strings(ids, names), spans, space_after, offsets, multiwords)


class Tokenizer:
    """Threads may share one.

    Args:
        parameters: The tables of `tokenizer_specs`.
        seams: The sorted contexts in which the treebank cuts between two cased letters.
        expansions: The words of each lower-cased token that is not just their sum.
    """

    def __init__(
        self, parameters: Parameters, seams: Longs, expansions: dict[str, list[str]]
    ) -> None:
        self.parameters = parameters
        self.seams = seams
        self.expansions = expansions

    def to_file(self, file: ModelFile) -> None:
        """Adds its tensors to a parser's file."""
        file.tensors |= self.parameters.values
        file.tensors["seams"] = self.seams
        rows = ["\t".join([token, *words]) for token, words in self.expansions.items()]
        file.put_strings("expansions", rows)

    @staticmethod
    def from_file(file: ModelFile) -> Tokenizer:
        """Opens it from a parser's file. Raises ValueError or KeyError if it is damaged."""
        specs = tokenizer_specs(bits=len(file.tensors["gaps"]).bit_length() - 1)
        parameters = Parameters(specs, stored_values(specs, file))
        seams = file.tensor("seams", np.int64, (None,))
        rows = (line.split("\t") for line in file.strings("expansions"))
        expansions = {token: words for token, *words in rows}
        if not all(len(words) > 1 and all(words) for words in expansions.values()):
            raise ValueError("a multiword token lacks its words")
        return Tokenizer(parameters, seams, expansions)

    def words(self, lines: Sequence[str]) -> Words:
        """The words of each line, which together with their spacing hold all of its characters."""
        text, irregular = prepare(lines)
        marks = self._marks(text)
        # No token may hide white space that is not one blank.
        for space in irregular:
            marks[space.place] = TOKEN

        words = cut_words(text, marks)
        expansions = self._chosen_expansions(text, marks, words)
        if expansions:
            words = cut_words(text, marks, expansions)
        return words._replace(spaces=_spaces_column(words, irregular)) if irregular else words

    def split(self, paragraph: str) -> list[str]:
        """Its sentences, single-spaced."""
        # Signs are not set apart, since a blank after an opening quote would look like an end.
        text = single_spaced(paragraph) + "\n"
        marks = self._marks(text)
        marks[marks == WORD] = NOTHING
        tokens = cut_words(text, marks).spans
        if not len(tokens):
            return []
        is_last = self._decide("ends", text, tokens)
        bounds = [0, *tokens[1:, 0][is_last[:-1]].tolist(), len(text)]
        return [text[start:end].strip() for start, end in itertools.pairwise(bounds)]

    def _marks(self, text: str) -> Array:
        """What starts at each character."""
        wholes = np.array(list(whole_tokens(text)), np.int32).reshape(-1, 2)
        return _core.mark_tokens(text, describe, self.seams, self.parameters.tables["gaps"], wholes)

    def _chosen_expansions(self, text: str, marks: Array, words: Words) -> dict[int, list[str]]:
        """The words of each token that stands for others here, by where it starts."""
        if not self.expansions:
            return {}
        may_expand = [form.lower() in self.expansions for form in words.forms.names]
        if not any(may_expand):
            return {}
        candidates = np.flatnonzero(np.array(may_expand)[words.forms.ids])
        starts, ends = words.spans[candidates].T
        candidates = candidates[(marks[starts] == TOKEN) & (marks[ends] != WORD)]
        chosen = candidates[self._decide("expands", text, words.spans[candidates])]
        expanded = map(self._expanded, words.forms[chosen])
        return dict(zip(words.spans[chosen, 0].tolist(), expanded, strict=True))

    def _expanded(self, token: str) -> list[str]:
        words = self.expansions[token.lower()]
        if token.isupper():
            return [word.upper() for word in words]
        if token[0].isupper():
            return [words[0].capitalize(), *words[1:]]
        return words

    def _decide(self, classifier: str, text: str, tokens: Ints) -> Mask:
        """For each token, given as its start and end, whether the classifier says yes."""
        table = self.parameters.values[classifier]
        rows = table_rows(_core.token_features(text, describe, tokens), len(table))
        scores = table.take(rows.T, axis=0).sum(axis=0)
        return np.asarray(scores[:, 1] > scores[:, 0])


def _spaces_column(words: Words, irregular: list[IrregularSpace]) -> Strings | None:
    firsts = words.offsets[[space.line for space in irregular]]
    following = np.searchsorted(words.spans[:, 0], [space.place for space in irregular])
    texts = (space.text for space in irregular)
    entries = zip(firsts.tolist(), (following - firsts).tolist(), texts, strict=True)
    return spaces_column(list(entries), len(words.spans))
