"""The calls of bindings/dense.cpp."""

import numpy as np

from border.arguments import (
    MAYBE_GRADIENTS,
    SIZE,
    STRIDE,
    WIDTH,
    anything,
    at_least,
    below,
    choice,
    fits,
    floats,
    halves,
    indices,
    ints,
    number,
    out,
    real,
    rows,
    stored,
    table,
    weights,
    width,
    words,
)


def layer():
    bias = table(lambda t: t.width == WIDTH, 1, optional=True)
    return [weights(lambda w: w.outputs == WIDTH and fits(w.inputs)), bias]


def loss():
    return [rows(), rows(), width(), floats(SIZE), out()]


CALLS = {
    "clear": lambda: [out(shapes=anything)],
    "look_up": lambda: [*words(), out()],
    "affine": lambda: [*layer(), rows(), out(), choice(False, refuses=[True])],
    "affine_backward": lambda: [
        *layer(),
        rows(),
        out(),
        out(optional=True),
        MAYBE_GRADIENTS,
        rows(optional=True),
    ],
    "tanh": lambda: [out(shapes=at_least(0)), width()],
    "tanh_backward": lambda: [out(), rows(), width()],
    "add_products": lambda: [rows(), rows(), width(), out()],
    "normalise": lambda: [rows(), width(), out()],
    "normalise_backward": lambda: [rows(), width(), rows(), out()],
    "add_with_dropout": lambda: [
        rows(),
        out(),
        width(),
        number(9, 0, 255),
        number(1, 0, 2**64 - 1),
        ints(0, 1, 2, dtype="i8"),
    ],
    "squared_distance": lambda: [*loss(), out(optional=True)],
    "bit_cross_entropy": loss,
    "sampled_softmax": lambda: [
        *loss(),
        out(optional=True),
        ints(0, 1, 2),
        ints(1, 5),
        rows(2),
        out(2, optional=True),
        real(),
    ],
    "orthonormalise": lambda: [floats(2, 3, 4, output=True, shapes=anything)],
    "whiten": lambda: [floats(5, 3, output=True, shapes=lambda _, columns: columns > 0)],
    "read_rows": lambda: [
        stored(lambda n, w: n >= 2 and fits(w)),
        ints(0, 1, 1, holds=below(2)),
        out(),
    ],
}
KEYWORDS = {
    "affine": ["accumulate"],
    "affine_backward": ["activated"],
    "sampled_softmax": ["ids", "negative_ids", "negatives", "dnegatives", "sharpness"],
}
CAUSES = [
    ("clear", lambda: {0: np.empty((2**30, 0), "f")}, "too large"),
    ("sampled_softmax", lambda: {7: indices(), 8: halves(0, STRIDE), 9: None}, "is empty"),
]
KEPT_ALIVE = {"affine_backward": [2, 3]}
