"""What every encoder and every writer offers, so that a task can take any of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from pytreerae.arrays import Array, Floats
from pytreerae.text.decoded import Decoded
from pytreerae.text.sentences import Sentences

# How near some candidates are to their goals, from each one's row, its text and its meaning.
Judge = Callable[[Array, list[str], Floats], Array]


class Part(NamedTuple):
    """A run of a vector's numbers, with a name."""

    name: str
    size: int


class Encoder(Protocol):
    """Sentences to vectors. Any number of threads may use one at once."""

    @property
    def parts(self) -> Sequence[Part]:
        """What a vector is made of, in order."""

    @property
    def reads_trees(self) -> bool:
        """False if it reads only text, and so needs no parser."""

    def encode(self, sentences: Sentences) -> Floats:
        """A row for each sentence, which depends on no other. A blank one gets zeros."""


class Writer(Protocol):
    """Meanings to sentences. Any number of threads may use one at once."""

    def write(self, meanings: Floats, n: int, judge: Judge | None = None) -> list[list[Decoded]]:
        """Up to `n` distinct sentences for each meaning of unit length, best first.

        Zeros get none, and so does a meaning for which it finds nothing that is a sentence.
        A `judge` ranks the candidates in place of their nearness to the meaning.
        """


def size_of(parts: Sequence[Part]) -> int:
    """The length of a vector that is made of these."""
    return sum(part.size for part in parts)
