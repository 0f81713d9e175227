"""Pretrained models in our own format, converted once and kept in the cache folder.

A hub name keeps the commit that it was first converted from, since stored vectors need their very
model, and so never touches the network again. A folder is converted anew when its files change.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pytreerae.errors import Error, InputError, warn
from pytreerae.formats.downloads import cache_folder
from pytreerae.formats.hub import Repository, is_hub_name, open_repository
from pytreerae.formats.model_file import (
    ModelFile,
    read_model_file,
    refusing_damage,
    write_model_file,
)
from pytreerae.formats.output import make_folder
from pytreerae.formats.source import PathLike

_Model = TypeVar("_Model")

# The files of a folder that a conversion may read, there or in a module's subfolder.
_READ_FILES = (
    "*config*.json",
    "modules.json",
    "tokenizer.json",
    "vocab.txt",
    "model*.safetensors*",
)


def open_converted(
    name: PathLike,
    variant: str,
    convert: Callable[[Repository], ModelFile],
    opened: Callable[[ModelFile], _Model],
) -> _Model:
    """Opens the cached conversion of a pretrained model, and first makes it if there is none.

    Processes that convert at once each rename a whole file into place, so none needs a lock.

    Args:
        name: A hub name or a folder.
        variant: What else the conversion depends on, such as its precision. Part of a file's name.
        convert: Makes the file from the model's own files.
        opened: Makes the model from the file. If it refuses a cached one, that is made anew.

    Returns:
        What `opened` gives.

    Raises:
        InputError: If the model cannot be found, downloaded or converted.
    """
    place = _place_of(name, variant)
    with contextlib.suppress(InputError), refusing_damage(place):
        return opened(read_model_file(place))
    file = convert(open_repository(name))
    try:
        make_folder(place.parent)
        write_model_file(file, place)
    except Error as error:
        warn(f"{error}; {name} will be converted on every load until PYTREERAE_CACHE is writable")
        return opened(file)
    _remove_older_conversions(place)
    del file  # the mapped copy takes its place in memory
    return opened(read_model_file(place))


def _place_of(name: PathLike, variant: str) -> Path:
    """Conversions of one model and variant differ only in what follows the last `+`."""
    if is_hub_name(name):
        title = os.fspath(name).replace("/", "--")
        state = "hub"
    else:
        folder = Path(name).resolve()
        title = f"folder-{_digest_of(folder)}"
        state = _digest_of(_stamps_of(folder))
    return cache_folder() / "pretrained" / f"{title}+{variant}+{state}.safetensors"


def _stamps_of(folder: Path) -> list[tuple[str, int, int, int]]:
    """The time of the last status change shows even a copy that kept the size and the date."""
    stamps = []
    for pattern in _READ_FILES:
        for file in (*folder.glob(pattern), *folder.glob(f"*/{pattern}")):
            with contextlib.suppress(OSError):
                status = file.stat()
                stamps.append((str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return sorted(stamps)


def _digest_of(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _remove_older_conversions(place: Path) -> None:
    model_and_variant = place.name.rpartition("+")[0]
    for older in place.parent.glob(f"{model_and_variant}+*.safetensors"):
        if older != place:
            with contextlib.suppress(OSError):
                older.unlink()
