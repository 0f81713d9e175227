"""The calls of bindings/writing.cpp."""

from border.arguments import WIDTH, below, choice, floats, halves, ints, number, real, rows, runs
from pytreerae._core import LookupTable, Weights


def writing():
    """A state of 4 numbers, keys of WIDTH, 5 words, and 6 columns."""

    def matrix(outputs, inputs):
        shapes = (outputs + 1, inputs), (outputs, inputs + 1)
        others = [Weights(halves(1, *shape)) for shape in shapes]
        return choice(Weights(halves(1, outputs, inputs)), refuses=[None, *others])

    shapes = (12, 2 * WIDTH), (12, 4), (WIDTH, 4), *[(WIDTH, 4 + WIDTH)] * 2, (6, WIDTH)
    others = [None, LookupTable(halves(1, 5))]
    return [
        *(matrix(*shape) for shape in shapes),
        *(choice(LookupTable(halves(1, size)), refuses=others) for size in (12, 6)),
        rows(5),
        floats(5, 7),
        number(3, 2, 5),
        real(),
        floats(2, 7),
        ints(0, 1, 3, holds=runs(1)),
        ints(1, 2, 4, holds=below(5)),
        ints(1, 2, 3, holds=below(6)),
        rows(9),
        choice(2, takes=[1], refuses=[0, 4097]),
        choice(3, takes=[1], refuses=[0, 4097]),
        number(2, 1, 4096),
        real(),
        real(),
        real(),
    ]


CALLS = {
    "pursue": lambda: [
        floats(2, 5, shapes=lambda _, columns: columns == 5),
        floats(4, 5, shapes=lambda count, columns: count >= 2 and columns == 5),
        number(2, 1, 4096),
        number(2, 1, 4),
        number(3, 1, 4096),
        real(),
    ],
    "write": writing,
}
