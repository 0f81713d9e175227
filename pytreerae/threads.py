"""How many threads the native core uses."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from pytreerae import _core
from pytreerae.errors import UsageError

_MOST_THREADS = 1024


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextlib.contextmanager
def use_threads(count: int | None) -> Iterator[None]:
    """Runs this thread's native calls on `count` threads; None means every available core."""
    if count is not None and not 1 <= count <= _MOST_THREADS:
        raise UsageError(f"threads must be from 1 to {_MOST_THREADS}, not {count}")
    try:
        _core.active_isa()
    except ValueError as error:
        raise UsageError(str(error)) from None
    previous = _core.thread_count()
    _core.set_thread_count(count or available_cores())
    try:
        yield
    finally:
        _core.set_thread_count(previous)
