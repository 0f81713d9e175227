"""Downloading the named files into the cache."""

from __future__ import annotations

import logging
from pathlib import Path

from pytreerae.errors import Error, UsageError, no_such
from pytreerae.formats.downloads import DOWNLOADS, place_of

_TIMEOUT_SECONDS = 30


def names_for(wanted: str) -> list[str]:
    """The downloads that a name or a group stands for."""
    if names := [name for name, entry in DOWNLOADS.items() if wanted in (name, entry.group)]:
        return names
    raise no_such("download", wanted, dict.fromkeys(entry.group for entry in DOWNLOADS.values()))


def fetch(name: str, *, progress: bool = False) -> Path:
    """The path of a named file, which is downloaded unless the cache has a sound copy."""
    import pooch

    if (names := names_for(name)) != [name]:
        raise UsageError(f"{name} is several files; fetch one of {', '.join(names)}")
    entry, place = DOWNLOADS[name], place_of(name)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(progress, chunk_size=1 << 16, timeout=_TIMEOUT_SECONDS)
    try:
        pooch.retrieve(entry.url, entry.checksum, place.name, place.parent, downloader=downloader)
    except OSError as error:
        cause = f"the download failed ({error})"
    except ValueError:
        cause = "what came has the wrong checksum, as a web page or a cut download would"
    else:
        return place
    raise Error(f"{name}: {cause}. Try again, or save {entry.url} as {place}")
