"""The state of a training run on disk. Under MPI, each rank's shard has a file beside it."""

from __future__ import annotations

import contextlib
import glob
import json
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from pytreerae.arrays import Floats
from pytreerae.errors import Error, InputError, argument
from pytreerae.formats.model_file import (
    ModelFile,
    read_model_file,
    refusing_damage,
    write_model_file,
)
from pytreerae.formats.partial_files import reclaim_partial_files
from pytreerae.nn.parameters import Specs
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.distributed.slices import joined, shard_shape
from pytreerae.training.learner import Snapshot
from pytreerae.training.run import Run
from pytreerae.training.settings import Settings

KIND = "checkpoint"
_SHARD_KIND = "checkpoint-shard"


@dataclass
class Position:
    """Every random choice follows from the seed and the step, so this is all the random state."""

    epoch: int = 1
    batches: int = 0  # done in this epoch
    loss: float = 0.0  # their sum
    history: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0


@dataclass
class Checkpoint:
    identity: dict[str, Any]  # settings, and digests of the data, by the names that errors give
    position: Position
    snapshot: Snapshot
    best: dict[str, Floats]  # the values after the best epoch, with early stopping


def save_checkpoint(checkpoint: Checkpoint, specs: Specs, path: Path, group: ProcessGroup) -> None:
    """Every rank calls this with its own snapshot, and only the leader can fail.

    New shards take new names, so the old checkpoint is whole until the leader replaces its file.
    """
    # The position goes as text, since the file sorts keys, and the figures' order matters.
    position = json.dumps(vars(checkpoint.position))
    file = ModelFile(KIND, {"identity": checkpoint.identity, "position": position})
    shard = ModelFile(_SHARD_KIND, {})
    token = group.from_leader(lambda: secrets.token_hex(4))
    for name, (values, squares) in checkpoint.snapshot.items():
        holder = shard if group.size > 1 and specs[name].rate else file
        holder.tensors |= {f"values/{name}": values, f"squares/{name}": squares}
    file.tensors |= {f"best/{name}": values for name, values in checkpoint.best.items()}
    shard_paths = []
    unseen_shards = []
    if group.size > 1:
        file.settings["shards"] = {"token": token, "ranks": group.size}
        shard_paths = [_shard_path(path, token, rank) for rank in range(group.size)]
        unseen_shards = _write_shards(shard, shard_paths, group)
    if not group.leads:
        return
    try:
        for shard_path, unseen_shard in unseen_shards:
            write_model_file(unseen_shard, shard_path)
        write_model_file(file, path)
    except Error:
        _remove(shard_paths)
        raise
    remove_shards(path, kept=shard_paths)


def remove_shards(path: Path, kept: Iterable[Path] = ()) -> None:
    """Of this checkpoint, with any that a killed rank left half written."""
    pattern = f"{glob.escape(path.name)}.shard-{'[0-9a-f]' * 8}-[0-9]*"
    _remove(set(path.parent.glob(pattern)) - set(kept))
    for partial in list(path.parent.glob(f".{pattern}.part")):
        reclaim_partial_files(partial.with_name(partial.name[1:].rsplit(".", 3)[0]))


def _shard_path(path: Path, token: str, rank: int) -> Path:
    return path.with_name(f"{path.name}.shard-{token}-{rank}")


def _write_shards(
    shard: ModelFile, paths: list[Path], group: ProcessGroup
) -> list[tuple[Path, ModelFile]]:
    """Hands the leader those that it cannot see, as where hosts share no disk."""
    shard_path = paths[group.rank]
    with contextlib.suppress(Error):
        write_model_file(shard, shard_path)
    group.gather(None)
    is_seen = group.from_leader(lambda: [path.exists() for path in paths])[group.rank]
    if not is_seen:
        _remove([shard_path])
    shards = group.collect(None if is_seen else shard)
    return [(path, file) for path, file in zip(paths, shards, strict=False) if file]


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            path.unlink()


def read_checkpoint(path: Path, identity: dict[str, Any], specs: Specs) -> Checkpoint:
    """Reads the checkpoint of a run, with any shards that lie beside it.

    Args:
        path: The leader's file.
        identity: The run's settings, and the digests of its data.
        specs: Its parameters.

    Returns:
        The whole state, however many ranks wrote it.

    Raises:
        InputError: If the file is damaged, no checkpoint, or that of another run.
    """
    file = read_model_file(path)
    if file.kind != KIND:
        raise InputError(path, None, "this is a model, not a checkpoint")
    with refusing_damage(path):
        stored_identity = dict(file.settings["identity"])
        changes = _changes(stored_identity, identity)
        if changes:
            cause = f"the checkpoint is of another run: {'; '.join(changes)}"
            remedy = f"Go back to those, or start afresh without {argument('resume', True)}"
            raise InputError(path, None, f"{cause}. {remedy}")
        position = _position_of(file)
        record = file.settings.get("shards", {"ranks": 0})
        shards = [
            read_model_file(_shard_path(path, record["token"], rank))
            for rank in range(record["ranks"])
        ]

        def tensor(group: str, name: str) -> Floats:
            key = f"{group}/{name}"
            shape = specs[name].shape
            is_trained = bool(specs[name].rate)
            if shards and is_trained and group != "best":
                slices = [
                    shard.tensor(key, np.float32, shard_shape(shape, rank, len(shards)))
                    for rank, shard in enumerate(shards)
                ]
                return joined(slices, shape)
            count = shape[0] if is_trained or group != "squares" else 0
            return np.array(file.tensor(key, np.float32, (count, *shape[1:])))

        snapshot = {name: (tensor("values", name), tensor("squares", name)) for name in specs}
        best = {name: tensor("best", name) for name in specs if position.best_epoch}
    return Checkpoint(stored_identity, position, snapshot, best)


def resumed_settings(kind: type[Settings], given: dict[str, Any], run: Run) -> dict[str, Any]:
    """The user's settings, with those that the checkpoint being resumed implies.

    A run that began before a setting existed goes on as it began, whatever the default is now.

    Args:
        kind: The class of the model's settings.
        given: What the user gave. None stands for nothing.
        run: The run, which may have no checkpoint to resume.

    Returns:
        The settings to train with, by name.

    Raises:
        InputError: If the checkpoint is damaged.
    """

    def implied() -> dict[str, Any]:
        if not (run.resume and run.checkpoint and run.checkpoint.exists()):
            return {}
        names = {setting.name for setting in fields(kind)}
        with refusing_damage(run.checkpoint):
            settings = read_model_file(run.checkpoint).settings.get("implied", {})
            return {name: value for name, value in settings.items() if name in names}

    chosen = {name: value for name, value in given.items() if value is not None}
    return run.group.from_leader(implied) | chosen


def _position_of(file: ModelFile) -> Position:
    position = Position(**json.loads(file.settings["position"]))
    epochs_done = position.epoch - 1
    batch_factor = file.settings["identity"]["batch_factor"]
    counts = (epochs_done, position.batches, position.best_epoch, batch_factor - 1)
    if (
        not all(isinstance(count, int) and count >= 0 for count in counts)
        or len(position.history) != epochs_done
        or position.best_epoch > epochs_done
    ):
        raise ValueError("its position is out of range")
    position.loss = float(position.loss)
    position.history = [
        {name: float(value) for name, value in figures.items()} for figures in position.history
    ]
    return position


def _changes(stored: dict[str, Any], current: dict[str, Any]) -> list[str]:
    """How two identities differ, in words. The name of a digest of data has a space in it."""
    settings = [name for name in current if " " not in name]
    if not stored.keys() >= set(settings):
        return ["it trained another kind of model"]
    changes = [
        f"{name} was {json.dumps(stored[name])}, not {json.dumps(current[name])}"
        for name in settings
        if stored[name] != current[name]
    ]
    digests = [name for name in current | stored if " " in name]
    return changes + [
        f"the {name} differs" for name in digests if stored.get(name, "") != current.get(name, "")
    ]
