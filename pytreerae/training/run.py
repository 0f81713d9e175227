"""How a training run is carried out, as apart from what it learns."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pytreerae.errors import UsageError, argument
from pytreerae.formats.output import check_writable
from pytreerae.formats.source import PathLike
from pytreerae.progress import say
from pytreerae.threads import use_threads
from pytreerae.training.distributed.group import ProcessGroup, Usage
from pytreerae.training.time_left import TimeLeft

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
    batch_factor: int | None = None
    is_halved: bool = False  # whether the ranks exchange 16 bits a number
    time_left: TimeLeft | None = None  # whose stages are the titles

    def stage(self, name: str) -> Run:
        """The run of a lesser network."""
        checkpoint = self.checkpoint and checkpoints_of(self.checkpoint)[1 + STAGES.index(name)]
        return replace(self, checkpoint=checkpoint, title=f"{name} ")

    @property
    def way_on(self) -> str:
        """For a message: how to go on after a stop."""
        return (
            "run this again to go on" if self.resume else f"go on with {argument('resume', True)}"
        )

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
    batch_factor: int | None = None,
    exchange_bits: int | None = None,
    batch_size: object = None,
) -> Iterator[Run]:
    """Checks the arguments of `train`, and sets the threads. `comm` may be a group already.

    A `batch_size` that the user chose does not grow unasked.
    """
    if resume and checkpoint is None:
        raise UsageError("resume needs the checkpoint's path")
    if not 0 <= checkpoint_seconds <= math.inf:
        raise UsageError(f"checkpoint_seconds must be at least 0, not {checkpoint_seconds}")
    for name, value in (("sync_every", sync_every), ("batch_factor", batch_factor)):
        if value is not None and not (isinstance(value, int) and value >= 1):
            raise UsageError(f"{name} must be a whole number of at least 1, not {value!r}")
    if exchange_bits not in (None, 16, 32):
        raise UsageError(f"exchange_bits must be 16 or 32, not {exchange_bits!r}")
    is_halved = exchange_bits == 16 if exchange_bits else (sync_every or 1) > 1
    sync_every = sync_every or (1 if batch_size else None)
    group = comm if isinstance(comm, ProcessGroup) else ProcessGroup()
    if comm is not None and group is not comm:
        from pytreerae.training.distributed.mpi import MpiGroup

        group = MpiGroup(comm)
    with group.together():
        if checkpoint is not None and group.leads:
            check_writable(checkpoint)
        path, cores = None if checkpoint is None else Path(os.fspath(checkpoint)), group.cores()
        with use_threads(cores if threads is None else threads):
            saving = path, resume, checkpoint_seconds
            run = Run(
                progress and group.leads, *saving, sync_every, group, "", batch_factor, is_halved
            )
            yield run
        if group.size > 1:
            run.say(describe_usage(group.gather(group.usage())))


def describe_usage(usages: list[Usage]) -> str:
    seconds, computing, waiting, sent = zip(*usages, strict=True)
    return (
        f"{len(usages)} ranks took {max(seconds):,.1f} s; each computed for {min(computing):,.1f} "
        f"to {max(computing):,.1f} CPU seconds, waited for {min(waiting):,.1f} to "
        f"{max(waiting):,.1f} s, and sent up to {max(sent) / 1e6:,.1f} MB"
    )
