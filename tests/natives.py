"""What the native core offers, for the tests that must try all of it."""

import functools
import inspect

import pytest

from pytreerae import _core
from pytreerae.threads import use_threads


def native_names():
    """Its functions and classes, and each public method as `Class.method`."""
    found = {name: value for name, value in vars(_core).items() if not name.startswith("_")}
    return set(found) | {
        f"{name}.{method}"
        for name, kind in found.items()
        if inspect.isclass(kind)
        for method, member in vars(kind).items()
        if callable(member) and not method.startswith("_")
    }


compared = set()


def compares(*names):
    """Marks the test of these operators. It fails unless it calls them all."""
    compared.update(names)

    def decorate(test):
        @functools.wraps(test)
        def run(**arguments):
            called = set()

            def spy(name, operator):
                return lambda *a, **k: called.add(name) or operator(*a, **k)

            with pytest.MonkeyPatch.context() as patch, use_threads(3):
                for name in names:
                    kind, _, member = name.rpartition(".")
                    owner = getattr(_core, kind, _core)
                    patch.setattr(owner, member, spy(name, getattr(owner, member)))
                test(**arguments)
            assert called == set(names)

        return run

    return decorate
