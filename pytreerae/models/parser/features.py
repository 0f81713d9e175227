"""What the tokenizer reads around a place in the text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from pytreerae.arrays import Array, Longs, find_sorted
from pytreerae.models.parser.characters import Characters
from pytreerae.text.tree import WHITE_SPACE

_LETTER_WINDOWS = np.array(
    [(-1, 1), (-2, 0), (0, 2), (-2, 1), (-1, 2), (-3, 0), (0, 3), (-2, 2), (-4, 1), (-1, 4)]
).T[..., None]
_CLASS_WINDOWS = np.array([(-1, 1), (-2, 2), (-1, 4), (-4, 1), (-3, 3)]).T[..., None]
_PAIR = np.uint64(0xD6E8FEB86659FD93)


def single_spaced(line: str) -> str:
    return " ".join(line.replace("\0", " ").split())


class Text(Characters):
    """Single-spaced lines, and the features of places in them. Each has a row, and each place a
    column."""

    def __init__(self, lines: Sequence[str]) -> None:
        spaced = list(map(single_spaced, lines))
        super().__init__(spaced)
        # The line, the place and the text of any other white space. A blank line keeps none.
        self.irregular = [
            (number, int(self.starts[number]) + at, space)
            for number, (line, plain) in enumerate(zip(lines, spaced, strict=True))
            if plain and line != plain
            for at, space in _irregular_spaces(line)
        ]
        self.chunk_bounds, self._runs = self.chunks(), self.runs()
        self.gaps = 1 + np.flatnonzero(~(self.is_space[1:] | self.is_space[:-1]))

    def contexts(self, at: Longs) -> Longs:
        return self.letters(at - 2, at + 2).view(np.int64)

    def open_gaps(self, seams: Longs) -> Longs:
        """Between two cased letters, only a context that is among the treebank's `seams` can be a
        cut. That settles nine gaps in ten."""
        at = self.gaps
        is_open = ~(self.is_cased[at - 1] & self.is_cased[at])
        return np.asarray(at[is_open | find_sorted(seams, self.contexts(at))[1]])

    def of_gaps(self, at: Longs) -> Array:
        letters, shape = self.letters, self.shape
        (firsts, lasts), (run_firsts, run_lasts) = self.chunk_bounds, self._runs
        start, end, near, far = firsts[at], lasts[at], run_firsts[at - 1], run_lasts[at]
        left, right, before, after = (
            letters(start, at),
            letters(at, end),
            letters(near, at),
            letters(at, far),
        )
        left_shape, right_shape = shape(start, at), shape(at, end)
        onward = self.classes(end, end + 2)
        both = left * _PAIR + right
        pairs = [
            (before, after),
            (letters(run_firsts[near - 1], at), after),
            (before, letters(at, run_lasts[far])),
            (before, shape(at, run_lasts[far])),
            (shape(run_firsts[near - 1], at), after),
            (left_shape, right_shape),
            (left_shape, right),
            (left, right_shape),
            (left_shape * _PAIR + right_shape, onward),
            (right * _PAIR + np.minimum(at - start, 5).astype(np.uint64), onward),
            (both, onward),
            (both, letters(end, lasts[end + 1])),
            (both, letters(firsts[start - 2], start)),
        ]
        windows = letters(*at + _LETTER_WINDOWS), self.classes(*at + _CLASS_WINDOWS)
        return np.vstack([*windows, left, right, both, *(a * _PAIR + b for a, b in pairs)])

    def of_tokens(self, starts: Longs, ends: Longs) -> Array:
        letters, shape, (firsts, lasts) = self.letters, self.shape, self.chunk_bounds
        first, last = firsts[starts - 2], lasts[ends + 1]
        own, own_shape = letters(starts, ends), shape(starts, ends)
        around = [
            self.classes(ends, ends + 2),
            shape(ends, last),
            letters(ends, last),
            letters(np.maximum(last - 2, ends), last),
            shape(first, starts),
            letters(first, starts),
            letters(np.maximum(starts - 3, first), starts),
            letters(first, starts) * _PAIR + self.classes(ends, ends + 2),
            shape(first, starts) * _PAIR + shape(ends, last),
            letters(first, starts) * _PAIR + letters(ends, last),
        ]
        return np.vstack(
            [own, *around, *(mine * _PAIR + it for mine in (own, own_shape) for it in around)]
        )

    def slices(self, starts: Longs, ends: Longs) -> list[str]:
        return [self.text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]

    def ends_of(self, starts: Longs) -> Longs:
        """Each piece runs up to the next, less any spaces."""
        filled = np.flatnonzero(~self.is_space)
        following = np.append(starts, len(self.text))[1:]
        return filled[np.searchsorted(filled, following) - 1] + 1


def _irregular_spaces(line: str) -> Iterator[tuple[int, str]]:
    """Each with the place in the single-spaced line of what follows it."""
    dropped = 0
    for match in WHITE_SPACE.finditer(line):
        is_inside = match.start() > 0 and match.end() < len(line)
        dropped += len(match[0]) - is_inside
        if match[0] != " " or not is_inside:
            yield match.end() - dropped, match[0]
