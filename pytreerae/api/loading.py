"""Opening a model file of any kind."""

from __future__ import annotations

from pytreerae.api import tree_rae
from pytreerae.errors import InputError
from pytreerae.formats.model_file import damaged, read_model_file
from pytreerae.formats.source import PathLike


def load(path: PathLike) -> tree_rae.TreeRAE:
    """Opens a saved model. Its weights are memory-mapped, and nothing in the file is run."""
    file = read_model_file(path)
    if file.kind != tree_rae.KIND:
        raise InputError(path, None, f"this pytreerae has no model of kind {file.kind!r}")
    try:
        return tree_rae.TreeRAE(file)
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(path, error) from None
