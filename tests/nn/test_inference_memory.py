"""A tape without gradients keeps only the values that are still in use."""

import tracemalloc

import numpy as np
from operands import normal

from pytreerae import _core
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace


def test_a_deep_network_needs_the_memory_of_two_layers():
    weights, inputs = _core.Weights(normal(1, 64, 64) / 8), normal(1000, 64)
    tape = Tape(Workspace())
    tracemalloc.start()
    try:
        x = tape.input(inputs)
        for _ in range(30):
            x = tape.linear(weights, x, tanh=True)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 3 * inputs.nbytes


def test_rows_are_not_used_again_while_any_view_of_them_lives():
    work, inputs = Workspace(), normal(6, 20)
    view = Tape(work).input(inputs).unpadded[2:].T[3]
    for _ in range(3):
        Tape(work).zeros(6, 20)
    np.testing.assert_array_equal(view, inputs[2:, 3])


def test_later_batches_use_the_memory_of_the_first():
    work = Workspace()
    first = Tape(work).input(normal(100, 20)).rows.ctypes.data
    later = Tape(work).new(90, 20).rows
    assert later.ctypes.data == first
    assert first % 64 == 0
    assert later.shape == (90, _core.padded(20)) and not later[:, 20:].any()


def test_a_batch_may_be_empty():
    assert Tape(Workspace()).zeros(0, 20).rows.shape == (0, _core.padded(20))
