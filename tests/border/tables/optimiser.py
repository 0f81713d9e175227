"""The calls of bindings/optimiser.cpp."""

from border.arguments import (
    OPTIMISER,
    WIDTH,
    anything,
    choice,
    floats,
    halves,
    itself,
    learning,
    read_only,
    real,
    table,
    weights,
)
from pytreerae._core import LookupTable, Optimiser, Weights

CALLS = {
    "Optimiser.add": lambda: [
        itself(Optimiser()),
        weights(anything, trained=True, or_table=True),
        *learning(),
    ],
    "Optimiser.add table": lambda: [
        itself(Optimiser()),
        table(anything, trained=True),
        *learning(),
    ],
    "Optimiser.update": lambda: [OPTIMISER, choice(None, takes=[list], refuses=[3]), real()],
    "Optimiser.store": lambda: [OPTIMISER],
    "Optimiser.save": lambda: [OPTIMISER, weights(anything, or_table=True)],
    "Optimiser.save table": lambda: [OPTIMISER, table(anything)],
    "Optimiser.restore": lambda: [
        OPTIMISER,
        weights(lambda w: (w.count, w.outputs, w.inputs) == (2, WIDTH, WIDTH), trained=True),
        floats(2, WIDTH, WIDTH),
        floats(2, WIDTH, WIDTH),
    ],
    "Optimiser.restore table": lambda: [
        OPTIMISER,
        table(lambda t: (t.count, t.width) == (2, WIDTH), trained=True),
        floats(2, WIDTH),
        floats(2, WIDTH),
    ],
}
KEYWORDS = {"Optimiser.add": ["rate", "epsilon", "decay"]}
CAUSES = [
    (
        "Optimiser.restore",
        lambda: {1: Weights(read_only(halves(2, WIDTH, WIDTH))), 3: halves(0, WIDTH, WIDTH)},
        "read-only",
    ),
    (
        "Optimiser.restore table",
        lambda: {1: LookupTable(read_only(halves(2, WIDTH))), 3: halves(0, WIDTH)},
        "read-only",
    ),
]
TAKE_NO_MEMORY = ["Optimiser"]
COMPUTE_NOTHING = ["Optimiser", "Optimiser.add"]
