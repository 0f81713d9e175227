"""The calls of bindings/refinement.cpp."""

from border.arguments import (
    WIDTH,
    below,
    choice,
    exactly,
    floats,
    halves,
    indices,
    ints,
    itself,
    number,
    real,
    runs,
    stored,
)
from pytreerae import _core


def autoencoder():
    """Two slots, and so 19 marks; and three words of five numbers."""
    shapes = (1, WIDTH, 5), (2, WIDTH, WIDTH), (2, WIDTH, WIDTH), (1, WIDTH, WIDTH), (1, 5, WIDTH)
    matrices = [exactly(*s, or_more=True) for s in (*shapes, (1, WIDTH, 19), (1, 19, WIDTH))]
    matrices[1] = exactly(2, WIDTH, WIDTH)
    return [
        itself(_core.WordIndex(halves(3, 5), halves(3))),
        *matrices,
        *(floats(size) for size in (WIDTH, WIDTH, 5, 19, 19)),
        ints(0, 1, holds=below(2**20)),
        ints(-1, 1, holds=lambda o: abs(o).max() < 2**20),
        choice(True),
        real(),
        number(2, 1, 3),
        real(),
        real(),
    ]


def refining():
    def is_tree(trees):
        heads, slots, siblings, links, places = trees.tolist()
        return (
            (trees >= -1).all()
            and trees.max() < 2**31 - 1
            and heads in ([-1, 0, 0], [-1, 2, 0], [-1, 0, 1])
            and slots[0] < 2
            and {*slots[1:]} <= {0, 1}
            and siblings[:2] == [-1, -1]
            and siblings[2] in ([-1, 1] if heads[1] == heads[2] else [-1])
            and links == [0, 0, 0]
            and min(places) >= 0
        )

    return [
        itself(_core.Autoencoder(*(argument.value for argument in autoencoder()))),
        floats(1, WIDTH),
        ints([-1, 0, 0], [-1, 0, 1], [-1, -1, 1], [0, 0, 0], [0, 0, 1], holds=is_tree),
        ints(0, 3, holds=runs(1)),
        choice(3, takes=[1], refuses=[0, -1]),
        choice(True),
        choice(True),
    ]


CALLS = {
    "WordIndex": lambda: [stored(lambda n, w: n == 2 and w > 0), floats(2)],
    "WordIndex.nearest": lambda: [
        itself(_core.WordIndex(halves(2, 5), halves(2))),
        floats(2, 5, shapes=lambda _, columns: columns == 5),
    ],
    "Autoencoder": autoencoder,
    "Autoencoder.refine": refining,
}
CAUSES = [
    (
        "Autoencoder.refine",
        lambda: {2: indices([1, 2, 0], [0] * 3, [-1] * 3, [0] * 3, [0] * 3)},
        "a tree",
    ),
]
COMPUTE_NOTHING = ["WordIndex", "Autoencoder"]
