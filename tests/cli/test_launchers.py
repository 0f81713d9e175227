"""Telling how a command was started: by Slurm, by MPICH or by Open MPI."""

import os
import signal
from pathlib import Path

import pytest
from launching import TRANSLATOR, await_change, finish, start, succeed
from support import run_command

import pytreerae as rae

COMMAND = (*TRANSLATOR, "--kind", "rlm")
SECOND_TASK = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "1"}
both = pytest.mark.parametrize("mpi", ["MPICH", "Open MPI"])


@pytest.fixture
def variables(workshop, monkeypatch):
    return lambda values: [monkeypatch.setenv(*item) for item in values.items()]


def test_a_slurm_task_with_no_mpi_trains_alone(variables):
    variables(SECOND_TASK)
    assert "one of 4 Slurm tasks with no MPI" in succeed(*COMMAND, "-o", "m")
    assert rae.load("m").info()["sentences"] == 601
    assert "not a valid integer" in run_command(*COMMAND, "--epochs", "x", status=2).stderr


def test_a_launcher_that_does_not_fit_fails_on_every_task_unless_overridden(variables):
    variables(SECOND_TASK | {"PMI_RANK": "1", "PMI_SIZE": "4"})
    lone = "from mpi4py import MPI; os.environ.update(PMI_RANK='1', PMI_SIZE='4')"
    status, errors = finish(start(*COMMAND, "-o", "m", prelude=f"os.environ.clear(); {lone}"))
    assert status == 1 and "sees 1" in errors and "--mpi=pmix for Open MPI" in errors
    variables({"PYTREERAE_MPI": "0"})
    assert "Warning" not in run_command(*COMMAND, "-o", "m").stderr
    assert rae.load("m").info()["sentences"] == 601
    variables({"PYTREERAE_MPI": "yes"})
    assert "must be 0 or 1" in run_command(*COMMAND, "-o", "m", status=1).stderr


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_the_shell_of_srun_waits_for_no_other_task(variables):
    variables(SECOND_TASK | {"PMIX_RANK": "0", "SLURM_PTY_PORT": "1"})
    succeed(*COMMAND, "-o", "m", prelude="os.dup2(os.openpty()[1], 0)")
    assert rae.load("m").info()["sentences"] == 601


def test_ranks_that_meet_through_a_port_train_together(workshop):
    errors = succeed(*COMMAND, "-o", "m", ranks=2, flags=["-pmi-port"])
    assert errors.count("\nepoch 2/2") == 1 and "MB sent" in errors


def test_the_override_joins_ranks_that_are_not_recognised(variables):
    variables({"PYTREERAE_MPI": "1"})
    hidden = "from mpi4py import MPI; del os.environ['PMI_RANK'], os.environ['PMI_SIZE']"
    assert "MB sent" in succeed(*COMMAND, "-o", "m", ranks=2, prelude=hidden)


def test_a_farm_of_tasks_is_not_taken_for_one_job(variables):
    separate_outputs = "sys.argv += ['-o', f'm{rank}']"
    status, errors = finish(start(*COMMAND, ranks=2, prelude=separate_outputs))
    assert status != 0 and "name different outputs" in errors
    variables({"PYTREERAE_MPI": "0"})
    succeed(*COMMAND, ranks=2, prelude=separate_outputs)
    assert Path("m0").read_bytes() == Path("m1").read_bytes()


def test_under_open_mpi_a_mistake_gets_one_message(workshop):
    status, errors = finish(start(*COMMAND, "--epochs", "x", ranks=2, mpi="Open MPI"))
    assert status != 0 and errors.count("Error:") == 1


@both
def test_sigusr1_leaves_time_for_a_slow_save(workshop, mpi):
    slowly = """
import time
rename = pathlib.Path.replace
pathlib.Path.replace = lambda *paths: time.sleep(0.6) or rename(*paths)
"""
    command, launch = (*COMMAND, "--epochs", 12, "-o"), {"ranks": 2, "mpi": mpi}
    process = start(*command, "m", prelude=slowly, **launch)
    await_change("m.checkpoint", process)
    process.send_signal(signal.SIGUSR1)
    status, errors = finish(process)
    assert status != 0 and errors.count("Stopped and saved") == 1
    assert ("send SIGUSR1" in errors) == (mpi == "Open MPI")
    assert "going on from" in succeed(*command, "m", "--resume", **launch)
    succeed(*command, "whole", **launch)
    assert Path("m").read_bytes() == Path("whole").read_bytes()


@pytest.mark.skipif(len(getattr(os, "sched_getaffinity", lambda _: ())(0)) < 2, reason="one core")
@pytest.mark.parametrize(
    ("mpi", "ranks", "binding", "count"),
    [("Open MPI", 1, "hwthread", 1), ("Open MPI", 1, "none", 0), ("MPICH", 2, "user:0,0", 1)],
)
def test_ranks_that_are_bound_to_one_core_get_a_warning(workshop, mpi, ranks, binding, count):
    errors = succeed(*COMMAND, "-o", "m", ranks=ranks, mpi=mpi, flags=["--bind-to", binding])
    assert errors.count("are bound to 1 of") == count


def test_over_two_gibibytes_reach_every_rank(workshop):
    script = """
import numpy as np
from mpi4py import MPI
from pytreerae.training.distributed.mpi import MpiGroup
def make():
    (array := np.zeros(2**31 + 8, np.uint8))[-1] = 7
    return {"weights": array}
array = MpiGroup(MPI.COMM_WORLD).from_leader(make)["weights"]
pathlib.Path(f"got{rank}").write_text(f"{array.size - 2**31} {array[-1]}")
sys.exit()
"""
    succeed(ranks=2, mpi="Open MPI", prelude=script)
    assert Path("got0").read_text() == Path("got1").read_text() == "8 7"
