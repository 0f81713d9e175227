"""Downloading a parser, word vectors or a corpus by name."""

from __future__ import annotations

from pathlib import Path

from pytreerae.errors import UsageError
from pytreerae.formats.downloads import names_for as names_for
from pytreerae.formats.fetching import fetch_named


def fetch(name: str, *, progress: bool = False) -> Path:
    """Downloads a named file into the cache folder, unless a sound copy is there.

    A busy server is asked again, and a download that was cut goes on from where it stopped.
    Afterwards the name works as a path, wherever a file is read.

    Args:
        name: A file that `pytreerae fetch` lists, such as "glove-100" or "ewt-train".
        progress: Whether to show a bar on standard error.

    Returns:
        The path of the file, whose checksum has been checked.

    Raises:
        UsageError: If no file has that name, or it names a group of files.
        Error: If the download fails, has the wrong checksum, or cannot be written.
    """
    names = names_for(name)
    if names != [name]:
        raise UsageError(f"{name} is several files; fetch one of {', '.join(names)}")
    return fetch_named(name, progress)
