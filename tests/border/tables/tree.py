"""The calls of bindings/tree.cpp."""

from border.arguments import (
    GRADIENTS,
    MAYBE_GRADIENTS,
    SIZE,
    WIDTH,
    anything,
    at_least,
    below,
    choice,
    floats,
    forest,
    halves,
    indices,
    ints,
    itself,
    like_siblings,
    longs,
    number,
    one_of,
    out,
    rows,
    stack,
    table,
    transforms,
    weights,
)
from pytreerae import _core
from pytreerae._core import Forest, Weights


def decoder():
    stacks = (weights(lambda w: w.count >= 2 and w.inputs == w.outputs == WIDTH) for _ in range(2))
    return [forest(reads_siblings=True), *stacks, table(lambda t: t.width == WIDTH, 1)]


def corrected(count, size):
    factors = Weights(halves(count, size, 4)), Weights(halves(count, 4, size))
    return _core.Corrected(transforms(count, size), *factors)


def one_sentence(heads):
    return (heads == 0).sum() == 1 and heads.max() <= SIZE and (heads != [1, 2, 3]).all()


def layout():
    return [
        ints(0, 3, dtype="i8", shapes=anything, holds=lambda o: o[:2].tolist() == [0, 3]),
        ints(0, 1, 2, dtype="u2", holds=one_sentence),
        ints(0, 1, 1, dtype="u2", holds=below(2)),
        ints(0, 1, shapes=lambda count: count >= 2, holds=below(2)),
        ints([[0], [1]], [[-1], [-1]], shapes=lambda a, b, c: a >= 2 and b == 2 and c >= 1),
        ints([2], [3], shapes=lambda sides, count: sides == 2 and count >= 1),
        ints(0, dtype="i8", holds=one_of([0])),
        ints(0, 3, holds=one_of([0, 3])),
        ints(0, 0, 0, dtype="i8", output=True),
        *(ints(0, 0, 0, output=True) for _ in range(4)),
        floats(SIZE, output=True),
        ints(0, output=True),
    ]


def links():
    """A node's matrix is read only if it has that link."""
    return [
        ints(-1, 0, 0, holds=one_of([-1, 0, 0], [-1, -1, 0], [-1, 0, 1])),
        ints(0, 1, 1, holds=lambda matrices: below(2**20)(matrices[1:])),
        ints(-1, -1, 1, holds=one_of([-1, -1, 1], [-1, 0, 1], [-1, -1, -1], [-1, -1, 0])),
        ints(0, 0, 0, holds=lambda matrices: below(2**20)(matrices[2:])),
    ]


CALLS = {
    "record_correction": lambda: [
        forest(),
        choice(corrected(2, WIDTH), refuses=[None, corrected(1, WIDTH), corrected(2, 99)]),
        rows(),
        rows(),
        floats(SIZE, 16, output=True),
        floats(SIZE, 16, output=True),
        GRADIENTS,
    ],
    "pool_distances": lambda: [
        floats(4, 5, shapes=lambda count, _: count >= 4),
        ints(0, 1, 4, shapes=lambda n: n >= 3, holds=lambda s: 0 <= s[0] < s[1] < s[2] <= 4),
        ints([0, 1], shapes=lambda _, trees: trees == 2, holds=below(2)),
        number(2, 1, 1024),
    ],
    "lay_out": layout,
    "synthesize": lambda: [*stack(), out(), out()],
    "synthesize_backward": lambda: [
        *stack(),
        rows(),
        rows(shapes=at_least(SIZE)),
        ints(2, holds=below(SIZE), optional=True),
        out(),
        MAYBE_GRADIENTS,
    ],
    "synthesize_backward from every node": lambda: [
        *stack(),
        rows(),
        rows(),
        choice(None),
        out(),
        MAYBE_GRADIENTS,
    ],
    "decompose": lambda: [
        *decoder(),
        rows(shapes=at_least(SIZE)),
        ints(2, holds=below(SIZE)),
        out(),
    ],
    "decompose_backward": lambda: [*decoder(), rows(), out(), out(), out(), GRADIENTS],
    "Forest.assign": lambda: [itself(Forest()), *links()],
    "Forest.__len__": lambda: [itself(like_siblings())],
}
CAUSES = [
    ("lay_out", lambda: {7: indices(0, 4)}, "starts holds an index out of range"),
    ("lay_out", lambda: {0: longs(-1, 2)}, "offset is out of range"),
    ("lay_out", lambda: {0: longs(1, 4)}, "offset is out of range"),
    ("lay_out", lambda: {0: longs(3, 0)}, "offset is out of range"),
    ("lay_out", lambda: {6: longs(-1)}, "sentence is out of range"),
    ("lay_out", lambda: {6: longs(1)}, "sentence is out of range"),
    ("lay_out", lambda: {0: longs(0, 2), 7: indices(0, 2)}, "must cover the nodes"),
    ("lay_out", lambda: {0: longs(0, 2), 7: indices(1, 3)}, "must cover the nodes"),
    ("lay_out", lambda: {0: longs(0, 2)}, "must match the lengths"),
]
KEPT_ALIVE = {
    "synthesize_backward": [2, 5],
    "decompose_backward": [4, 5],
    "record_correction": [2, 3, 4, 5],
}
TAKE_NO_MEMORY = ["Forest"]
COMPUTE_NOTHING = ["Forest"]
