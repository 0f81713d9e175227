"""Checking a command's files against each other."""

import os
from collections.abc import Sequence

from pytreerae.errors import UsageError
from pytreerae.formats.binary_tables import binary_table
from pytreerae.formats.hub import is_pretrained
from pytreerae.formats.output import check_writable
from pytreerae.formats.source import check_readable, is_stream


def check_files(
    outputs: Sequence[str], inputs: Sequence[str], parser: str | None, model: str | None = None
) -> None:
    """Finds every mistake in a path before the work.

    Args:
        outputs: The files that will be written.
        inputs: The files that will be read.
        parser: The parser's file. It must not be written over, but only text needs it to be there.
        model: The input that names a model, which may be a folder or a name on the hub.

    Raises:
        Error: An input cannot be read, or an output cannot be written, or is another of the files.
    """
    protected = [*inputs, parser] if parser else list(inputs)
    for path in inputs:
        table = None if path == model else binary_table(path)
        if table:
            protected.append(os.fspath(table.file))  # of which `path` may name one sheet
        elif path != model or not is_pretrained(path):
            check_readable(path)
    places = set()
    for path in outputs:
        place = os.path.realpath(path)
        if place in places and not is_stream(path):
            raise UsageError(f"{path}: two outputs would be written here; give one another name")
        places.add(place)
        check_writable(path, protected)
