"""The encoder that a model imitates, and how the model knows it again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.arrays import Floats, directions
from pytreerae.errors import UsageError
from pytreerae.lazy import cached_property

TeacherFunction = Callable[[list[str]], ArrayLike]

_PROBES = [
    "The dog bit the man.",
    "how do i change the address on my account",
    "In 1887 the river flooded, and nobody rebuilt the old bridge.",
]
_SAME_COSINE = 0.99  # one model gives more than this in any precision
_MOST_NUMBERS = 4096


@dataclass(frozen=True)
class Teacher:
    """Gives texts their vectors, at unit length.

    Attributes:
        function: From a list of texts to a matrix with a row for each.
        name: A hub name or a folder from which it can be opened again, if it has one.
        pieces: Its own word pieces, if it reads text as uncased BERT does.
    """

    function: TeacherFunction
    name: str | None = None
    pieces: Sequence[str] | None = None

    def __call__(self, texts: list[str]) -> Floats:
        """A row for each text, of which there must be some.

        Raises:
            UsageError: The function gave something else than such rows of finite numbers.
        """
        vectors = self._checked(texts)
        if vectors.shape[1] != self.size:
            raise UsageError(f"the teacher gave {self.size} numbers, and then {vectors.shape[1]}")
        return vectors

    @cached_property
    def fingerprint(self) -> Floats:
        """Its vectors for a few fixed sentences. Unlike a checksum of its files, they outlast a
        change of format, and a function has them too."""
        return self._checked(list(_PROBES))

    @property
    def size(self) -> int:
        """The length of its vectors."""
        return len(self.fingerprint[0])

    def matches(self, fingerprint: Floats) -> bool:
        """Whether that is this teacher's."""
        if fingerprint.shape != self.fingerprint.shape:
            return False
        distances = np.square(fingerprint - self.fingerprint).sum(axis=1)
        return bool(distances.max() <= 2 * (1 - _SAME_COSINE))

    def _checked(self, texts: list[str]) -> Floats:
        given = self.function(texts)
        wanted = f"the teacher must give a row of 1 to {_MOST_NUMBERS:,} numbers for each text"
        try:
            vectors = np.asarray(given, np.float32)
        except (TypeError, ValueError):
            raise UsageError(f"{wanted}, not a {type(given).__name__} of other things") from None
        has_rows = vectors.ndim == 2 and len(vectors) == len(texts)
        if not has_rows or not 0 < vectors.shape[1] <= _MOST_NUMBERS:
            raise UsageError(f"{wanted}, but gave the shape {vectors.shape} for {len(texts)} texts")
        if not np.isfinite(vectors).all():
            raise UsageError("the teacher gave a number that is not finite")
        return directions(vectors)
