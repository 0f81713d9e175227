"""Running a command under an MPI launcher, so that a failure gives one message."""

import contextlib
import os
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from typing import Any

import click

from pytreerae.errors import Error

# How each launcher tells a process the number of ranks, and its own.
_LAUNCHERS = (
    ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
    ("PMI_SIZE", "PMI_RANK"),
    ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"),
)
_WAIT_FOR_LEADER = 10.0  # seconds, after which a failed rank speaks for itself


def _launch() -> tuple[int, int]:
    """The number of ranks and this one, as the launcher gave them."""
    for size, rank in _LAUNCHERS:
        if os.environ.get(size, "").isdigit() and os.environ.get(rank, "").isdigit():
            return int(os.environ[size]), int(os.environ[rank])
    return 1, 0


def leave_to_leader() -> None:
    """For a mistake that every rank makes. Failing first would get the leader killed unheard."""
    if _launch()[1]:
        sys.exit(0)


@contextlib.contextmanager
def launched_group() -> Iterator[Any]:
    """The `ProcessGroup` that this process was started in."""
    from pytreerae.training.distributed.group import ProcessGroup
    from pytreerae.training.signals import Stopped

    size = _launch()[0]
    if size == 1:
        yield ProcessGroup()
        return
    try:
        from mpi4py import MPI

        from pytreerae.training.distributed.mpi import MpiGroup
    except (ImportError, RuntimeError) as error:
        leave_to_leader()
        remedy = "install the extra, pytreerae[mpi], or start one process"
        cause = f"mpi4py does not load ({str(error).splitlines()[0]})"
        raise Error(f"{size} processes were started, but {cause}; {remedy}") from None
    if MPI.COMM_WORLD.size != size:
        leave_to_leader()
        cause = f"{size} processes were started, but MPI sees {MPI.COMM_WORLD.size}"
        raise Error(f"{cause}; use the launcher of the MPI that mpi4py loads, or srun --mpi=pmi2")

    group = MpiGroup(MPI.COMM_WORLD)
    if not group.leads:
        warnings.showwarning = lambda *_, **__: None
    try:
        with group.together():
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
            click.echo(f"Error: {str(error) or type(error).__name__}", err=True)
        else:
            traceback.print_exc()
        group.abort(1)
