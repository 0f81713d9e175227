"""Holding back Ctrl-C and SIGTERM until training has been saved."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator


class Stopped(BaseException):
    """Training stopped on a signal, and was saved."""

    status: int


class Interrupted(Stopped, KeyboardInterrupt):
    status = 128 + signal.SIGINT


class Terminated(Stopped, SystemExit):
    status = 128 + signal.SIGTERM


def stop_for(number: int) -> Stopped:
    """What the signal would have led to."""
    return Interrupted() if number == signal.SIGINT else Terminated(128 + number)


@contextlib.contextmanager
def held_signals(wanted: bool) -> Iterator[list[int]]:
    """A list that gains the number of each signal. Only the main thread can hold them."""
    caught: list[int] = []
    is_able = wanted and threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
        if is_able and signal.getsignal(number) not in (None, signal.SIG_IGN)
    }
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
