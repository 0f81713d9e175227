"""What `train` and `rctm train` share: the options of a run, and the work around it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pytreerae.cli import options
from pytreerae.cli.launcher import launched_group, leave_to_leader
from pytreerae.errors import Error

if TYPE_CHECKING:
    from pytreerae.training.distributed.group import ProcessGroup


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
            leave_to_leader()
            raise


@dataclass
class Job:
    group: ProcessGroup
    arguments: dict[str, Any]  # for `train`
    model: Any = None  # to be set by the command


@contextlib.contextmanager
def training_job(output: str, given: dict[str, Any], inputs: list[str | None]) -> Iterator[Job]:
    """Takes the run's options out of `given`, checks the paths, and saves the job's model."""
    from pytreerae.formats.output import remove_partial_files
    from pytreerae.formats.source import is_stream
    from pytreerae.training.curves import check_can_plot, plot_curves
    from pytreerae.training.run import checkpoints_of

    plot = given.pop("plot")

    checkpoint = None if is_stream(output) else Path(f"{output}.checkpoint")
    with launched_group() as group:
        if group.size > 1 and "-" in inputs:
            raise Error("under MPI every rank reads the input, so it cannot be standard input")
        if group.leads:
            options.check_files(output, *inputs)
        if group.leads and plot:
            check_can_plot(plot)
            options.check_files(plot)
        arguments = {name: given.pop(name) for name in ("resume", "sync_every", "threads")}
        arguments |= {"checkpoint": checkpoint, "checkpoint_seconds": given.pop("checkpoint_every")}
        job = Job(group, arguments | {"comm": group, "progress": not given.pop("quiet")})
        yield job
        if group.leads:
            job.model.save(output)
            for path in checkpoints_of(checkpoint) if checkpoint else ():
                path.unlink(missing_ok=True)
            if checkpoint:
                remove_partial_files(output)
            if plot:
                plot_curves(job.model.info()["history"], plot)
