"""The calls of bindings/translation.cpp."""

from border.arguments import WIDTH, below, choice, exactly, halves, ints, one_of, rows, runs
from pytreerae._core import LookupTable, Weights


def translating():
    """Six words: three frequent ones, and two classes with room for two."""

    def table_of(count, size, *refused):
        others = (LookupTable(halves(*shape)) for shape in ((count, size + 1), *refused))
        return choice(LookupTable(halves(count, size)), refuses=[None, *others])

    gates, square = Weights(halves(1, 3 * WIDTH, WIDTH)), Weights(halves(1, WIDTH, WIDTH))
    bias = LookupTable(halves(1, 3 * WIDTH))
    layer = gates, gates, bias, square
    wrong = square, square, LookupTable(halves(1, WIDTH)), gates
    spoilt = [(*layer[:n], part, *layer[n + 1 :]) for n in range(4) for part in (None, wrong[n])]

    def has_ends(choices):
        return (
            choices[0] == 2 and 2 in choices[1:] and below(5)(choices) and choices[1] < choices[2]
        )

    return [
        table_of(6, WIDTH, (5, WIDTH), (8, WIDTH)),
        table_of(2, WIDTH),
        choice(
            [layer], takes=[[(square, None, None, square)]], refuses=[[parts] for parts in spoilt]
        ),
        exactly(1, 5, WIDTH, or_more=True),
        table_of(1, 5),
        exactly(2, 2, WIDTH),
        table_of(2, 2, (1, 2)),
        rows(),
        ints(0, 1, 3, holds=runs(1)),
        rows(),
        rows(),
        ints(0, 2, 3, holds=runs(1)),
        ints(2, 1, 2, holds=has_ends),
        ints(0, 1, 3, holds=one_of([0, 1, 3])),
        ints(1, 1, holds=below(2**16)),
        ints(2, 3, holds=below(2**16)),
        choice(2, takes=[1, 9], refuses=[0, 4097]),
    ]


CALLS = {
    "translate": translating,
}
