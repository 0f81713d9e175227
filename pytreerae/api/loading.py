"""Opening a model file of any kind."""

from __future__ import annotations

from typing import Any, TypeVar

from pytreerae.api import rctm, tree_rae, tree_training
from pytreerae.errors import InputError
from pytreerae.formats.model_file import damaged, read_model_file
from pytreerae.formats.source import PathLike
from pytreerae.training import checkpoint

_Model = TypeVar("_Model")
_CLASSES = {tree_training.KIND: tree_rae.TreeRAE, rctm.KIND: rctm.RCTM}
_NAMES = {tree_rae.TreeRAE: "an autoencoder", rctm.RCTM: "a language or translation model"}


def load(path: PathLike) -> Any:
    """Opens a saved `TreeRAE` or `RCTM`. Weights are memory-mapped, and nothing in it is run."""
    file = read_model_file(path)
    try:
        if file.kind in _CLASSES:
            return _CLASSES[file.kind](file)
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(path, error) from None
    if file.kind == checkpoint.KIND:
        raise InputError(
            path, None, "this is a checkpoint, not a model; finish its run with --resume"
        )
    raise InputError(path, None, f"this pytreerae has no model of kind {file.kind!r}")


def load_as(path: PathLike, wanted: type[_Model]) -> _Model:
    model = load(path)
    if not isinstance(model, wanted):
        raise InputError(path, None, f"this is {_NAMES[type(model)]}, not {_NAMES[wanted]}")
    return model
