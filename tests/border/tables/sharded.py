"""The calls of bindings/sharded.cpp."""

import numpy as np

from border.arguments import (
    WIDTH,
    Fresh,
    anything,
    below,
    choice,
    fenced,
    floats,
    halves,
    ints,
    learning,
    number,
    read_only,
    real,
    record,
    table,
    weights,
)
from pytreerae import _core
from pytreerae._core import Gradients, LookupTable, Weights


def shards():
    """The first of two ranks, with two rows of a table, and half of a matrix."""
    optimiser = _core.ShardedOptimiser(gradients := Gradients(), 0, 2)
    for parameter, shape in (LookupTable(halves(3, 4)), (2, 4)), (Weights(halves(1, 3, 3)), (1, 5)):
        optimiser.add(parameter, halves(*shape), halves(*shape), 0.1, 1, 1)
        record(gradients, parameter)
    return choice(optimiser, refuses=[None])


def room():
    def giving(change, more=0):
        return lambda size: change(fenced(np.zeros(size + more, np.uint8)))

    wrong = giving(np.asarray, -1), giving(read_only), giving(list), giving(np.int8), None
    return choice(giving(np.asarray), refuses=wrong)


def messages(owner):
    """Those of `shards`, of which the second names the rows of `owner`."""

    def with_second(count, keys, numbers, spare=0):
        parts = np.int64([count, *keys]), np.ones(numbers, "f"), np.zeros(spare, np.uint8)
        return [fenced(np.zeros(8, np.uint8)), fenced(np.hstack([p.view(np.uint8) for p in parts]))]

    sound, matrix = with_second(2, [0, 1 << 32], 9), 1 << 32
    wrong = [
        None,
        [],
        sound[:1],
        2 * sound,
        [sound[0], sound[1].view(np.int8)],
        *([sound[0], fenced(sound[1][:size])] for size in range(len(sound[1]))),
        *(with_second(count, [0, matrix], 9) for count in (-1, 1, 3, 1 << 61)),
        *(with_second(2, [key, matrix], 9) for key in (-1, 2 - owner, matrix - 1)),
        *(with_second(2, [0, key], 9) for key in (matrix + 1, 2 * matrix)),
        with_second(2, [matrix, 0], 9),
        with_second(2, [0, 0], 8),
        with_second(2, [0, matrix], 9, spare=1),
    ]
    return choice(sound, takes=[with_second(1, [1 - owner], 4)], refuses=wrong)


CALLS = {
    "ShardedOptimiser": lambda: [
        choice(Gradients(), refuses=[None]),
        number(1, 0, 2),
        number(3, 2, 1 << 16),
    ],
    "ShardedOptimiser.add": lambda: [
        choice(Fresh(), refuses=[None]),
        weights(lambda w: w.count == 2 and w.inputs * w.outputs == WIDTH**2, trained=True),
        *(floats(2, WIDTH**2 // 2, output=True) for _ in range(2)),
        *learning(),
    ],
    "ShardedOptimiser.add table": lambda: [
        choice(Fresh(), refuses=[None]),
        table(lambda t: t.count < 3 and t.width == WIDTH, trained=True),
        *(floats(1, WIDTH, output=True) for _ in range(2)),
        *learning(),
    ],
    "ShardedOptimiser.pack_gradients": lambda: [
        shards(),
        number(0, 0, 2),
        number(2, 0, 2),
        choice(False, takes=[True]),
        room(),
        choice(None, takes=[list], refuses=[3]),
    ],
    "ShardedOptimiser.update": lambda: [
        shards(),
        messages(0),
        choice(False, refuses=[True]),
        real(),
    ],
    "ShardedOptimiser.pack_values": lambda: [
        shards(),
        ints(0, 1, dtype=np.int64, shapes=anything, holds=below(2)),
        choice(False, takes=[True]),
        room(),
    ],
    "ShardedOptimiser.unpack_values": lambda: [
        shards(),
        messages(1),
        choice(False, refuses=[True]),
    ],
    "ShardedOptimiser.store": lambda: [shards()],
}
COMPUTE_NOTHING = ["ShardedOptimiser", "ShardedOptimiser.add"]
