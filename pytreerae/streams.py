"""Users' text on a terminal, and a standard error that cannot fail."""

import contextlib
import os
import re
import sys
from typing import Any

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def visible(text: str) -> str:
    """Spells as JSON does each character that would command a terminal. Tabs and lines stay."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


class _StandardError:
    """`sys.stderr`, losing what it cannot take. No message is worth the work that it reports."""

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)

    def isatty(self) -> bool:
        with contextlib.suppress(AttributeError, ValueError):  # it is None, or closed
            return sys.stderr.isatty()
        return False

    def write(self, text: str) -> None:
        with contextlib.suppress(AttributeError, ValueError, OSError):
            sys.stderr.write(text)
        self.flush()

    def flush(self) -> None:
        with contextlib.suppress(AttributeError, ValueError, OSError):
            try:
                sys.stderr.flush()
            except OSError:
                _drop_buffered(sys.stderr.fileno())


def _drop_buffered(descriptor: int) -> None:
    """Python would try it again at exit, and end with status 120."""
    kept, nowhere = os.dup(descriptor), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, descriptor)
        sys.stderr.flush()
    finally:
        os.dup2(kept, descriptor)
        os.close(kept)
        os.close(nowhere)


standard_error: Any = _StandardError()
