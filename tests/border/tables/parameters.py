"""The calls of bindings/parameters.cpp."""

from border.arguments import (
    WIDTH,
    below,
    exactly,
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

CALLS = {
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
    ("Weights", lambda: {0: untouched(1, 2**15, 2**15)}, "values is too large"),
    (
        "Corrected",
        lambda: {1: Weights(halves(2, WIDTH, 129)), 2: Weights(halves(2, 129, WIDTH))},
        "too high",
    ),
]
TAKE_NO_MEMORY = ["Linear"]
COMPUTE_NOTHING = ["Linear", "Weights", "LookupTable", "Transforms", "Corrected"]
