"""The model that an adapter is given, as an object or by name."""

from __future__ import annotations

import os
from typing import TypeVar

from pytreerae.api.loading import load_as
from pytreerae.formats.source import PathLike

_Model = TypeVar("_Model")


def opened(model: _Model | PathLike, wanted: type[_Model]) -> _Model:
    """The model itself, or what `load` opens from its name.

    Raises:
        InputError: The name opens no model of the wanted class.
        TypeError: It is neither a name nor such a model.
    """
    if isinstance(model, str | os.PathLike):
        return load_as(model, wanted)
    if not isinstance(model, wanted):
        given = type(model).__name__
        raise TypeError(f"model must be a name, a path or one of our encoders, not {given}")
    return model
