"""How a training run is carried out, as apart from what it learns."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pytreerae.errors import UsageError
from pytreerae.formats.output import check_writable
from pytreerae.formats.source import PathLike
from pytreerae.progress import say
from pytreerae.threads import use_threads
from pytreerae.training.distributed.group import ProcessGroup

CHECKPOINT_SECONDS = 300.0
# Each has a checkpoint of its own.
STAGES = ("responder", "tokenizer", "writer", "critic")


@dataclass(frozen=True)
class Run:
    progress: bool = False
    checkpoint: Path | None = None
    resume: bool = False
    checkpoint_seconds: float = CHECKPOINT_SECONDS
    sync_every: int | None = None
    group: ProcessGroup = field(default_factory=ProcessGroup)
    title: str = ""

    def stage(self, name: str, group: ProcessGroup | None = None) -> Run:
        """The run of a lesser network, which one process trains alone unless a group is given."""
        checkpoint = self.checkpoint and checkpoints_of(self.checkpoint)[1 + STAGES.index(name)]
        return replace(self, checkpoint=checkpoint, group=group or ProcessGroup(), title=f"{name} ")

    def say(self, message: str) -> None:
        if self.progress:
            say(message)


def checkpoints_of(checkpoint: Path) -> list[Path]:
    return [checkpoint, *(checkpoint.with_name(f"{checkpoint.name}.{name}") for name in STAGES)]


@contextlib.contextmanager
def start_run(
    progress: bool,
    threads: int | None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    comm: Any = None,
    sync_every: int | None = None,
) -> Iterator[Run]:
    """Checks the arguments of `train`, and sets the threads. `comm` may be a group already."""
    if resume and checkpoint is None:
        raise UsageError("resume needs the checkpoint's path")
    if not 0 <= checkpoint_seconds <= math.inf:
        raise UsageError(f"checkpoint_seconds must be at least 0, not {checkpoint_seconds}")
    if sync_every is not None and not (isinstance(sync_every, int) and sync_every >= 1):
        raise UsageError(f"sync_every must be a whole number of at least 1, not {sync_every!r}")
    group = comm if isinstance(comm, ProcessGroup) else ProcessGroup()
    if comm is not None and group is not comm:
        from pytreerae.training.distributed.mpi import MpiGroup

        group = MpiGroup(comm)
    with group.together():
        if checkpoint is not None and group.leads:
            check_writable(checkpoint)
        path, cores = None if checkpoint is None else Path(os.fspath(checkpoint)), group.cores()
        with use_threads(cores if threads is None else threads):
            yield Run(progress and group.leads, path, resume, checkpoint_seconds, sync_every, group)
