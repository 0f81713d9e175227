"""How a training run is carried out, as apart from what it learns."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from pytreerae.errors import UsageError, argument, check_choice
from pytreerae.formats.output import check_writable
from pytreerae.formats.source import PathLike
from pytreerae.progress import say
from pytreerae.threads import use_threads
from pytreerae.training.distributed.group import ProcessGroup, Usage

CHECKPOINT_SECONDS = 300.0
# Each has a checkpoint of its own.
STAGES = ("responder", "tokenizer", "writer", "critic")


@dataclass(frozen=True)
class Run:
    """A run that has started. `RunOptions.start` makes one."""

    progress: bool = False
    checkpoint: Path | None = None
    resume: bool = False
    checkpoint_seconds: float = CHECKPOINT_SECONDS
    sync_every: int | None = None
    group: ProcessGroup = field(default_factory=ProcessGroup)
    title: str = ""
    batch_factor: int | None = None
    is_halved: bool = False  # whether the ranks exchange 16 bits a number
    precision: str | None = None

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


@dataclass(frozen=True)
class RunOptions:
    """The keywords that every `train` takes beside its model's settings.

    Attributes:
        checkpoint: Where to save the run's state, after each epoch and at intervals.
        resume: Whether to go on from that checkpoint, if there is one.
        checkpoint_seconds: The interval.
        comm: An mpi4py communicator or a `ProcessGroup`. Each rank passes its share of the data.
        sync_every: For slow links, the most batches in a step; 1 matches one process.
        batch_factor: The batches in a step. By default it grows with the ranks.
        exchange_bits: 16 or 32, for each number that the ranks send.
        precision: "float32" or "bfloat16", for the products. The weights keep float32. By default
            it is bfloat16 where that is faster on the processor, and as accurate for the model.
        threads: By default, every core that this rank has.
        progress: Whether to show progress on standard error.
    """

    checkpoint: PathLike | None = None
    resume: bool = False
    checkpoint_seconds: float = CHECKPOINT_SECONDS
    comm: Any = None
    sync_every: int | None = None
    batch_factor: int | None = None
    exchange_bits: int | None = None
    precision: str | None = None
    threads: int | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.resume and self.checkpoint is None:
            raise UsageError("resume needs the checkpoint's path")
        if not 0 <= self.checkpoint_seconds <= math.inf:
            raise UsageError(
                f"checkpoint_seconds must be at least 0, not {self.checkpoint_seconds}"
            )
        for name in ("sync_every", "batch_factor"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and value >= 1):
                raise UsageError(f"{name} must be a whole number of at least 1, not {value!r}")
        if self.exchange_bits not in (None, 16, 32):
            raise UsageError(f"exchange_bits must be 16 or 32, not {self.exchange_bits!r}")
        if self.precision is not None:
            check_choice("precision", self.precision, ["float32", "bfloat16"])

    @classmethod
    def keywords(cls) -> set[str]:
        """The names of the options."""
        return {option.name for option in fields(cls)}

    @classmethod
    def split(cls, given: Mapping[str, Any]) -> tuple[RunOptions, dict[str, Any]]:
        """Parts the keywords of a `train` into the run's options and the model's settings."""
        keywords = cls.keywords()
        settings = {name: value for name, value in given.items() if name not in keywords}
        options = cls(**{name: value for name, value in given.items() if name in keywords})
        if settings.get("batch_size") and options.sync_every is None:
            options = replace(options, sync_every=1)  # a chosen batch does not grow unasked
        return options, settings

    @contextlib.contextmanager
    def start(self) -> Iterator[Run]:
        """Joins the ranks and sets the threads, for as long as the block lasts."""
        group = self._group()
        with group.together():
            if self.checkpoint is not None and group.leads:
                check_writable(self.checkpoint)
            cores = group.cores()  # every rank must ask, for they count together
            run = Run(
                progress=self.progress and group.leads,
                checkpoint=None if self.checkpoint is None else Path(self.checkpoint),
                resume=self.resume,
                checkpoint_seconds=self.checkpoint_seconds,
                sync_every=self.sync_every,
                group=group,
                batch_factor=self.batch_factor,
                is_halved=self._exchanges_16_bits(),
                precision=self.precision,
            )
            with use_threads(cores if self.threads is None else self.threads):
                yield run
            if group.size > 1:
                run.say(describe_usage(group.gather(group.usage())))

    def _exchanges_16_bits(self) -> bool:
        if self.exchange_bits:
            return self.exchange_bits == 16
        return (self.sync_every or 1) > 1

    def _group(self) -> ProcessGroup:
        if self.comm is None:
            return ProcessGroup()
        if isinstance(self.comm, ProcessGroup):
            return self.comm
        from pytreerae.training.distributed.mpi import MpiGroup

        return MpiGroup(self.comm)


def describe_usage(usages: list[Usage]) -> str:
    seconds, computing, waiting, sent = zip(*usages, strict=True)
    return (
        f"{len(usages)} ranks took {max(seconds):,.1f} s; each computed for {min(computing):,.1f} "
        f"to {max(computing):,.1f} CPU seconds, waited for {min(waiting):,.1f} to "
        f"{max(waiting):,.1f} s, and sent up to {max(sent) / 1e6:,.1f} MB"
    )
