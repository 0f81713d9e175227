"""What an optimiser and its gradients keep alive, and who may touch them when."""

import os
import weakref

import numpy as np
import pytest
from border.arguments import (
    GRADIENTS,
    OPTIMISER,
    RECORDED,
    record,
)
from border.calls import CALLS, KEPT_ALIVE, call

from pytreerae import _core
from pytreerae._core import Gradients, LookupTable, Optimiser, Weights

if os.name != "posix":
    pytest.skip("needs mprotect", allow_module_level=True)


@pytest.mark.parametrize("name", [n for n in CALLS if n.startswith("Optimiser.")])
def test_an_optimiser_takes_only_its_own_parameters_and_each_once(name):
    optimiser, arguments = Optimiser(), CALLS[name]()
    parameters = [a.value for a in arguments if isinstance(a.value, Weights | LookupTable)]
    error = call(name, {0: optimiser}, arguments)
    if name.startswith("Optimiser.add"):
        assert error is None and "already in" in str(call(name, {0: optimiser}, arguments))
    elif parameters:
        assert "not in the optimiser" in str(error)
    else:
        assert error is None


def uses_gradients(name):
    held = (OPTIMISER.value, GRADIENTS.value, RECORDED.value)
    places = [i for i, a in enumerate(CALLS[name]()) if any(a.value is value for value in held)]
    return places or [0] * name.startswith(("Optimiser.", "Gradients."))


@pytest.mark.parametrize("name", [name for name in CALLS if uses_gradients(name)])
def test_nothing_may_touch_an_optimiser_while_it_updates(name):
    optimiser, errors, (place,) = Optimiser(), [], uses_gradients(name)
    busy = optimiser if name.startswith("Optimiser.") else optimiser.gradients
    optimiser.update(lambda: errors.append(call(name, {place: busy})))
    assert "being applied" in str(errors[0])


def test_an_update_is_whole_before_an_error_in_its_meanwhile_is_raised():
    values, optimiser = np.zeros((1, 4), "f"), Optimiser()
    optimiser.add(bias := LookupTable(values), rate=0.5)
    record(optimiser.gradients, bias)
    with pytest.raises(ZeroDivisionError):
        optimiser.update(lambda: 1 / 0)
    optimiser.update()
    np.testing.assert_allclose(values, -0.5, rtol=1e-5)


@pytest.mark.parametrize(("name", "places"), KEPT_ALIVE.items())
def test_gradients_keep_alive_the_rows_that_they_point_into_until_the_update(name, places):
    optimiser, arguments = Optimiser(), CALLS[name]()
    alive = [weakref.ref(arguments[place].value) for place in places]
    assert call(name, {uses_gradients(name)[0]: optimiser.gradients}, arguments) is None
    del arguments
    assert all(reference() is not None for reference in alive)
    optimiser.update()
    assert all(reference() is None for reference in alive)


@pytest.mark.parametrize(("kind", "shape"), [(LookupTable, (1, 4)), (Weights, (1, 4, 4))])
@pytest.mark.parametrize("holder", ["optimiser", "gradients", "shards", "tracker"])
def test_values_live_as_long_as_what_points_into_them(kind, shape, holder):
    values, optimiser = np.zeros(shape, "f"), Optimiser()
    alive, parameter = weakref.ref(values), kind(values)
    optimiser.add(parameter, rate=0.5)
    holders = {"optimiser": optimiser, "gradients": optimiser.gradients, "tracker": Gradients()}
    holders["tracker"].track(parameter)
    holders["shards"] = _core.ShardedOptimiser(Gradients(), 0, 1)
    holders["shards"].add(parameter, *np.zeros((2, 1, values.size), "f"), 0.5, 1, 1)
    holders = [holders[holder]]
    del values, optimiser, parameter
    assert alive() is not None
    holders.clear()
    assert alive() is None
