"""Sharing batches among threads.

A step of the search is a hundred small operators with Python between them. Whole batches therefore
share out far better than each operator does.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pytreerae import _core
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace

_Batch = TypeVar("_Batch")
_Result = TypeVar("_Result")


def map_batches(
    function: Callable[[Tape, _Batch], _Result], batches: Sequence[_Batch]
) -> list[_Result]:
    """Runs a function on each batch, with as many threads as the caller may use.

    Args:
        function: Takes a tape that does not train, whose memory serves the thread's next batch.
        batches: Each has one thread. If they are too few for that, each has all in turn.

    Returns:
        The result of each.
    """
    of_thread = threading.local()

    def run(batch: _Batch) -> _Result:
        if not hasattr(of_thread, "tape"):
            of_thread.tape = Tape(Workspace())
        return function(of_thread.tape, batch)

    threads = _core.thread_count()
    if threads == 1 or 2 * len(batches) <= threads:
        return [run(batch) for batch in batches]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, batches))
