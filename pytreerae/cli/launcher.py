"""Running a command under an MPI launcher, so that a failure gives one message."""

import contextlib
import importlib.util
import os
import sys
import time
import traceback
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from pytreerae.errors import Error, warn
from pytreerae.progress import say
from pytreerae.text.counted_warnings import pool_warnings

_OVERRIDE = "PYTREERAE_MPI"
_ALONE = f"set {_OVERRIDE}=0 for each process to work alone"
# By launcher: the variable that gives this rank, and one that gives the number of ranks.
_LAUNCHERS = (
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),  # Open MPI
    ("PMI_RANK", "PMI_SIZE"),  # MPICH, Intel MPI, and srun --mpi=pmi2
    ("PMI_ID", ""),  # mpiexec -pmi-port
    ("PMIX_RANK", "SLURM_STEP_NUM_TASKS"),  # srun --mpi=pmix
)
_WAIT_FOR_LEADER = 10.0  # seconds, after which a failed rank speaks for itself


class _Launch(NamedTuple):
    rank: int
    ranks: int | None  # None if only MPI can tell


def _number(name: str) -> int | None:
    value = os.environ.get(name, "")
    return int(value) if value.isdecimal() else None


def _is_from_mpiexec() -> bool:
    return "OMPI_COMM_WORLD_SIZE" in os.environ or "MPI_LOCALNRANKS" in os.environ


def _launch() -> _Launch | None:
    """None for a process that no MPI launcher started. Many Slurm tasks alone are not MPI."""
    wanted = os.environ.get(_OVERRIDE, "")
    if wanted not in ("", "0", "1"):
        raise Error(f"{_OVERRIDE} must be 0 or 1, not {wanted!r}")
    # In the shell of `srun --pty`, the other tasks will never join.
    is_shell = "SLURM_PTY_PORT" in os.environ and any(map(os.isatty, range(3)))
    if wanted == "0" or (is_shell and not wanted and not _is_from_mpiexec()):
        return None
    for rank_name, size_name in _LAUNCHERS:
        rank = _number(rank_name)
        if rank is not None:
            return _Launch(rank, _number(size_name))
    return _Launch(0, None) if wanted else None


def leave_to_leader() -> None:
    """For a mistake that every rank makes. Failing first would get the leader killed unheard.

    Slurm's tasks may each run a command of their own, so they speak for themselves.
    """
    launch = _launch()
    if launch and launch.rank and _is_from_mpiexec():
        time.sleep(_WAIT_FOR_LEADER / 5)
        sys.exit(1)


def check_one_job(group: Any, output: str) -> None:
    """A site may give every Slurm step MPI's variables, even a farm of unrelated tasks."""
    if not os.environ.get(_OVERRIDE) and len(set(group.gather(Path(output).absolute()))) > 1:
        cause = "the processes were started as one MPI job, but name different outputs"
        raise Error(f"{cause}; {_ALONE}, or 1 to train together")


def check_shared_inputs(group: Any, inputs: Sequence[str]) -> None:
    """Refuses standard input where several ranks must read it."""
    if group.size > 1 and "-" in inputs:
        raise Error("under MPI every rank reads the input, so it cannot be standard input")


@contextlib.contextmanager
def sharing(reader: Any, path: str, threads: int | None) -> Iterator[tuple[Any, int | None]]:
    """The reader and the threads for a command whose input the ranks may share.

    Such commands also run in farms of unrelated tasks, and in scripts, where not every rank would
    join. So they share only if mpiexec itself started each on the same arguments and file.
    """
    if _may_share():
        with launched_group(progress=False) as group:
            if len(set(group.gather(_describe_task(reader, path)))) == 1:
                is_pipe = Path(path).exists() and not Path(path).is_file()
                check_shared_inputs(group, ["-" if is_pipe else path])
                yield reader.shared_by(group), threads or group.cores()
                return
    yield reader, threads


def _may_share() -> bool:
    if not _launch():
        return False
    if os.environ.get(_OVERRIDE):
        return True
    # MPI's launchers make each process that they start the leader of a process group.
    is_direct = _is_from_mpiexec() and getattr(os, "getpgrp", os.getpid)() == os.getpid()
    return is_direct and importlib.util.find_spec("mpi4py") is not None


def _describe_task(reader: Any, path: str) -> str:
    """Equal for two processes only if they would do the same work."""
    given = click.get_current_context().params
    arguments = {name: value for name, value in given.items() if name != "reader"}
    reading = (reader.parser, reader.text_column, reader.as_lines)
    version = None
    if Path(path).is_file():
        status = Path(path).stat()
        version = (status.st_size, status.st_mtime_ns)
    return repr((Path.cwd(), arguments, reading, version))


@contextlib.contextmanager
def _warning_once(group: Any) -> Iterator[None]:
    """The leader gives its own warnings at once, and at the end, any that only others had."""
    show = warnings.showwarning
    messages: list[str] = []

    def note(message: object, *details: Any, **more: Any) -> None:
        messages.append(str(message))
        if group.leads:
            show(str(message), *details, **more)

    warnings.showwarning = note
    try:
        yield
        pool_warnings(group.collect)
        for rank, theirs in enumerate(group.collect(list(messages))):
            for message in theirs:
                if message not in messages:
                    messages.append(message)
                    say(f"Warning: {message} (on rank {rank})")
    finally:
        warnings.showwarning = show


@contextlib.contextmanager
def launched_group(progress: bool) -> Iterator[Any]:
    """The `ProcessGroup` that this process was started in."""
    from pytreerae.threads import allowed_cores, warn_if_bound
    from pytreerae.training.distributed.group import ProcessGroup
    from pytreerae.training.signals import Stopped

    launch = _launch()
    tasks = _number("SLURM_STEP_NUM_TASKS") or 1
    if launch is None and tasks > 1 and not os.environ.get(_OVERRIDE):
        remedy = f"start them with srun --mpi, or set {_OVERRIDE}=0 if that is meant"
        warn(f"this is one of {tasks} Slurm tasks with no MPI, so it trains alone; {remedy}")
    if launch and not launch.rank and progress and "OMPI_COMM_WORLD_SIZE" in os.environ:
        say(
            "To save and stop, send SIGUSR1 to mpirun; Ctrl-C and SIGTERM leave it too little time."
        )
    if launch is None or launch.ranks == 1:
        if launch:
            warn_if_bound(allowed_cores())
        yield ProcessGroup()
        return
    group = _joined_group(launch)
    try:
        with group.together(), _warning_once(group):
            yield group
    except Stopped as stop:
        time.sleep(0 if group.leads else _WAIT_FOR_LEADER)
        group.abort(stop.status)
    except BaseException as error:
        if not group.leads:
            time.sleep(_WAIT_FOR_LEADER + group.rank / 10)
        if isinstance(
            error, (Error, OSError, MemoryError, KeyboardInterrupt, click.ClickException)
        ):
            say(f"Error: {str(error) or type(error).__name__}")
        else:
            say(traceback.format_exc().rstrip())
        group.abort(1)


def _joined_group(launch: _Launch) -> Any:
    """The `MpiGroup` of all ranks. Refuses an MPI library that does not see the launcher's."""
    started = f"{launch.ranks or 'MPI'} processes were started"
    try:
        from mpi4py import MPI

        from pytreerae.training.distributed.mpi import MpiGroup
    except (ImportError, RuntimeError) as error:
        leave_to_leader()
        cause = f"mpi4py does not load ({str(error).splitlines()[0]})"
        raise Error(
            f"{started}, but {cause}; install the extra, pytreerae[mpi], or {_ALONE}"
        ) from None
    size = MPI.COMM_WORLD.size
    if size != (launch.ranks or size) or size < (_number("MPI_LOCALNRANKS") or 1):
        leave_to_leader()
        launchers = "its mpiexec, srun --mpi=pmix for Open MPI, or srun --mpi=pmi2 for MPICH"
        raise Error(
            f"{started}, but {MPI.get_vendor()[0]} sees {size}; use {launchers}, or {_ALONE}"
        )
    return MpiGroup(MPI.COMM_WORLD)
