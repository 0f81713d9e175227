"""Reading pieces out of a lexical part, which is exactly a sum of rows of random signs.

    lexical = unit(sum over distinct pieces of idf_j sqrt(count_j) signs_j)

A pursuit that tries more pieces than the text has leaves nothing over, and gives the others none.
"""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints, unit_rows
from pytreerae.models.reading.pieces import Reading

_ROUNDS = 24
_NEW_SHARE = 0.1  # pieces to try in a round, for each number of the part
_KEPT_SHARE = 0.36  # pieces to keep, likewise
_LEAST_SIZE = 2e-3
_PRIOR = 0.06  # the share by which a piece's score grows for each nat of its count
_LEAST_COSINE = 0.995  # of the part to the sum that whole counts of the pieces make
_FAINT = 0.5  # of the size that one occurrence has
# An uneven blend of two texts can look like one in which many pieces come three times or more.
_MANY = 3
_FEW_PIECES = 3


class LexicalReader:
    """Any number of threads may use one at once.

    Args:
        signs: A row for each piece, which this takes over.
        idf: Each piece's weight.
        counts: How many lines have each.
    """

    def __init__(self, signs: Floats, idf: Floats, counts: Array) -> None:
        self._idf = idf
        # A pursuit chooses by products, so it tries a longer row sooner.
        self._lengths = (1 + _PRIOR * np.log1p(counts)).astype(np.float32)
        self._atoms = np.ascontiguousarray(signs)
        self._atoms *= self._lengths[:, None] / np.float32(signs.shape[1] ** 0.5)

    def read(self, lexicals: Floats) -> list[Reading | None]:
        """Each one's pieces and their counts; or None if it is no one text's, or holds too many."""
        lexicals = unit_rows(lexicals)
        size = lexicals.shape[1]
        new_pieces = min(max(1, round(_NEW_SHARE * size)), len(self._atoms))
        most_pieces = max(1, round(_KEPT_SHARE * size))
        ids, sizes = _core.pursue(
            lexicals, self._atoms, _ROUNDS, new_pieces, most_pieces, _LEAST_SIZE
        )
        return [self._counted(*found) for found in zip(lexicals, ids, sizes, strict=True)]

    def _counted(self, lexical: Floats, ids: Ints, sizes: Floats) -> Reading | None:
        if not sizes.any():
            return None
        roots = sizes * self._lengths[ids] / self._idf[ids]  # of the counts, at some scale
        # Most of the largest pieces come once, but in a short text the commonest may not.
        largest = np.sort(roots[sizes >= sizes.max() / 4])
        for scale in (largest[(len(largest) - 1) // 2], largest[0]):
            is_held = roots >= _FAINT * scale
            held = ids[is_held]
            counts = np.maximum(np.round(np.square(roots[is_held] / scale)), 1)
            weights = self._idf[held] * np.sqrt(counts) / self._lengths[held]
            remade = unit_rows(np.einsum("p,pi->i", weights, self._atoms[held]))
            is_blend = np.count_nonzero(counts >= _MANY) > max(_FEW_PIECES, len(held) / 4)
            if np.einsum("i,i", remade, lexical) >= _LEAST_COSINE and not is_blend:
                return Reading(held, counts.astype(np.float32))
        return None
