"""Telling another encoder's vectors from the teacher's and the student's, at the same width.

A text's dense vector lies near the row of at least one piece. Another encoder's lies no nearer to
any than a random vector does.
"""

from __future__ import annotations

import math

import numpy as np

from pytreerae.arrays import Floats, Mask, nonzero_rows, unit_rows
from pytreerae.models.distilled.network import DistilledNetwork
from pytreerae.text.sequences import Sequences

# In standard deviations of a random cosine. The nearest of 30,000 pieces has about 4 by chance, and
# that of a paragraph in `english` about 8.
_NEAR = 5.5
_PIECES_AT_ONCE = 2048


def are_strangers(network: DistilledNetwork, dense: Floats) -> Mask:
    """Whether each vector is surely of another space. Zeros are not.

    None is if the network cannot tell, as when it is narrow or has learned little.
    """
    is_far = _is_far_from_pieces(network, dense)
    if is_far.any() and _is_far_from_pieces(network, network.fingerprint).any():
        is_far[:] = False
    return is_far


def _is_far_from_pieces(network: DistilledNetwork, dense: Floats) -> Mask:
    least_cosine = _NEAR / math.sqrt(network.config.dense_size)
    directions = unit_rows(dense)
    is_far = nonzero_rows(dense)
    count = len(network.pieces)
    for start in range(0, count, _PIECES_AT_ONCE):
        if not is_far.any():
            break
        ids = range(start, min(start + _PIECES_AT_ONCE, count))
        rows = network.sums(Sequences.of([piece] for piece in ids))
        is_far[is_far] = np.max(directions[is_far] @ rows.T, axis=1) < least_cosine
    return is_far
