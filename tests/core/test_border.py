"""The bindings refuse just the arguments that would take the native code out of bounds.

Each function gets a sound call, and then that call with each argument spoilt in many ways. The
tables of tests/border/ say which spoilings an argument must refuse, and it must take the others.
"""

import os

import numpy as np
import pytest
from border.arguments import (
    WIDTH,
    indices,
)
from border.calls import CALLS, CAUSES, TAKE_NO_MEMORY, call
from natives import native_names

from pytreerae import _core
from pytreerae._core import LookupTable, Optimiser

if os.name != "posix":
    pytest.skip("needs mprotect", allow_module_level=True)


@pytest.mark.parametrize("name", CALLS)
def test_each_argument_refuses_what_it_must_and_takes_the_rest(name):
    assert call(name, {}) is None
    wrong = [
        f"argument {place}, {spoiling}: {error or 'taken'}"
        for place, argument in enumerate(CALLS[name]())
        for spoiling, value, taken in argument.spoilings()
        if ((error := call(name, {place: value})) is None) != taken
    ]
    assert not wrong


def test_every_function_is_tried():
    assert native_names() - {name.split()[0] for name in CALLS} == set(TAKE_NO_MEMORY)


@pytest.mark.parametrize(("name", "changes", "cause"), CAUSES)
def test_a_refusal_names_its_cause(name, changes, cause):
    assert cause in str(call(name, changes()))


def places_of_widths(name):
    return [place for place, argument in enumerate(CALLS[name]()) if argument.value is WIDTH]


@pytest.mark.parametrize("name", [name for name in CALLS if places_of_widths(name)])
def test_a_width_of_nothing_is_refused_as_such(name):
    for place in places_of_widths(name):
        assert "width is out of range" in str(call(name, {place: 0}))


def indices_and_outputs(name):
    """Each pair of places of an input that holds integers, and an output."""
    arrays = {i: a for i, a in enumerate(CALLS[name]()) if isinstance(a.value, np.ndarray)}
    inputs = [i for i, a in arrays.items() if a.value.dtype.kind in "iu" and not a.is_output]
    return [(place, i) for place in inputs for i, a in arrays.items() if a.is_output]


@pytest.mark.parametrize("name", [name for name in CALLS if indices_and_outputs(name)])
def test_indices_may_lie_in_an_output_that_overwrites_them(name):
    for place, output in indices_and_outputs(name):
        arguments = CALLS[name]()
        values = arguments[place].value
        memory = arguments[output].value.ravel().view(np.uint8)[: values.nbytes]
        if len(memory) == values.nbytes and (shared := memory.view(values.dtype)).flags.aligned:
            shared[:] = values.ravel()
            error = call(name, {place: shared.reshape(values.shape)}, arguments)
            # Only `lay_out` checks as it goes, and not a copy.
            assert error is None or name == "lay_out"


def test_a_property_needs_its_object():
    classes = [value for value in vars(_core).values() if isinstance(value, type)]
    properties = [m for kind in classes for m in vars(kind).values() if isinstance(m, property)]
    assert properties
    for member in properties:
        with pytest.raises((TypeError, RuntimeError)):
            member.fget(None)


@pytest.mark.parametrize(
    ("heads", "matrices", "siblings", "cause"),
    [
        ([-1, 2], [0, 0], [-1, -1], "head is out of range"),
        ([-1, -2], [0, 0], [-1, -1], "head is out of range"),
        ([1, 0], [0, 0], [-1, -1], "cycle"),
        ([-1, 0, 0], [0, 0, 0], [-1, 2, 1], "cycle"),
        ([-1, 0], [0, -1], [-1, -1], "matrix is out of range"),
        ([-1, 0], [0, 0], [-1, 7], "sibling is out of range"),
        ([-1, 0, 0, 0], [0] * 4, [-1, -1, 1, 1], "one sibling"),
        ([-1, -1], [0, 0], [-1, 0], "root has a sibling"),
        ([-1, 0], [0], [-1, -1], "wrong shape"),
    ],
)
def test_a_broken_forest_is_refused(heads, matrices, siblings, cause):
    forest = _core.Forest()
    with pytest.raises(ValueError, match=cause):
        forest.assign(
            indices(*heads), indices(*matrices), indices(*siblings), np.zeros(len(heads), "i")
        )
    assert len(forest) == 0


def test_arrays_that_do_not_fit_are_refused():
    forest, weights = _core.Forest(), _core.Weights(np.ones((1, 4, 4), "f"))
    table, rows = _core.LookupTable(np.ones((3, 4), "f")), np.zeros((2, 16), "f")
    frozen = rows.copy()
    frozen.flags.writeable = False
    forest.assign(indices(-1, 0), indices(0, 1), indices(-1, -1), indices(0, 0))
    for cause, attempt in [
        ("out of range", lambda: _core.look_up(table, indices(0, 3), rows)),
        ("out of range", lambda: _core.look_up(table, indices(0, -1), rows)),
        ("wrong dtype", lambda: _core.look_up(table, np.zeros(2, np.int64), rows)),
        ("wrong shape", lambda: _core.look_up(table, indices(0, 1), np.zeros((2, 4), "f"))),
        ("read-only", lambda: _core.look_up(table, indices(0, 1), frozen)),
        ("not contiguous", lambda: _core.affine(weights, None, np.zeros((4, 16), "f")[::2], rows)),
        ("too few matrices", lambda: _core.synthesize(forest, weights, rows, rows.copy())),
        ("from 1 to", lambda: _core.top_k(rows, rows, None, 3)),
        ("read-only", lambda: Optimiser().add(LookupTable(frozen), rate=0.1)),
    ]:
        with pytest.raises(ValueError, match=cause):
            attempt()
