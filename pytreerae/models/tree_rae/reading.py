"""What decoding finds in a vector."""

from __future__ import annotations

from typing import NamedTuple

from pytreerae.arrays import Array, Ints

# A residual this long is not noise but pieces of other sentences.
FAR = 0.35
# Above what float16 leaves, and below what most wrong words do.
NEARLY_EXACT = 1e-3


class Reading(NamedTuple):
    """One decoded sentence, with an entry for each word in reading order."""

    words: Ints
    heads: Ints  # from 0, with NONE for the root
    slots: Ints
    cases: Array  # a Case, or UNSURE
    glued: Array  # 1 if no space follows, or UNSURE
    distance: float  # from its encoding to the vector, over the vector's length
    scale: float  # the factor that would bring its encoding nearest to the vector as given
