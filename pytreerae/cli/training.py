"""What every `train` shares: the options of a run, and the work around it."""

import dataclasses
from typing import Any

import click

from pytreerae import api
from pytreerae.cli import base, options
from pytreerae.cli.launcher import check_one_job, launched_group, leave_to_leader
from pytreerae.errors import Error

patience_option = options.number_option(
    "--patience", "Stop after N epochs with no gain on --dev, and keep the best."
)
continuing_options = options.together(
    patience_option, options.file_option("--init", "MODEL", "Go on training this model.")
)
run_options = options.together(
    click.option(
        "--plot",
        type=base.OUTPUT,
        metavar="FILE",
        help="Draw the learning curves, as PNG, SVG or PDF.",
    ),
    click.option("--resume", is_flag=True, help="Go on from MODEL.checkpoint, if there is one."),
    click.option(
        "--checkpoint-every",
        "checkpoint_seconds",
        type=click.FloatRange(min=0),
        default=300,
        show_default=True,
        metavar="SECONDS",
        help="Save this often, and after each epoch.",
    ),
    options.number_option(
        "--sync-every",
        "Under MPI, merge after N steps; 1 sums gradients exactly  [default: 1]",
        least=1,
    ),
)


_OF_JOB = ("output", "plot", "resume", "checkpoint_seconds", "sync_every")


class TrainCommand(base.Command):
    """The options of the run become a `job`, and the `reader` gives this rank's share."""

    def make_context(self, *args: Any, **options: Any) -> click.Context:
        try:
            return super().make_context(*args, **options)
        except click.ClickException:
            leave_to_leader()
            raise

    def run(self, ctx: click.Context) -> None:
        given, inputs = ctx.params, self.files(ctx, base.INPUT)
        reader, progress = given["reader"], not given.pop("quiet")
        with launched_group(progress) as group:
            if group.size > 1 and "-" in inputs:
                raise Error("under MPI every rank reads the input, so it cannot be standard input")
            if given["output"] == "-" and given.get("folds"):
                raise Error("the model and the result of --folds cannot share standard output")
            check_one_job(group, given["output"])
            run = {name: given.pop(name) for name in _OF_JOB}
            job = given["job"] = api.TrainingJob(group, progress=progress, **run)
            job.check(inputs, reader.parser)
            given["reader"] = dataclasses.replace(
                reader,
                jobs=reader.jobs or group.cores(),
                progress=progress and group.leads,
                rank=group.rank,
                ranks=group.size,
            )
            with job.stoppable():
                click.Command.invoke(self, ctx)
