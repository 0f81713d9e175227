"""The files and models that go by a name, and where they are kept."""

from __future__ import annotations

import atexit
import functools
import hashlib
import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import platformdirs

from pytreerae.errors import InputError, no_such
from pytreerae.formats.migrations.kept_models import kept_model
from pytreerae.formats.partial_files import partial_file


class Download(NamedTuple):
    """A public file that goes by a name."""

    group: str  # a name that fetches all its files
    summary: str
    licence: str
    url: str
    checksum: str  # as ALGORITHM:DIGEST


MODELS = ("english",)
_EWT = {
    "train": "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b",
    "dev": "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6",
    "test": "e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd",
}
_MULTI30K_PARTS = {"train": "train", "dev": "val", "test": "test_2016_flickr"}
_MULTI30K = {
    ("train", "en"): "08925f8e0572bcd5a006702fc5fe20e2d77c6917d4eebd576fc20de6693c2119",
    ("train", "fr"): "8fa41bb718412bcb7c5dfa58603842810a01543eae86a51279f9886b901266e1",
    ("train", "de"): "cb5a23529b65ec2061f1dc446192a9c37382b63cc75f81a0be59d34894b3a505",
    ("dev", "en"): "46573ce391ae227f1c72f873392436a20ef18e0a6d518098cfbd70b77c8572ec",
    ("dev", "fr"): "b303e301aa21fe7822a846b2b3fb2d5a1121ec807cd5b1d006fb7b2b5507168a",
    ("dev", "de"): "97232bd273eceb7207f689527386a97e4be2616b18ada47576bdaf96c8ae1f00",
    ("test", "en"): "5b7f32627cf99eced828311b955dae9800bb52bc8b91cf8b6526829e605b29d2",
    ("test", "fr"): "1463bd5960f9bfe098ec3cd752d3df0c49c84dc646fb518964a29232658cd836",
    ("test", "de"): "c6a33d39d48f9f510de147651316cd9d918e09ad0219df734a2f16b6baccacc4",
}
DOWNLOADS = {
    "udpipe-english": Download(
        "udpipe-english",
        "the UDPipe parser for English, trained on UD 2.5",
        "CC BY-NC-SA 4.0, for non-commercial use only",
        "https://lindat.mff.cuni.cz/repository/server/api/core/bitstreams/handle/11234/1-3131/"
        "english-ewt-ud-2.5-191206.udpipe",
        "sha256:784bd0fa85e3d831fd02a55290d0acfd05c953159dc38cc33d52e1b28add9957",
    ),
    "glove-100": Download(
        "glove-100",
        "GloVe 6B with 100 numbers to a word, 134 MB",
        "PDDL, in the public domain",
        "https://github.com/RaRe-Technologies/gensim-data/releases/download/"
        "glove-wiki-gigaword-100/glove-wiki-gigaword-100.gz",
        "md5:40ec481866001177b8cd4cb0df92924f",
    ),
    "glove-6b": Download(
        "glove-6b",
        "GloVe 6B in all sizes, 822 MB; name one as glove-6b/glove.6B.300d.txt",
        "PDDL, in the public domain",
        "https://nlp.stanford.edu/data/glove.6B.zip",
        "sha256:617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
    ),
    **{
        f"ewt-{part}": Download(
            "ewt",
            "the treebank UD English-EWT 2.16",
            "CC BY-SA 4.0, with credit and under the same terms",
            "https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/r2.16/"
            f"en_ewt-ud-{part}.conllu",
            f"sha256:{digest}",
        )
        for part, digest in _EWT.items()
    },
    **{
        f"multi30k-{part}.{language}": Download(
            "multi30k",
            "Multi30k's captions in three languages, lower-cased and tokenised",
            "for non-commercial use only",
            "https://raw.githubusercontent.com/multi30k/dataset/"
            "a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/"
            f"{_MULTI30K_PARTS[part]}.lc.norm.tok.{language}",
            f"sha256:{digest}",
        )
        for (part, language), digest in _MULTI30K.items()
    },
}


def names_for(wanted: str) -> list[str]:
    """The downloads that a name or a group stands for. Raises UsageError if there are none."""
    names = [name for name, entry in DOWNLOADS.items() if wanted in (name, entry.group)]
    if not names:
        groups = dict.fromkeys(entry.group for entry in DOWNLOADS.values())
        raise no_such("download", wanted, groups)
    return names


def cache_folder() -> Path:
    """The folder of what can be fetched or computed again. `PYTREERAE_CACHE` moves it."""
    return _folder("PYTREERAE_CACHE", default=platformdirs.user_cache_dir("pytreerae"))


def data_folder() -> Path:
    """The folder of what stored vectors depend on. `PYTREERAE_HOME` moves it."""
    return _folder("PYTREERAE_HOME", default=platformdirs.user_data_dir("pytreerae"))


def _folder(variable: str, default: str) -> Path:
    folder = os.environ.get(variable) or default
    return Path(os.path.expanduser(folder))  # noqa: PTH111, as Path's refuses an unknown user


def place_of(name: str) -> Path:
    """Where a download is kept, whether or not it has been fetched."""
    return cache_folder() / "downloads" / name


def model_place(name: str) -> Path:
    """Where one of `MODELS` is kept, whether or not it has been unpacked.

    That is the data folder: caches get cleared, and stored vectors need their very model. One
    that an earlier release left in the cache folder is copied there first.
    """
    return kept_model(data_folder() / f"{name}.safetensors", cache_folder())


def located(path: str | os.PathLike[str]) -> Path:
    """The file that a path means. Nothing is downloaded, but a packaged model is unpacked.

    Args:
        path: A path, or the name of a model or a download. A file of that name comes first.

    Returns:
        The path itself, or the place of what it names.

    Raises:
        InputError: If it names what has not been fetched, or a damaged download.
    """
    name = os.fspath(path)
    if name in MODELS and (Path(name).is_dir() or not os.path.lexists(name)):
        place = model_place(name)
        return place if place.is_file() else _unpacked(name, place)

    name, *member = Path(path).parts or ("",)  # as in glove-6b/glove.6B.300d.txt
    if name not in DOWNLOADS or os.path.lexists(name):
        return Path(path)
    place = place_of(name)
    remedy = f"run `pytreerae fetch {name}`"
    if not place.is_file():
        raise InputError(path, None, f"this has not been fetched; {remedy}")
    if not is_sound(place, DOWNLOADS[name].checksum):
        raise InputError(path, None, f"the fetched copy is damaged; {remedy} again")
    return place.joinpath(*member)


def _unpacked(name: str, place: Path) -> Path:
    """Puts the package's model in its place, where no upgrade replaces it."""
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        with partial_file(place, folder_mode=0o700) as partial:
            _unpack(name, partial)
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            partial.replace(place)
    except OSError:  # as in a container with no home that can be written
        return temporary_copy(name)
    return place


@functools.cache
def temporary_copy(name: str) -> Path:
    """The file of a model that the package has, which lasts as long as this process."""
    scratch = Path(tempfile.mkdtemp(prefix="pytreerae-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    _unpack(name, scratch / name)
    return scratch / name


def _unpack(name: str, path: Path) -> None:
    from pytreerae.formats import packaged  # which imports NumPy

    folder = packaged.packaged_folder(name)
    if folder is None:
        raise InputError(name, None, "the package has lost this model; install pytreerae again")
    packaged.unpack(folder, path)


def has_checksum(file: Path, checksum: str) -> bool:
    """Whether the file's content has a checksum, given as ALGORITHM:DIGEST."""
    algorithm, digest = checksum.split(":")
    found = hashlib.new(algorithm, usedforsecurity=False)
    with file.open("rb") as content:
        for chunk in iter(functools.partial(content.read, 1 << 20), b""):
            found.update(chunk)
    return found.hexdigest() == digest


def is_sound(file: Path, checksum: str) -> bool:
    """As `has_checksum`, but a file is read again only if its size or time has changed."""
    status = file.stat()
    return _version_has_checksum(file, checksum, (status.st_size, status.st_mtime_ns))


@functools.cache
def _version_has_checksum(file: Path, checksum: str, _version: object) -> bool:
    return has_checksum(file, checksum)
