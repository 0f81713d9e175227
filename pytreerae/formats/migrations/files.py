"""Upgrades the settings of a model file, of the models inside it, or of a checkpoint.

A change to what a file means takes a new `FORMAT_VERSION`, and a step here. A new setting needs no
step: its line in `settings.ADDED` is enough.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from pytreerae.formats.migrations.settings import added_since, kind_with

FORMAT_VERSION = 4

# The parts whose name is not their kind.
_KINDS_OF_PARTS = {
    "rescorer": "rctm",
    "responder": "tree-rae",
    "rewriter": "tree-rae",
    "tree": "tree-rae",
}


class NewerFileError(ValueError):
    """A file of a format that is not yet known."""


def has_checksum(version: int) -> bool:
    """Whether every file of this format version stores one."""
    return version > 2


def upgraded(kind: str, settings: dict[str, Any], version: int) -> dict[str, Any]:
    """The settings of a file, as this release would have written them.

    Args:
        kind: The file's kind.
        settings: What it holds, which is left as it is.
        version: The format version that it was written in.

    Returns:
        The settings in the current format.

    Raises:
        NewerFileError: If a later release wrote the file.
    """
    if version > FORMAT_VERSION:
        raise NewerFileError(
            f"the model has format version {version}, but this pytreerae reads up to "
            f"{FORMAT_VERSION}; upgrade pytreerae"
        )
    if version == FORMAT_VERSION:
        return settings
    settings = deepcopy(settings)
    if kind == "checkpoint":
        _upgrade_checkpoint(settings, version)
        return settings
    for part_kind, part in _parts(kind, settings):
        if "config" in part:
            part["config"] = added_since(version, part_kind) | part["config"]
        if version < 4 and part_kind == "paraphraser":
            part.setdefault("wordings_by_tags", False)
        if version < 4 and part_kind == "pair-classifier" and "meaning" in part:
            part["unweighted_features"] = 14  # it knew nothing of shared runs of words and letters
        if version < 4 and part_kind == "form":
            part |= {"share": 0.02, "tree_bits": 10}
        if version < 4 and part_kind == "semantic-rae" and "writer" in part:
            # Its vocabulary has every word of its text, and so the writer must pass some over.
            part["writer"]["unredacted_words"] = part["training"]["words"]
    return settings


def upgraded_pickle(state: dict[str, Any]) -> dict[str, Any]:
    """The attributes of a pickled `ModelFile`, as this release would have written them."""
    attributes = dict(state)
    # Before version 4 nothing was upgraded, so a pickle was in the version of its file.
    version = attributes.pop("format_version", attributes["version"])
    attributes["settings"] = upgraded(attributes["kind"], attributes["settings"], version)
    return attributes


def _parts(kind: str, settings: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The kind and settings of a model, and of all that is nested in it."""
    yield kind, settings
    for name, value in settings.items():
        if isinstance(value, dict) and name not in ("config", "training"):
            yield from _parts(_KINDS_OF_PARTS.get(name, name), value)


def _upgrade_checkpoint(settings: dict[str, Any], version: int) -> None:
    """Its identity holds the run's settings. `implied` notes those that its user never knew of."""
    identity = settings["identity"]
    added = added_since(version, kind_with(identity))
    implied = {name: value for name, value in added.items() if name not in identity}
    identity.update(implied)
    settings["implied"] = implied
    if version < 4:
        identity.setdefault("batch_factor", 1)
