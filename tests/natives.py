"""What the native core offers, for the tests that must try all of it."""

import inspect

from pytreerae import _core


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
