"""What `train` and `rctm train` share: checkpoints, and running under an MPI launcher."""

from __future__ import annotations

import contextlib
import os
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pytreerae.cli import options
from pytreerae.errors import Error

if TYPE_CHECKING:
    from pytreerae.training.team import Team

# How each launcher tells a process the number of ranks, and its own.
_LAUNCHERS = (
    ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
    ("PMI_SIZE", "PMI_RANK"),
    ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"),
)
_WAIT_FOR_LEADER = 10.0  # seconds, after which a failed rank speaks for itself

run_options = options.together(
    click.option("--plot", metavar="FILE", help="Draw the learning curves, as PNG, SVG or PDF."),
    click.option(
        "--patience",
        type=int,
        metavar="N",
        help="Stop after N epochs with no gain on --dev, and keep the best.",
    ),
    click.option("--init", "init_path", metavar="MODEL", help="Go on training this model."),
    click.option("--resume", is_flag=True, help="Go on from MODEL.checkpoint, if there is one."),
    click.option(
        "--checkpoint-every",
        type=click.FloatRange(min=0),
        default=300,
        show_default=True,
        metavar="SECONDS",
        help="Save this often, and after each epoch.",
    ),
    click.option(
        "--sync-every",
        type=click.IntRange(min=1),
        metavar="N",
        help="Under MPI, merge after N steps; 1 sums gradients exactly  [default: 1]",
    ),
)


class TrainCommand(click.Command):
    def make_context(self, *args: Any, **options: Any) -> click.Context:
        try:
            return super().make_context(*args, **options)
        except click.ClickException:
            _leave_to_leader()
            raise


@dataclass
class Job:
    team: Team
    arguments: dict[str, Any]  # for `train`
    model: Any = None  # to be set by the command


@contextlib.contextmanager
def training_job(output: str, given: dict[str, Any], inputs: list[str | None]) -> Iterator[Job]:
    """Takes the run's options out of `given`, checks the paths, and saves the job's model."""
    from pytreerae.formats.output import is_stream, remove_drafts
    from pytreerae.training.curves import check_can_plot, plot_curves
    from pytreerae.training.run import checkpoints_of

    plot = given.pop("plot")

    checkpoint = None if is_stream(output) else Path(f"{output}.checkpoint")
    with _launched_team() as team:
        if team.size > 1 and "-" in inputs:
            raise Error("under MPI every rank reads the input, so it cannot be standard input")
        if team.leads:
            options.check_files(output, *inputs)
        if team.leads and plot:
            check_can_plot(plot)
            options.check_files(plot)
        arguments = {name: given.pop(name) for name in ("resume", "sync_every", "threads")}
        arguments |= {"checkpoint": checkpoint, "checkpoint_seconds": given.pop("checkpoint_every")}
        job = Job(team, arguments | {"comm": team, "progress": not given.pop("quiet")})
        yield job
        if team.leads:
            job.model.save(output)
            for path in checkpoints_of(checkpoint) if checkpoint else ():
                path.unlink(missing_ok=True)
            if checkpoint:
                remove_drafts(output)
            if plot:
                plot_curves(job.model.info()["history"], plot)


def _launch() -> tuple[int, int]:
    """The number of ranks and this one, as the launcher gave them."""
    for size, rank in _LAUNCHERS:
        if os.environ.get(size, "").isdigit() and os.environ.get(rank, "").isdigit():
            return int(os.environ[size]), int(os.environ[rank])
    return 1, 0


def _leave_to_leader() -> None:
    """For a mistake that every rank makes. Failing first would get the leader killed unheard."""
    if _launch()[1]:
        sys.exit(0)


@contextlib.contextmanager
def _launched_team() -> Iterator[Team]:
    from pytreerae.training.signals import Stopped
    from pytreerae.training.team import Team

    size = _launch()[0]
    if size == 1:
        yield Team()
        return
    try:
        from mpi4py import MPI

        from pytreerae.training.mpi import MpiTeam
    except (ImportError, RuntimeError) as error:
        _leave_to_leader()
        remedy = "install the extra, pytreerae[mpi], or start one process"
        cause = f"mpi4py does not load ({str(error).splitlines()[0]})"
        raise Error(f"{size} processes were started, but {cause}; {remedy}") from None
    if MPI.COMM_WORLD.size != size:
        _leave_to_leader()
        cause = f"{size} processes were started, but MPI sees {MPI.COMM_WORLD.size}"
        raise Error(f"{cause}; use the launcher of the MPI that mpi4py loads, or srun --mpi=pmi2")

    team = MpiTeam(MPI.COMM_WORLD)
    if not team.leads:
        warnings.showwarning = lambda *_, **__: None
    try:
        with team.together():
            yield team
    except Stopped as stop:
        time.sleep(0 if team.leads else _WAIT_FOR_LEADER)
        team.abort(stop.status)
    except BaseException as error:
        if not team.leads:
            time.sleep(_WAIT_FOR_LEADER + team.rank / 10)
        if isinstance(
            error, (Error, OSError, MemoryError, KeyboardInterrupt, click.ClickException)
        ):
            click.echo(f"Error: {str(error) or type(error).__name__}", err=True)
        else:
            traceback.print_exc()
        team.abort(1)
