"""The state of a training run on disk. Under MPI, each rank's shard has a file beside it."""

from __future__ import annotations

import contextlib
import glob
import json
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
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
    shard, token = ModelFile(_SHARD_KIND, {}), group.from_leader(lambda: secrets.token_hex(4))
    for name, (values, squares) in checkpoint.snapshot.items():
        holder = shard if group.size > 1 and specs[name].rate else file
        holder.tensors |= {f"values/{name}": values, f"squares/{name}": squares}
    file.tensors |= {f"best/{name}": values for name, values in checkpoint.best.items()}
    paths, unseen = [], []
    if group.size > 1:
        file.settings["shards"] = {"token": token, "ranks": group.size}
        paths = [_shard_path(path, token, rank) for rank in range(group.size)]
        unseen = _write_shards(shard, paths, group)
    if not group.leads:
        return
    try:
        for own_path, own in [*unseen, (path, file)]:
            write_model_file(own, own_path)
    except Error:
        _remove(paths)
        raise
    remove_shards(path, kept=paths)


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
    own = paths[group.rank]
    with contextlib.suppress(Error):
        write_model_file(shard, own)
    group.gather(None)
    is_seen = group.from_leader(lambda: [path.exists() for path in paths])[group.rank]
    if not is_seen:
        _remove([own])
    shards = group.collect(None if is_seen else shard)
    return [(path, own) for path, own in zip(paths, shards, strict=False) if own]


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            path.unlink()


def read_checkpoint(path: Path, identity: dict[str, Any], specs: Specs) -> Checkpoint:
    """Refuses one from a run with another `identity`. Settings newer than the file pass."""
    file = read_model_file(path)
    if file.kind != KIND:
        raise InputError(path, None, "this is a model, not a checkpoint")
    with refusing_damage(path):
        theirs = {"batch_factor": 1} | dict(file.settings["identity"])
        position = Position(**json.loads(file.settings["position"]))
        changes = [
            _change(name, theirs[name], value)
            for name, value in identity.items()
            if theirs.get(name, value) != value
        ]
        if changes:
            cause = f"the checkpoint is of another run: {'; '.join(changes)}"
            remedy = f"Go back to those, or start afresh without {argument('resume', True)}"
            raise InputError(path, None, f"{cause}. {remedy}")
        counts = (
            position.epoch - 1,
            position.batches,
            position.best_epoch,
            theirs["batch_factor"] - 1,
        )
        if (
            not all(isinstance(n, int) and n >= 0 for n in counts)
            or len(position.history) != counts[0]
            or counts[2] > counts[0]
        ):
            raise ValueError("its position is out of range")
        position.loss = float(position.loss)
        position.history = [{n: float(v) for n, v in epoch.items()} for epoch in position.history]

        record = file.settings.get("shards", {"ranks": 0})
        paths = (_shard_path(path, record["token"], rank) for rank in range(record["ranks"]))
        shards = list(map(read_model_file, paths))

        def tensor(group: str, name: str) -> Floats:
            key, shape, is_trained = f"{group}/{name}", specs[name].shape, specs[name].rate
            if shards and is_trained and group != "best":
                shapes = (shard_shape(shape, rank, len(shards)) for rank in range(len(shards)))
                return joined([own.tensor(key, np.float32, next(shapes)) for own in shards], shape)
            count = shape[0] if is_trained or group != "squares" else 0
            return np.array(file.tensor(key, np.float32, (count, *shape[1:])))

        snapshot = {name: (tensor("values", name), tensor("squares", name)) for name in specs}
        best = {name: tensor("best", name) for name in specs if position.best_epoch}
    return Checkpoint(theirs, position, snapshot, best)


def resumed_settings(kind: type[Settings], given: dict[str, Any], run: Run) -> dict[str, Any]:
    """A run that began before a setting existed goes on as it began."""

    def absent() -> dict[str, Any]:
        if not (run.resume and run.checkpoint and run.checkpoint.exists()):
            return {}
        with refusing_damage(run.checkpoint):
            theirs = read_model_file(run.checkpoint).settings.get("identity", kind.formerly)
            return {name: value for name, value in kind.formerly.items() if name not in theirs}

    return run.group.from_leader(absent) | {k: v for k, v in given.items() if v is not None}


def _change(name: str, theirs: object, ours: object) -> str:
    is_data = " " in name
    return (
        f"the {name} differs"
        if is_data
        else f"{name} was {json.dumps(theirs)}, not {json.dumps(ours)}"
    )
