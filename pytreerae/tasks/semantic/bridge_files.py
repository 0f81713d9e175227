"""The model in a bridge's file, which is held whole, or named if the package has it."""

from __future__ import annotations

from pytreerae.errors import InputError
from pytreerae.formats.downloads import MODELS, model_place
from pytreerae.formats.model_file import ModelFile, digest_of, read_model_file
from pytreerae.formats.packaged_models import packaged_file, packaged_name
from pytreerae.tasks.semantic.config import KIND

_NAMED = "packaged_model"


def put_model(bridge: ModelFile, model: ModelFile) -> None:
    """Records the model that a bridge was trained with."""
    name = packaged_name(model)
    if name is None:
        bridge.put_part(KIND, model)
    else:
        bridge.settings[_NAMED] = {"name": name, "digest": digest_of(model.tensors)}


def model_in(bridge: ModelFile) -> ModelFile:
    """That very model. Raises InputError if it was named, and is not on this machine."""
    if _NAMED not in bridge.settings:
        return bridge.needed_part(KIND)
    name = bridge.settings[_NAMED]["name"]
    digest = bridge.settings[_NAMED]["digest"]
    if name not in MODELS:
        raise InputError(str(name), None, "this pytreerae has no such model in its package")
    # The user's copy outlasts an upgrade, so it may be the bridge's though the package's is not.
    if model_place(name).is_file():
        model = read_model_file(model_place(name))
        if digest_of(model.tensors) == digest:
            return model
    model = packaged_file(name)
    if digest_of(model.tensors) != digest:
        cause = "the bridge was trained with another release of this model"
        raise InputError(name, None, f"{cause}; install that release, or train the bridge again")
    return model
