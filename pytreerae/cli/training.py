"""What every `train` shares: the options of a run, and the work around it."""

from typing import Any

import click

from pytreerae import jobs
from pytreerae.cli import base, options
from pytreerae.cli.launcher import (
    check_one_job,
    check_shared_inputs,
    launched_group,
    leave_to_leader,
)
from pytreerae.errors import Error

patience_option = options.number_option(
    "--patience", "Stop after N epochs with no gain on --dev, and keep the best."
)
continuing_options = options.together(
    patience_option,
    options.file_option("--init", "MODEL", "Go on training this model, or adapt it."),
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
    click.option(
        "--precision",
        type=click.Choice(["float32", "bfloat16"]),
        help="Of the products  [default: bfloat16 where that is faster and as accurate]",
    ),
    options.number_option(
        "--batch-factor",
        "Make one step of N batches, with rates to match  [default: grows with MPI's ranks]",
        least=1,
    ),
    click.option(
        "--exchange-bits",
        type=click.Choice([16, 32]),
        help="Of each number that MPI's ranks send  [default: 32]",
    ),
    options.number_option(
        "--sync-every",
        "For slow links: a step of up to N batches, in 16 bits. 1 matches one process.",
        least=1,
    ),
)


_OPTIONS_OF_JOB = (
    "output",
    "plot",
    "resume",
    "checkpoint_seconds",
    "sync_every",
    "batch_factor",
    "exchange_bits",
    "precision",
)


class TrainCommand(base.Command):
    """The options of the run become a `job`, and the `reader` gives this rank's share."""

    def make_context(self, *args: Any, **options: Any) -> click.Context:
        """Only the leader reports a mistake in the arguments."""
        try:
            return super().make_context(*args, **options)
        except click.ClickException:
            leave_to_leader()
            raise

    def run(self, ctx: click.Context) -> None:
        """Checks the files, and runs the command within the group that it was started in."""
        given = ctx.params
        inputs = self.files(ctx, base.INPUT)
        reader = given["reader"]
        progress = not given.pop("quiet")
        with launched_group(progress) as group:
            check_shared_inputs(group, inputs)
            if given["output"] == "-" and given.get("folds"):
                raise Error("the model and the result of --folds cannot share standard output")
            check_one_job(group, given["output"])
            run = {name: given.pop(name) for name in _OPTIONS_OF_JOB}
            job = jobs.TrainingJob(group, progress=progress, **run)
            job.check(inputs, reader.parser)
            given["job"] = job
            given["reader"] = reader.shared_by(group)
            with job.stoppable():
                click.Command.invoke(self, ctx)
