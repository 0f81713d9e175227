"""Progress bars and messages on standard error. A closed one does not stop the work."""

from __future__ import annotations

import os
import threading
from typing import Any

from tqdm import tqdm

from pytreerae.streams import standard_error, visible


class _Bar(tqdm):  # type: ignore[type-arg]
    """A plain one starts a thread, and its lock fixes multiprocessing's start method."""

    monitor_interval = 0


def _renew_lock() -> None:
    _Bar.set_lock(threading.RLock())


_renew_lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def say(message: str) -> None:
    """Prints a line, and never raises."""
    standard_error.write(f"{visible(message)}\n")


def progress_bar(title: str, unit: str, total: int | None, shown: bool) -> tqdm[Any]:
    # A log file gets a line now and then, not ten a second.
    interval = 0.1 if shown and standard_error.isatty() else 30
    return _Bar(
        file=standard_error,
        dynamic_ncols=standard_error.isatty(),
        desc=title,
        total=total,
        unit=f" {unit}",
        unit_scale=True,
        leave=False,
        delay=min(interval, 1),
        mininterval=interval,
        miniters=1,
        disable=not shown,
    )
