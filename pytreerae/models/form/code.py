"""From trees to the form part and back: a transcript, compressed, and modulated."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Mask, offsets_of
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.models.form.characters import TABLES, code_points, learn_automaton, text_of
from pytreerae.models.form.signal import MOST_BITS, capacity, demodulate, depths_of, modulate
from pytreerae.models.form.transcript import Recovered, opening_of, transcripts_of, tree_of
from pytreerae.text.corpus import Columns

KIND = "form"
_COUNT = np.dtype("<u2")  # of the characters, with which a message opens
_MOST_CHARACTERS = 2**16 - 1
LEARNED_WORDS = 400_000
_SHARE = 0.02
# Beside a meaning of unit length, levels of two bits are then over 1 / 127 apart.
_STURDY_AMPLITUDE = 0.017
_STURDY_BITS = 2


class Reading(NamedTuple):
    """The sentence in a form, and how far the form's numbers were from those that were written."""

    sentence: Recovered
    noise: float


def learn_form(trees: Columns, size: int, is_sturdy: bool = False) -> ModelFile:
    """The file of a character model of these trees. `size` is the length of the form part.

    A form that `is_sturdy` is louder, and gives up a sentence's tree before it takes finer levels
    than int8 keeps. That suits a model which can parse the text again.
    """
    stride = max(1, len(trees.heads) // LEARNED_WORDS)
    sample = trees.take(np.arange(0, len(trees.lengths), stride))
    relations = sorted(sample.relations.counts())
    tables, first_state = learn_automaton(transcripts_of(sample, relations))
    settings = {"size": size, "first_state": first_state, "share": _SHARE, "tree_bits": MOST_BITS}
    if is_sturdy:
        settings |= {"share": size * _STURDY_AMPLITUDE**2 / 3, "tree_bits": _STURDY_BITS}
    file = ModelFile(KIND, settings, dict(tables))
    file.put_strings("relations", relations)
    return file


class FormCode:
    """Any number of threads may use one at once."""

    def __init__(self, file: ModelFile) -> None:
        self.size = int(file.settings["size"])
        if self.size % 8 or not 0 < capacity(self.size) < _MOST_CHARACTERS:
            raise ValueError("the form part has an impossible size")
        # Of the squared length beside the meaning's, so the most that the form moves a cosine.
        self.share = float(file.settings["share"])
        self._tree_bits = int(file.settings["tree_bits"])  # the most in a number, with a tree
        if not (0 < self.share < math.inf and 1 <= self._tree_bits <= MOST_BITS):
            raise ValueError("the form part has impossible settings")
        tables = (file.tensor(name, np.int32, (None,)) for name in TABLES)
        starts, symbols, ends, targets, backoffs = tables
        first_state = file.settings["first_state"]
        self._code = _core.TextCode(starts, symbols, ends, targets, backoffs, first_state)
        self._relations = file.strings("relations")
        self._key = digest_of(file.tensors).encode()  # another model's vectors fail the checksum

    def encode(self, trees: Columns, goes_on: Mask) -> tuple[Floats, Mask]:
        """Numbers from -1 to 1 for each tree, and whether they hold only the start of its text.

        `goes_on` marks the trees that are themselves only the start of a line.
        """
        transcripts = transcripts_of(trees, self._relations)
        for row in np.flatnonzero(goes_on).tolist():
            transcripts[row] = opening_of(transcripts[row])
        coded, counts, sizes = self._compressed(transcripts)
        if self._tree_bits < MOST_BITS:
            depths = depths_of(sizes + _COUNT.itemsize, self.size)
            deep_rows = np.flatnonzero((depths > self._tree_bits) & ~goes_on)
            for row in deep_rows.tolist():
                transcripts[row] = opening_of(transcripts[row]) + "\n"
            shorter = self._compressed([transcripts[row] for row in deep_rows.tolist()])
            coded[deep_rows], counts[deep_rows], sizes[deep_rows] = shorter
        count_bytes = counts.astype(_COUNT)[:, None].view(np.uint8)
        messages = np.hstack([count_bytes, coded])

        is_cut = goes_on.copy()
        lengths = np.array([len(transcript) for transcript in transcripts])
        for row in np.flatnonzero(counts < lengths).tolist():
            is_cut[row] = not tree_of(transcripts[row][: counts[row]], self._relations).has_text
        return modulate(messages, sizes + _COUNT.itemsize, self.size, self._key), is_cut

    def _compressed(self, transcripts: list[str]) -> tuple[Array, Array, Array]:
        """A row of bytes for each, the characters that fit in it, and the bytes that they take."""
        text = code_points([transcript[:_MOST_CHARACTERS] for transcript in transcripts])
        coded = np.empty((len(transcripts), capacity(self.size) - _COUNT.itemsize), np.uint8)
        counts, sizes = self._code.compress(text.ids, text.offsets.astype(np.int32), coded)
        return coded, counts, sizes

    def decode(self, numbers: Array) -> dict[int, Reading]:
        """By row, for those that hold a sentence."""
        received = demodulate(numbers, self._key)
        counts = np.ascontiguousarray(received.messages[:, : _COUNT.itemsize]).view(_COUNT)
        coded = np.ascontiguousarray(received.messages[:, _COUNT.itemsize :])
        starts = offsets_of(counts.ravel()).astype(np.int32)
        points = np.empty(starts[-1], np.int32)
        self._code.expand(coded, starts, points)
        text = text_of(points)

        readings = {}
        bounds = starts.tolist()
        noise = received.noise.tolist()
        for place, row in enumerate(received.rows.tolist()):
            try:
                sentence = tree_of(text[bounds[place] : bounds[place + 1]], self._relations)
            except UsageError:  # noise that passed the checksum
                continue
            readings[row] = Reading(sentence, noise[place])
        return readings
