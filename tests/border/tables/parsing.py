"""The calls of bindings/parsing.cpp."""

from border.arguments import STRIDE, below, indices, ints, number, one_of, out, rows, runs, width


def arcs(starts):
    sizes = width(), number(9, STRIDE // 4, STRIDE // 2 - 1)
    return [rows(), rows(), rows(), ints(0, 1, 3, holds=starts), *sizes]


CALLS = {
    "best_trees": lambda: arcs(runs(1)),
    "arc_loss": lambda: [
        *arcs(one_of([0, 1, 3])),
        ints(0, 2, 1, holds=lambda gold: gold[0] == 0 and below(2)(gold[1:] - 1)),
        out(),
        out(),
        out(),
    ],
}
CAUSES = [
    ("best_trees", lambda: {3: indices()}, "starts is empty"),
    ("best_trees", lambda: {5: -1}, "reach is out of range"),
]
