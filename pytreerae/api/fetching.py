"""Downloading the named files into the cache."""

from __future__ import annotations

from pathlib import Path

from pytreerae.errors import Error, UsageError, no_such
from pytreerae.formats.downloads import DOWNLOADS, is_sound, place_of
from pytreerae.formats.output import atomic_write, make_folder
from pytreerae.formats.training_data import DataFile
from pytreerae.progress import progress_bar

_TIMEOUT_SECONDS = 30


def names_for(wanted: str) -> list[str]:
    """The downloads that a name or a group stands for."""
    if names := [name for name, entry in DOWNLOADS.items() if wanted in (name, entry.group)]:
        return names
    raise no_such("download", wanted, dict.fromkeys(entry.group for entry in DOWNLOADS.values()))


def fetch(name: str, *, progress: bool = False) -> Path:
    """The path of a named file, which is downloaded unless the cache has a sound copy."""
    if (names := names_for(name)) != [name]:
        raise UsageError(f"{name} is several files; fetch one of {', '.join(names)}")
    return _download(name, DOWNLOADS[name].url, DOWNLOADS[name].checksum, place_of(name), progress)


def fetch_data(file: DataFile, progress: bool) -> Path:
    """It is kept under its digest, unless it is one of the named files."""
    names = (name for name, entry in DOWNLOADS.items() if entry.checksum == file.checksum)
    place = place_of(next(names, file.checksum.replace(":", "-")))
    return _download(file.group, file.address, file.checksum, place, progress)


def _download(name: str, url: str, checksum: str, place: Path, progress: bool) -> Path:
    import pooch

    if place.is_file() and is_sound(place, checksum):
        return place
    remedy = f"Try again, or save {url} as {place}"
    bar = progress_bar(name, "B", 1, progress)
    bar.leave, bar.delay = True, 0
    download = pooch.HTTPDownloader(bar, chunk_size=1 << 16, timeout=_TIMEOUT_SECONDS)
    make_folder(place.parent)
    with atomic_write(place) as partial:
        try:
            download(url, str(partial), None)
        except (OSError, ValueError) as error:
            if (response := getattr(error, "response", None)) is not None:
                response.close()  # pooch leaves it open
            raise Error(f"{name}: the download failed ({error}). {remedy}") from None
        if not is_sound(partial, checksum):
            cause = "what came has the wrong checksum, as a web page or a cut download would"
            raise Error(f"{name}: {cause}. {remedy}")
    return place
