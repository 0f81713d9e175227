"""A `cached_property` that threads build once, and that survives `fork`.

The standard one will not do. Before Python 3.12 it has one lock for a whole class, which a forked
child may find taken for ever. Since then it has none, so each of many threads builds its own copy.
"""

import functools
import os
import threading
from typing import TYPE_CHECKING

__all__ = ["cached_property"]

# For each value that is being built. A child has another process id, and so takes fresh locks.
_locks: "dict[tuple[int, int, str], threading.RLock]" = {}

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance: object, owner: type | None = None) -> object:
            if instance is None:
                return self
            key = (os.getpid(), id(instance), self.attrname)
            try:
                with _locks.setdefault(key, threading.RLock()):
                    if self.attrname not in vars(instance):
                        vars(instance)[self.attrname] = self.func(instance)
                    return vars(instance)[self.attrname]
            finally:
                _locks.pop(key, None)
