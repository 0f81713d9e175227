"""Whether a model is one that the package has, so that a file may name it and not hold it."""

from __future__ import annotations

from pytreerae.formats.downloads import MODELS, temporary_copy
from pytreerae.formats.model_file import ModelFile, digest_of, read_model_file
from pytreerae.formats.packaged import packaged_folder

DIGEST = "digest.txt"  # of the model's tensors


def packaged_name(file: ModelFile) -> str | None:
    """The name of the packaged model that has these very tensors, if there is one."""
    for name in MODELS:
        folder = packaged_folder(name)
        if folder and digest_of(file.tensors) == (folder / DIGEST).read_text().strip():
            return name
    return None


def packaged_file(name: str) -> ModelFile:
    """The package's own copy, whatever the data folder holds under that name."""
    return read_model_file(temporary_copy(name))
