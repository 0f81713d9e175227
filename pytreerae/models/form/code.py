"""From trees to the form part and back: a transcript, compressed, and modulated."""

from __future__ import annotations

import contextlib
import itertools

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Mask, offsets_of
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.models.form.characters import TABLES, code_points, learn_automaton, text_of
from pytreerae.models.form.signal import capacity, demodulate, modulate
from pytreerae.models.form.transcript import Held, transcripts_of, tree_of
from pytreerae.text.corpus import Columns

KIND = "form"
_COUNT = np.dtype("<u2")  # of the characters, with which a message opens
_MOST_CHARACTERS = 2**16 - 1
_LEARNED_WORDS = 400_000


def learn_form(trees: Columns, size: int) -> ModelFile:
    """`size` is the length of the form part."""
    stride = max(1, len(trees.heads) // _LEARNED_WORDS)
    sample = trees.take(np.arange(0, len(trees.lengths), stride))
    relations = sorted(sample.relations.counts())
    tables, first_state = learn_automaton(transcripts_of(sample, relations))
    file = ModelFile(KIND, {"size": size, "first_state": first_state}, dict(tables))
    file.put_strings("relations", relations)
    return file


class FormCode:
    def __init__(self, file: ModelFile) -> None:
        starts, symbols, ends, targets, backoffs = (
            file.tensor(name, np.int32, (None,)) for name in TABLES
        )
        first_state, self.size = file.settings["first_state"], int(file.settings["size"])
        if self.size % 8 or not 0 < capacity(self.size) < _MOST_CHARACTERS:
            raise ValueError("the form part has an impossible size")
        self._code = _core.TextCode(starts, symbols, ends, targets, backoffs, first_state)
        self._relations = file.strings("relations")
        self._key = digest_of(file.tensors).encode()  # another model's vectors fail the checksum

    def encode(self, trees: Columns) -> tuple[Floats, Mask]:
        """Numbers from -1 to 1 for each tree, and whether its text was too long, and so was cut."""
        whole = transcripts_of(trees, self._relations)
        lines = [line[:_MOST_CHARACTERS] for line in whole]
        text = code_points(lines)
        rows = np.empty((len(lines), capacity(self.size) - _COUNT.itemsize), np.uint8)
        counts, sizes = self._code.compress(text.ids, text.offsets.astype(np.int32), rows)
        messages = np.hstack([counts.astype(_COUNT)[:, None].view(np.uint8), rows])
        is_cut = np.zeros(len(lines), bool)
        for row in np.flatnonzero(counts < np.array(list(map(len, whole)))).tolist():
            is_cut[row] = not tree_of(lines[row][: counts[row]], self._relations).has_text
        return modulate(messages, sizes + _COUNT.itemsize, self.size, self._key), is_cut

    def decode(self, numbers: Array) -> dict[int, Held]:
        """By row, for those that hold a sentence."""
        rows, messages = demodulate(numbers, self._key)
        counts, coded = map(np.ascontiguousarray, np.hsplit(messages, [_COUNT.itemsize]))
        starts = offsets_of(counts.view(_COUNT).ravel()).astype(np.int32)
        self._code.expand(coded, starts, points := np.empty(starts[-1], np.int32))
        text, found = text_of(points), {}
        for row, (start, end) in zip(rows, itertools.pairwise(starts.tolist()), strict=True):
            with contextlib.suppress(UsageError):  # noise that passed the checksum
                found[int(row)] = tree_of(text[start:end], self._relations)
        return found
