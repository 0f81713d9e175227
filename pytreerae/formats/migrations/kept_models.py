"""Keeping a safe copy of a model that an earlier release stored in the cache folder.

With `PYTREERAE_CACHE` set, such a release put its only copy of `english` there, so each cache
folder may have a model of its own, with vectors that no other can read. The data folder therefore
holds `NAME.safetensors`, and `NAME-KEY-1.safetensors` and so on for the models that differ from
it, where KEY stands for the cache folder. The last of these is the one in use.

No file is replaced or removed. Other users may share the cache, and in a container it may well
outlast the data folder.
"""

from __future__ import annotations

import filecmp
import hashlib
import itertools
import os
import shutil
from pathlib import Path

from pytreerae.errors import warn
from pytreerae.formats.partial_files import partial_file


def kept_model(usual: Path, cache: Path) -> Path:
    """The model that a user of this cache folder means, copied out of it if need be.

    Args:
        usual: The model's place in the data folder, which need not exist.
        cache: The cache folder, which need not exist.

    Returns:
        A place in the data folder. If that cannot be written, the cached file, with a warning.
    """
    in_use, vacant = _places(usual, cache)
    cached = cache / usual.name
    if not os.path.isfile(cached):  # noqa: PTH113, as Path's raises for a folder that is closed
        return in_use
    try:
        if in_use.is_file() and filecmp.cmp(cached, in_use):
            return in_use
        _copy(cached, vacant)
    except OSError as error:
        warn(
            f"{cached} could not be copied to {usual.parent} ({error.strerror or error}), so do "
            "not delete it; set PYTREERAE_HOME to a lasting folder that can be written"
        )
        return cached
    return vacant


def _places(usual: Path, cache: Path) -> tuple[Path, Path]:
    """The place that is in use for this cache folder, and the one for a further model."""
    key = hashlib.sha256(os.fsencode(os.path.realpath(cache))).hexdigest()[:8]
    in_use = usual
    for number in itertools.count(1):
        place = usual.with_stem(f"{usual.stem}-{key}-{number}")
        if not os.path.lexists(place):
            break
        in_use = place
    return in_use, place if os.path.lexists(in_use) else in_use


def _copy(source: Path, target: Path) -> None:
    """Whole or not at all. The time is copied too, which spares `filecmp` reading both again."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with partial_file(target, folder_mode=0o700) as partial:
        shutil.copyfile(source, partial)
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        shutil.copystat(source, partial)
        partial.replace(target)
