"""The calls of bindings/subwords.cpp."""

import numpy as np

from border.arguments import anything, below, choice, ints, itself, number
from pytreerae import _core

CODE_POINTS = below(0x110001)


def points():
    return ints(0, 1, 0, holds=CODE_POINTS)


def starts():
    def cover_the_points(values):
        return len(values) and values[0] == 0 and values[-1] == 3 and np.diff(values).min() >= 0

    return ints(0, 1, 3, holds=cover_the_points, shapes=anything)


def tables():
    return [
        points(),
        starts(),
        points(),
        starts(),
        ints(1, 1, holds=CODE_POINTS, shapes=anything),
        number(0, 0, 1),
        choice(100, takes=[0, 2**31 - 1], refuses=[None, -1, 1.5]),
    ]


def splitting():
    return [
        itself(_core.WordPieces(*(argument.value for argument in tables()))),
        points(),
        starts(),
    ]


CALLS = {"WordPieces": tables, "WordPieces.split": splitting}
COMPUTE_NOTHING = ["WordPieces"]
