"""Checking a command's files against each other."""

import os
from collections.abc import Sequence

from pytreerae.errors import UsageError
from pytreerae.formats.output import check_writable
from pytreerae.formats.source import check_readable, is_stream


def check_files(outputs: Sequence[str], inputs: Sequence[str], parser: str | None) -> None:
    """Finds every mistake in a path before the work. Only text needs the parser to be there."""
    for path in inputs:
        check_readable(path)
    for index, path in enumerate(outputs):
        if os.path.realpath(path) in map(os.path.realpath, outputs[:index]) and not is_stream(path):
            raise UsageError(f"{path}: two outputs would be written here; give one another name")
        check_writable(path, [*inputs, parser] if parser else inputs)
