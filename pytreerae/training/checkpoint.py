"""The state of a training run on disk."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pytreerae.arrays import Floats
from pytreerae.errors import InputError, argument
from pytreerae.formats.model_file import (
    ModelFile,
    read_model_file,
    refusing_damage,
    write_model_file,
)
from pytreerae.training.learner import Snapshot
from pytreerae.training.run import Run
from pytreerae.training.settings import Settings

KIND = "checkpoint"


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


def write_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    # The position goes as text, since the file sorts keys, and the figures' order matters.
    position = json.dumps(vars(checkpoint.position))
    file = ModelFile(KIND, {"identity": checkpoint.identity, "position": position})
    for name, (values, squares) in checkpoint.snapshot.items():
        file.tensors |= {f"values/{name}": values, f"squares/{name}": squares}
    file.tensors |= {f"best/{name}": values for name, values in checkpoint.best.items()}
    write_model_file(file, path)


def read_checkpoint(path: Path, identity: dict[str, Any], like: Snapshot) -> Checkpoint:
    """Refuses one from a run with another `identity`. Settings newer than the file pass."""
    file = read_model_file(path)
    if file.kind != KIND:
        raise InputError(path, None, "this is a model, not a checkpoint")
    with refusing_damage(path):
        theirs = dict(file.settings["identity"])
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
        counts = (position.epoch - 1, position.batches, position.best_epoch)
        if (
            not all(isinstance(n, int) and n >= 0 for n in counts)
            or len(position.history) != counts[0]
            or counts[2] > counts[0]
        ):
            raise ValueError("its position is out of range")
        position.loss = float(position.loss)
        position.history = [{n: float(v) for n, v in epoch.items()} for epoch in position.history]

        def tensor(group: str, name: str, shape: tuple[int, ...]) -> Floats:
            return np.array(file.tensor(f"{group}/{name}", np.float32, shape))

        snapshot = {
            name: (tensor("values", name, v.shape), tensor("squares", name, s.shape))
            for name, (v, s) in like.items()
        }
        best = {
            name: tensor("best", name, v.shape)
            for name, (v, _) in like.items()
            if position.best_epoch
        }
    return Checkpoint(identity, position, snapshot, best)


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
