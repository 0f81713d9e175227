"""Fixed orthogonal matrices as signs, a shuffle and Hadamard transforms. `Transform` in
csrc/kernels/kernels.h defines them."""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats, Ints, hashes_of
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace


def random_transforms(count: int, size: int, seed: int) -> tuple[Ints, Floats]:
    """Places and signs. They come from a hash, so that a checkpoint need not hold them."""
    salt = hashes_of(np.array([seed % (1 << 64)], np.uint64))
    keys = hashes_of(hashes_of(hashes_of(np.arange(count * size)) ^ salt)).reshape(count, size)
    places = np.argsort(keys, axis=1, kind="stable").astype(np.int32)
    return places, np.where(hashes_of(keys) >> np.uint64(63), 1, -1).astype(np.float32)


def as_matrices(places: Ints, factors: Floats, outputs: int) -> Floats:
    tape = Tape(Workspace())
    identity = tape.input(np.eye(places.shape[1]))
    each = zip(places[:, None], factors[:, None], strict=True)
    columns = (
        tape.linear(_core.Transforms(*transform, outputs), identity).unpadded for transform in each
    )
    return np.array([matrix.T for matrix in columns], order="C")
