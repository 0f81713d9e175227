"""Many lines as one array of characters, with a hash of any span in constant time."""

from __future__ import annotations

import functools
import unicodedata
from collections.abc import Sequence

import numpy as np

from pytreerae.arrays import Array, Longs, offsets_of

MARGIN = 4  # line ends around each line, so that no feature reads another line
STRAIGHT_QUOTES = str.maketrans("‘’´“”„", "'''\"\"\"")
_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 1 << 64)
_UPPER, _LOWER, _LETTER, _DIGIT, _MARK, _SYMBOL = map(ord, "Aax0m§")


@functools.lru_cache(1 << 16)
def _describe(code: int) -> tuple[int, int, int]:
    """Its lower case, with all digits alike; its class; and that class with all letters alike."""
    character = chr(code).translate(STRAIGHT_QUOTES)
    category, lower = unicodedata.category(character), ord(character.lower()[0])
    if category[0] == "L":
        return lower, {"Lu": _UPPER, "Ll": _LOWER}.get(category, _LETTER), _LETTER
    if category[0] == "M" or category == "Cf":
        return lower, _MARK, _LETTER
    if category == "Nd":
        return _DIGIT, _DIGIT, _DIGIT
    own = lower if code < 128 or category[0] == "P" else _SYMBOL
    return lower, own, own


_ASCII = np.array(list(map(_describe, range(128))), np.uint32).T.copy()


class _Spans:
    """Polynomial hashes, modulo 2 ** 64."""

    def __init__(self, codes: Array, powers: Array) -> None:
        self._sums, self._inverses = np.zeros(len(codes) + 1, np.uint64), powers[1]
        np.cumsum(codes * powers[0, : len(codes)], out=self._sums[1:])

    def __call__(self, starts: Array, ends: Array) -> Array:
        hashes: Array = (self._sums[ends] - self._sums[starts]) * self._inverses[starts]
        return hashes


class Characters:
    """Line i is text[starts[i] : ends[i]]. `letters` and `classes` hash spans of the text."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.text = ("\n" * MARGIN).join(["", *lines, ""])
        lengths = np.fromiter(map(len, lines), np.int64, len(lines))
        self.starts = offsets_of(lengths + MARGIN)[:-1] + MARGIN
        self.ends = self.starts + lengths

        codes = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), np.uint32)
        described, rare = _ASCII.take(codes, axis=1, mode="clip"), np.flatnonzero(codes > 127)
        if len(rare):
            distinct, rows = np.unique(codes[rare], return_inverse=True)
            described[:, rare] = np.array(list(map(_describe, distinct.tolist())))[rows].T
        lower, classes, self._kinds = described
        self.is_space, self.is_mark = (codes == ord(" ")) | (codes == ord("\n")), classes == _MARK

        self.is_cased = (classes == _UPPER) | (classes == _LOWER)

        bases = np.array([[_BASE], [_INVERSE]], np.uint64)
        powers = np.cumprod(np.broadcast_to(bases, (2, len(codes) + 1)), axis=1)
        self.letters, self.classes = _Spans(lower, powers), _Spans(classes, powers)
        changes = np.diff(classes, prepend=0) != 0
        self._shapes, self._shape_ends = _Spans(classes[changes], powers), np.cumsum(changes)

    def shape(self, starts: Array, ends: Array) -> Array:
        """Of the classes, without repeats: "Aa" for a name, and "0.0" for a decimal."""
        return self._shapes(self._shape_ends[starts] - 1, self._shape_ends[ends - 1])

    def chunks(self) -> tuple[Longs, Longs]:
        """For each character, where its stretch between spaces starts and ends. A space stands
        alone."""
        return _runs(self.is_space[1:] | self.is_space[:-1])

    def runs(self) -> tuple[Longs, Longs]:
        """The same for its stretch of letters, of digits, or of one other character."""
        return _runs((self._kinds[1:] != self._kinds[:-1]) | self.is_space[1:])


def _runs(is_cut: Array) -> tuple[Longs, Longs]:
    bounds = np.flatnonzero(np.concatenate([[True], is_cut, [True]]))
    sizes = np.diff(bounds)
    return np.repeat(bounds[:-1], sizes), np.repeat(bounds[1:], sizes)
