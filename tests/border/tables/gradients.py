"""The calls of bindings/gradients.cpp."""

from border.arguments import (
    GRADIENTS,
    RECORDED,
    anything,
    fits,
    indices,
    ints,
    itself,
    one_of,
    rows,
    table,
    weights,
    words,
)
from pytreerae._core import Gradients

CALLS = {
    "Gradients.track": lambda: [itself(Gradients()), weights(anything, or_table=True)],
    "Gradients.add_rows": lambda: [GRADIENTS, *words(), rows()],
    "Gradients.add_products": lambda: [
        GRADIENTS,
        weights(lambda w: w.count == 2 and fits(w.inputs, w.outputs)),
        ints(1, 2, holds=one_of([1, 2])),
        rows(),
        rows(),
    ],
    "Gradients.read": lambda: [RECORDED, weights(anything, or_table=True)],
    "Gradients.read table": lambda: [RECORDED, table(anything)],
}
CAUSES = [("Gradients.add_products", lambda: {2: indices(-1, 4)}, "out of range")]
KEPT_ALIVE = {"Gradients.add_rows": [3], "Gradients.add_products": [3, 4]}
TAKE_NO_MEMORY = ["Gradients"]
COMPUTE_NOTHING = ["Gradients", "Gradients.track"]
