"""What the native core offers, for the tests that must try all of it."""

import ast
import functools
import inspect
from pathlib import Path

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


def comparing_files():
    """For each test file that uses `compares`, the operators that it names there."""
    found = {}
    for path in sorted(Path(__file__).parent.rglob("test_*.py")):
        source = path.read_text(encoding="utf-8")
        if "@compares(" in source:
            found[path] = {
                ast.literal_eval(argument)
                for node in ast.walk(ast.parse(source))
                if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "compares"
                for argument in node.args
            }
    return found


def compares(*names):
    """Marks the test of these operators. It fails unless it calls them all.

    The names are read from the source, so write them out. The test's whole file is run again at
    every other instruction set.
    """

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
