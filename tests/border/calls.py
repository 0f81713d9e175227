"""All the tables of calls as one, and how a call is made."""

import importlib
import pkgutil

from border import tables
from border.arguments import GRADIENTS, OPTIMISER, RECORDED, Fresh, record
from pytreerae import _core
from pytreerae._core import Gradients, LookupTable, Optimiser, Weights

REFUSALS = (ValueError, TypeError, RuntimeError)
TABLES = [
    importlib.import_module(f"{tables.__name__}.{module.name}")
    for module in pkgutil.iter_modules(tables.__path__)
]


def _merged(attribute):
    merged = {}
    for table in TABLES:
        entries = getattr(table, attribute, {})
        assert not merged.keys() & entries.keys(), f"{table.__name__} repeats a name in {attribute}"
        merged.update(entries)
    return merged


def _joined(attribute):
    return [entry for table in TABLES for entry in getattr(table, attribute, [])]


CALLS = _merged("CALLS")
KEYWORDS = _merged("KEYWORDS")
KEPT_ALIVE = _merged("KEPT_ALIVE")
CAUSES = _joined("CAUSES")
TAKE_NO_MEMORY = _joined("TAKE_NO_MEMORY")
COMPUTE_NOTHING = _joined("COMPUTE_NOTHING")


def call(name, changes, arguments=None):
    """The error of the sound call with some arguments changed, or None if it takes them."""
    values = [changes.get(i, a.value) for i, a in enumerate(arguments or CALLS[name]())]
    optimiser = Optimiser()
    for parameter in (value for value in values if isinstance(value, Weights | LookupTable)):
        try:
            optimiser.add(parameter, rate=0.1)
        except ValueError:
            optimiser.add(parameter, rate=0)
        if values[0] is RECORDED.value:
            record(optimiser.gradients, parameter)
    made = {id(OPTIMISER.value): optimiser}
    made[id(GRADIENTS.value)] = made[id(RECORDED.value)] = optimiser.gradients
    values = [made.get(id(value), value) for value in values]
    if isinstance(values[0], Fresh):
        values[0] = _core.ShardedOptimiser(Gradients(), 0, 2)

    name = name.split()[0]
    keywords = {keyword: values.pop() for keyword in reversed(KEYWORDS.get(name, []))}
    owner, _, method = name.rpartition(".")
    try:
        getattr(getattr(_core, owner, _core), method)(*values, **keywords)
    except REFUSALS as error:
        return error
    optimiser.update()  # which reads the rows that the call recorded
    return None
