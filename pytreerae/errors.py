"""The errors and warnings that pytreerae gives its users."""

from __future__ import annotations

import contextlib
import errno
import os
import sys
import warnings
from collections.abc import Callable, Collection, Iterable
from contextvars import ContextVar

from pytreerae.streams import standard_error, visible


class Error(Exception):
    """A failure that the user can mend; the message says how."""

    def __str__(self) -> str:
        return visible(super().__str__())


class InputError(Error, ValueError):
    """A file that cannot be read. `line` counts from 1, and is None if no one line is at fault."""

    def __init__(self, path: str | os.PathLike[str], line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path = os.fspath(path)
        self.line = line
        self.cause = cause

    def __str__(self) -> str:
        name = "standard input" if self.path == "-" else self.path
        place = name if self.line is None else f"{name}, line {self.line}"
        return visible(f"{place}: {self.cause}")


class UsageError(Error, ValueError):
    """Arguments or settings that do not fit each other, or the model."""


class PytreeraeWarning(UserWarning):
    """The work went on, but the result may not be what was meant."""


def _as_keyword(name: str, value: object) -> str:
    return f"`{name}`" if value is None else f"{name}={value!r}"


# How messages write an argument. The command line sets its own spelling.
argument_style: ContextVar[Callable[[str, object], str]] = ContextVar("style", default=_as_keyword)


def argument(name: str, value: object = None) -> str:
    """An argument for a message, as the user would write it."""
    return argument_style.get()(name, value)


def no_such(noun: str, given: object, choices: Iterable[str]) -> UsageError:
    return UsageError(f"there is no {noun} {given!r}; choose from {', '.join(choices)}")


def check_choice(noun: str, given: object, choices: Collection[str]) -> None:
    if given not in choices:
        raise no_such(noun, given, choices)


def is_closed_pipe(error: OSError) -> bool:
    """Windows calls a write to one an invalid argument, and names no file."""
    is_invalid = error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (is_invalid and sys.platform == "win32")


def warn(message: str) -> None:
    with contextlib.suppress(ValueError):  # standard error has been closed
        warnings.warn(visible(message), PytreeraeWarning, stacklevel=3)
    standard_error.flush()
