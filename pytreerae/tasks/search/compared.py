"""Cosines between vectors that a caller holds, as arrays, lists or PyTorch's tensors."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from pytreerae.arrays import Floats, directions
from pytreerae.errors import UsageError
from pytreerae.formats.npy import checked_rows, finite_rows
from pytreerae.tasks.search.encode_options import Encoded
from pytreerae.text.documents import is_sentence


def cosines_between(a: Any, b: Any, *, in_pairs: bool) -> Encoded:
    """The cosine of each vector of `a` with each of `b`, or `in_pairs`, with its counterpart.

    The result is a tensor if either side is. Zeros have a cosine of 0 with everything.

    Raises:
        TypeError: A side holds sentences.
        UsageError: The sides are not vectors of one width, or cannot be paired.
    """
    first = _unit_rows_of(a)
    second = _unit_rows_of(b)
    if in_pairs and len(first) != len(second):
        counts = f"{len(first):,} vectors on one side, and {len(second):,} on the other"
        raise UsageError(f"there are {counts}")
    if not (len(first) and len(second)):  # an empty list has no width
        first, second = first[:, :0], second[:, :0]
    if first.shape[1] != second.shape[1]:
        widths = f"{first.shape[1]:,} numbers on one side, and {second.shape[1]:,} on the other"
        raise UsageError(f"the vectors have {widths}; encode both with the same `part`")
    cosines = np.einsum("ij,ij->i", first, second) if in_pairs else first @ second.T
    np.clip(cosines, -1, 1, out=cosines)
    if _holds_tensors(a) or _holds_tensors(b):
        return sys.modules["torch"].from_numpy(cosines)
    return cosines


def are_vectors(given: object) -> bool:
    """Whether this is one vector or several, rather than texts. It reads no iterator."""
    if isinstance(given, list | tuple):
        return len(given) > 0 and are_vectors(given[0])
    if isinstance(given, int | float | np.generic | np.ndarray):
        cells = np.asarray(given)
        if cells.dtype.kind in "OSU" or cells.shape == (0,):
            return False
        return cells.size == 0 or not np.isnan(cells.flat[0])  # NaN is a missing text
    return _holds_tensors(given)


def _unit_rows_of(given: Any) -> Floats:
    if is_sentence(_first_of(given)):
        raise TypeError("expected vectors, not sentences; encode them first")
    if _holds_tensors(given):
        tensor = sys.modules["torch"].stack(given) if isinstance(given, list | tuple) else given
        given = tensor.detach().cpu().float().numpy()
    return directions(finite_rows(checked_rows(given, [])))


def _holds_tensors(given: object) -> bool:
    """Whoever has a tensor has imported PyTorch."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(_first_of(given), torch.Tensor)


def _first_of(given: object) -> object:
    """The first item of a list, and anything else as it is."""
    return given[0] if isinstance(given, list | tuple) and given else given
