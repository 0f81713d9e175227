"""A model's named arrays as the core's parameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pytreerae import _core
from pytreerae.arrays import Floats


def native_parameters(
    values: Mapping[str, Floats], options_for: Callable[[str], dict[str, Any]]
) -> tuple[dict[str, _core.Weights], dict[str, _core.LookupTable]]:
    """An array with three axes is a stack of matrices, and one with two is a table."""
    return (
        {
            n: _core.Weights(array, **options_for(n))
            for n, array in values.items()
            if array.ndim == 3
        },
        {
            n: _core.LookupTable(array, **options_for(n))
            for n, array in values.items()
            if array.ndim != 3
        },
    )
