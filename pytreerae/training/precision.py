"""Which matrices multiply in bfloat16 while they train."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from pytreerae import _core
from pytreerae.nn.parameters import Parameters
from pytreerae.training.run import Run

# Rounding pays for itself only in a large matrix with many rows of input. A stack of many
# matrices shares its rows among them.
_LEAST_NUMBERS = 1 << 14
_MOST_MATRICES = 2


def rounded_weights(parameters: Parameters, run: Run, is_accurate: bool) -> list[_core.Weights]:
    """All or none, if the run names a precision. Else those that gain on every rank's processor.

    Args:
        parameters: A model's.
        run: It has the precision, if the user gave one.
        is_accurate: Whether this model has been found to learn as well in bfloat16.
    """
    every = [weights for name, weights in parameters.weights.items() if parameters.specs[name].rate]
    if run.precision:
        return every if run.precision == "bfloat16" else []
    if not (is_accurate and all(run.group.gather(_core.bfloat16_is_fast()))):
        return []
    return [
        weights
        for weights in every
        if weights.count <= _MOST_MATRICES and weights.outputs * weights.inputs >= _LEAST_NUMBERS
    ]


@contextlib.contextmanager
def in_bfloat16(matrices: list[_core.Weights]) -> Iterator[None]:
    """Within this block, their products round both factors. Their values keep float32."""
    try:
        for weights in matrices:
            weights.round_products(True)
        yield
    finally:
        for weights in matrices:
            weights.round_products(False)
