"""The calls of bindings/parameters.cpp."""

import numpy as np

from border.arguments import (
    WIDTH,
    below,
    choice,
    exactly,
    fenced,
    floats,
    halves,
    ints,
    itself,
    not_empty,
    number,
    real,
    transforms,
    untouched,
)
from pytreerae._core import Weights


def grouped(dtype):
    """One group of one step. The same bytes are refused in any other type or shape."""
    sound = np.ones((1, 1, 1, 16, 4 // np.dtype(dtype).itemsize), dtype)
    others = [sound.view(np.uint8), sound.astype(np.int16), sound[0], sound[:0], sound[:, :, :, :8]]
    longer = [sound.repeat(2, axis) for axis in range(1, 5)]
    strided = fenced(sound.repeat(2, -1))[..., ::2]
    return choice(fenced(sound), refuses=[None, strided, *map(fenced, others + longer)])


CALLS = {
    "Int8Weights": lambda: [grouped(np.int8), floats(1, 3), number(3, 3, 3), number(3, 1, 4)],
    "Bfloat16Weights": lambda: [grouped(np.uint16), number(3, 1, 16), number(2, 1, 2)],
    "Transforms": lambda: [
        ints([2, 0], [1, 2], holds=lambda p: below(3)(p) and (p[:, 0] != p[:, 1]).all()),
        floats(2, 2),
        number(3, 3, 4096),
    ],
    "Corrected": lambda: [itself(transforms(2, WIDTH)), exactly(2, WIDTH, 4), exactly(2, 4, WIDTH)],
    "Weights": lambda: [floats(2, 3, 4, shapes=not_empty), real(), number(0, 0, 2**64 - 1)],
    "LookupTable": lambda: [floats(2, 3, shapes=not_empty)],
}
KEYWORDS = {"Weights": ["scale", "room"]}
CAUSES = [
    (
        "Int8Weights",
        lambda: {0: np.ones((1, 1, 4097, 16, 4), np.int8), 3: 16385},
        "inputs is out of range",
    ),
    ("Weights", lambda: {0: untouched(1, 2**15, 2**15)}, "values is too large"),
    (
        "Corrected",
        lambda: {1: Weights(halves(2, WIDTH, 129)), 2: Weights(halves(2, 129, WIDTH))},
        "too high",
    ),
]
TAKE_NO_MEMORY = ["Linear", "Weights.round_products"]
COMPUTE_NOTHING = [
    "Linear",
    "Weights",
    "LookupTable",
    "Transforms",
    "Corrected",
    "Int8Weights",
    "Bfloat16Weights",
]
