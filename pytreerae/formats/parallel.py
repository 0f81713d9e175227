"""Line-aligned files."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Sequence

from pytreerae.errors import InputError, UsageError
from pytreerae.formats.lines import lines_of
from pytreerae.formats.source import PathLike


def read_parallel(
    source: PathLike, target: PathLike, *, encoding: str | None = None, skip_invalid: bool = False
) -> list[tuple[str, str]]:
    """The pairs of lines of two files, blank ones included. Unequal lengths are refused."""
    return [(a, b) for a, b in scan_aligned([source, target], encoding, skip_invalid)]


def scan_aligned(
    paths: Sequence[PathLike], encoding: str | None, skip_invalid: bool
) -> Iterator[tuple[str, ...]]:
    """A line of each file at a time. Raises as `side_by_side` does."""
    return side_by_side(paths, [lines_of(path, encoding, skip_invalid) for path in paths])


def side_by_side(
    paths: Sequence[PathLike], files: Sequence[Iterator[str]]
) -> Iterator[tuple[str, ...]]:
    """A line of each file at a time.

    Args:
        paths: The files' names.
        files: Their lines, as yet unread.

    Raises:
        InputError: The files are not equally long.
        UsageError: More than one is standard input.
    """
    if sum(os.fspath(path) == "-" for path in paths) > 1:
        raise UsageError("only one file can be standard input")
    for number, lines in enumerate(itertools.zip_longest(*files)):
        if None in lines:
            counts = [
                number + (line is not None) + sum(1 for _ in file)
                for line, file in zip(lines, files, strict=True)
            ]
            other = next(index for index, count in enumerate(counts) if count != counts[0])
            cause = f"{counts[0]:,} here and {counts[other]:,} in {os.fspath(paths[other])}"
            raise InputError(paths[0], None, f"the line counts differ: {cause}")
        yield lines
