"""Cutting text into sentences, tokens and words, by linear classifiers over hashed spans.

One decides what starts at each character inside a stretch without spaces. Another decides whether
a token stands for other words, as French "du" does, and a third whether it ends a sentence.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Longs, Mask, hashes_of, offsets_of
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.parser.features import Text
from pytreerae.models.parser.whole_tokens import whole_tokens
from pytreerae.nn.parameters import Parameters, Spec, Specs, stored_values
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Strings, spaces_column

NOTHING, TOKEN, WORD = range(3)  # what starts at a character; a WORD goes on in the same token
_MULTIPLIERS = hashes_of(np.arange(64))[:, None] | np.uint64(1)
_PART_GAPS = 4096


def tokenizer_specs(bits: int, rate: float = 0) -> Specs:
    shapes = {"gaps": (1 << bits, 3), "expands": (1 << bits - 4, 2), "ends": (1 << bits - 1, 2)}
    return {name: Spec(shape, rate=rate, epsilon=0.1) for name, shape in shapes.items()}


class Words(NamedTuple):
    """As in `Columns`."""

    forms: list[str]
    offsets: Longs
    space_after: Mask
    spaces: Strings | None
    multiwords: Longs  # a row for each: its first word, and its length
    multiword_forms: list[str]


class Tokenizer:
    """`seams` is for `Text.open_gaps`. `expansions` has the words of each lower-cased token that is
    not just their sum."""

    def __init__(
        self, parameters: Parameters, seams: Longs, expansions: dict[str, list[str]]
    ) -> None:
        self.parameters, self.seams, self.expansions = parameters, seams, expansions

    def put(self, file: ModelFile) -> None:
        file.tensors |= self.parameters.values | {"seams": self.seams}
        file.put_strings(
            "expansions", ["\t".join([token, *words]) for token, words in self.expansions.items()]
        )

    @staticmethod
    def get(file: ModelFile) -> Tokenizer:
        specs = tokenizer_specs(len(file.tensors["gaps"]).bit_length() - 1)
        values, seams = stored_values(specs, file), file.tensor("seams", np.int64, (None,))
        expansions = {
            token: words
            for token, *words in (line.split("\t") for line in file.strings("expansions"))
        }
        if not all(len(words) > 1 and all(words) for words in expansions.values()):
            raise ValueError("a multiword token lacks its words")
        return Tokenizer(Parameters(specs, values), seams, expansions)

    def logits(self, tape: Tape, name: str, features: Array) -> Value:
        table, total = self.parameters.tables[name], None
        shift = np.uint64(65 - table.count.bit_length())
        for ids in (features * _MULTIPLIERS[: len(features)] >> shift).astype(np.int32):
            total = tape.embed(table, ids, into=total)
        assert total
        return total

    def words(self, lines: Sequence[str], work: Workspace) -> Words:
        text = Text(lines)
        marks = self._marks(text, work)
        starts = np.flatnonzero(marks)
        ends = text.ends_of(starts)
        forms, firsts = text.slices(starts, ends), np.flatnonzero(marks[starts] == TOKEN)
        sizes = np.diff(firsts, append=len(starts))
        starts, ends = starts[firsts], ends[firsts + sizes - 1]  # now of the tokens
        if self.expansions:
            is_known = np.array([form.lower() in self.expansions for form in forms], bool)
            known = np.flatnonzero(is_known[firsts] & (sizes == 1))
            chosen = self._decide(work, "expands", text.of_tokens(starts[known], ends[known]))
            for token in known[chosen > 0][::-1].tolist():
                words = self._expanded(forms[firsts[token]])
                forms[firsts[token] : firsts[token] + 1], sizes[token] = words, len(words)

        bounds, several = offsets_of(sizes), np.flatnonzero(sizes > 1)
        space_after = np.zeros(len(forms), bool)
        space_after[bounds[1:] - 1] = text.is_space[ends]
        offsets = bounds[np.searchsorted(starts, np.append(text.starts, len(text.text)))]
        spaces = [
            (int(offsets[line]), int(bounds[np.searchsorted(starts, at)] - offsets[line]), space)
            for line, at, space in text.irregular
        ]
        spans = np.column_stack([bounds[several], sizes[several]])
        tokens = text.slices(starts[several], ends[several])
        return Words(forms, offsets, space_after, spaces_column(spaces, len(forms)), spans, tokens)

    def split(self, paragraph: str) -> list[str]:
        """Its sentences, single-spaced."""
        text, work = Text([paragraph]), Workspace()
        starts = np.flatnonzero(self._marks(text, work) == TOKEN)
        is_last = self._decide(work, "ends", text.of_tokens(starts, text.ends_of(starts))) > 0
        starts = np.concatenate([starts[:1], starts[1:][is_last[:-1]]])
        return text.slices(starts, text.ends_of(starts))

    def _marks(self, text: Text, work: Workspace) -> Array:
        """What starts at each character."""
        marks = np.where(text.is_space, NOTHING, TOKEN)
        marks[text.gaps], undecided = NOTHING, text.open_gaps(self.seams)
        for first in range(0, len(undecided), _PART_GAPS):
            gaps = undecided[first : first + _PART_GAPS]
            marks[gaps] = self._decide(work, "gaps", text.of_gaps(gaps))
        for start, end in whole_tokens(text.text, text.chunk_bounds):
            marks[start:end], marks[start] = NOTHING, TOKEN
            marks[end] = NOTHING if text.is_space[end] else TOKEN
        marks[text.gaps[text.is_mark[text.gaps]]] = NOTHING
        # No token may hide white space that is not one blank.
        marks[[at for _, at, _ in text.irregular if not text.is_space[at]]] = TOKEN
        return marks

    def _expanded(self, token: str) -> list[str]:
        first, *rest = words = self.expansions[token.lower()]
        if token.isupper():
            return list(map(str.upper, words))
        return [first.capitalize() if token[0].isupper() else first, *rest]

    def _decide(self, work: Workspace, name: str, features: Array) -> Longs:
        return np.asarray(self.logits(Tape(work), name, features).unpadded.argmax(axis=1))
