"""Training under a real mpiexec."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from launching import (
    AUTOENCODER,
    SEMANTIC,
    TRANSLATOR,
    await_change,
    finish,
    pid_of,
    start,
    succeed,
)

import pytreerae as rae

EXACT = ("--sync-every", 1)


def assert_alike(first, second):
    a, b = (rae.load(name) for name in (first, second))
    assert a._file.tensors.keys() == b._file.tensors.keys()
    for name, tensor in a._file.tensors.items():
        # AdaGrad's first step is nearly the gradient's sign, which magnifies its rounding.
        np.testing.assert_allclose(b._file.tensors[name], tensor, atol=2e-3, err_msg=name)
    for ours, theirs in zip(a.info()["history"], b.info()["history"], strict=True):
        assert theirs == pytest.approx(ours, rel=1e-4, abs=2e-3)


@pytest.mark.parametrize(
    ("command", "ranks"),
    [
        ((*AUTOENCODER, "--dev", "dev", "--set", "encoder_rate=0.005"), 2),
        ((*AUTOENCODER, "--set", "paraphraser=true", "--paraphrases", "dev", "dev"), 3),
        ((*TRANSLATOR, "--dev", "source", "target"), 3),
        ((*TRANSLATOR, "--kind", "rctm2"), 2),
        ((*TRANSLATOR, "--kind", "additive"), 2),
    ],
)
def test_the_exact_mode_matches_one_process(workshop, command, ranks):
    succeed(*command, "-o", "alone")
    errors = succeed(*command, *EXACT, "-o", "together", ranks=ranks)
    assert errors.count("\nepoch 2/2") == 1
    assert_alike("alone", "together")


@pytest.mark.parametrize("command", [AUTOENCODER, TRANSLATOR])
@pytest.mark.parametrize("period", [1, 4])
def test_a_rank_may_have_no_data(workshop, training, command, period):
    rae.write_conllu(training[:2], "trees")
    Path("source").write_text("a b\nb\n")
    Path("target").write_text("c\nc c\n")
    succeed(*command, "-o", "alone")
    succeed(*command, "--sync-every", period, "-o", "together", ranks=3)
    assert rae.load("together").info()["sentences"] == 2
    if period == 1:
        assert_alike("alone", "together")


@pytest.mark.parametrize(("command", "ranks"), [(AUTOENCODER, 2), (TRANSLATOR, 3)])
def test_the_periodic_mode_learns_nearly_as_well_and_sends_less(workshop, command, ranks):
    command, sent = (*command, "--epochs", 6), []
    succeed(*command, "-o", "alone")
    for period in (1, 8):
        errors = succeed(*command, "--sync-every", period, "-o", "together", ranks=ranks)
        sent.append(float(errors.split(" MB sent")[-2].split()[-1]))
    alone, together = (
        [e["loss"] for e in rae.load(m).info()["history"]] for m in ("alone", "together")
    )
    assert together[-1] < alone[2] and sent[1] < sent[0]


def test_ranks_share_a_semantic_model_and_a_bridge(workshop, unseen, native_path):
    texts = [tree.text for tree in unseen]
    Path("pairs").write_text("text_a\ttext_b\n" + "".join(f"{t}\t{t[4:]}\n" for t in texts))
    Path("table").write_text("text\n" + "".join(f"{text}\n" for text in texts))
    np.save("outside.npy", np.random.default_rng(0).normal(size=(len(texts), 64)))
    succeed(*SEMANTIC, "--pairs", "pairs", "--parser", native_path, "-o", "m", ranks=2)
    model = rae.load("m")
    assert model.info()["pairs"] == 100 and model.decode(model.encode(texts[:1])) == texts[:1]
    first, last = model.info()["writer_history"]
    assert last["loss"] < first["loss"]
    command = "bridge", "train", "m", "table", "outside.npy", "--hidden", 16, "--epochs", 30
    succeed(*command, "-o", "b", ranks=2)
    found = rae.load("b").search(texts, "outside.npy", 1)
    assert np.mean([hits.rows == [row] for row, hits in enumerate(found)]) > 0.8


def test_each_rank_parses_only_its_share_and_the_cores_are_divided(workshop, training, parser_path):
    Path("text").write_text("".join(tree.text + "\n" for tree in training[:20]))
    noting = """
from pytreerae import _core
from pytreerae.models.udpipe.engine import Engine
from pytreerae.training import loop
parse, go = Engine.parse, loop._Training.go
note = lambda name, text: print(text, file=open(f"{name}{rank}", "a"))
Engine.parse = lambda e, lines: note("parsed", "\\n".join(filter(None, lines))) or parse(e, lines)
loop._Training.go = lambda self: note("threads", _core.thread_count()) or go(self)
"""
    command = (
        "train",
        "text",
        "--parser",
        parser_path,
        "--no-cache",
        "--hidden",
        16,
        "--preset",
        "paper",
    )
    succeed(*command, *EXACT, "-o", "together", ranks=3, prelude=noting)
    for rank in range(3):
        assert rae.read_lines(f"parsed{rank}") == [tree.text for tree in training[rank:20:3]]
        assert int(Path(f"threads{rank}").read_text()) <= max(1, os.cpu_count() // 3)
    succeed(*command, "-o", "alone")
    assert_alike("alone", "together")


def test_a_run_goes_on_with_another_number_of_ranks(workshop):
    stop = """
import signal
from pytreerae.training import loop
scale = loop._Training._rate_scale
loop._Training._rate_scale = lambda self, step: step == {} and rank == 1 and signal.raise_signal(15) or scale(self, step)
"""
    command = (*TRANSLATOR, *EXACT, "-o", "together", "--resume")
    for ranks, step in ((3, 10), (2, 50)):
        assert (
            "Stopped and saved"
            in finish(start(*command, ranks=ranks, prelude=stop.format(step)))[1]
        )
    assert "going on from epoch 2, batch 13" in succeed(*command)
    succeed(*TRANSLATOR, "-o", "alone")
    assert_alike("alone", "together")


FAULT = """
from pytreerae.training import loop
from pytreerae.training.learner import Learner
steps, learn = iter(range(10**6)), Learner.backpropagate
def fail():
    {}
Learner.backpropagate = lambda *a: fail() if rank == 1 and next(steps) == 9 else learn(*a)
"""


@pytest.mark.parametrize(
    ("arguments", "prelude", "message"),
    [
        (EXACT, FAULT.format("raise MemoryError"), "MemoryError() (on rank 1)"),
        ((), FAULT.format("raise OSError('the disk is gone')"), "the disk is gone"),
        (EXACT, FAULT.format("return float('nan')"), "the loss is not finite"),
        ((), FAULT.format("return float('inf')"), "the loss is not finite"),
        (("--vectors", "absent"), "", "absent: cannot be read"),
        (("-o", "absent/m"), "", "absent/m: cannot be written"),
        (("--epochs", "many"), "", "not a valid integer"),
        (("--hidden", 0), "", "hidden must be"),
        (("-",), "", "cannot be standard input"),
        ((), "sys.modules['mpi4py'] = None", "3 processes were started, but mpi4py does not load"),
    ],
)
def test_a_fault_ends_all_ranks_with_one_message(workshop, arguments, prelude, message):
    status, errors = finish(
        start(*AUTOENCODER, "-o", "m", "-q", *arguments, ranks=3, prelude=prelude)
    )
    assert status != 0 and not Path("m").exists()
    assert errors.count("Error:") == 1 and message in errors and "Traceback" not in errors


def test_the_death_of_a_rank_ends_the_others(workshop):
    process = start(*AUTOENCODER, "-o", "m", "--epochs", 10**6, ranks=3)
    await_change("m.checkpoint", process)
    os.kill(pid_of(2), signal.SIGKILL)
    assert finish(process)[0] != 0


def test_the_api_takes_uneven_shares_and_raises_on_every_rank(workshop):
    script = """
import pytreerae as rae
from mpi4py import MPI
trees, comm = rae.read_conllu("trees"), MPI.COMM_WORLD
own = [trees[:300], trees[300:320], []][rank]
rae.TreeRAE.train(own, comm=comm, hidden=16, word_size=8).save(f"m{rank}")
try:
    rae.TreeRAE.train(["text"] if rank == 1 else own, comm=comm, hidden=16)
except (TypeError, rae.Error) as error:
    pathlib.Path(f"error{rank}").write_text(str(error))
sys.exit()
"""
    succeed(ranks=3, prelude=script)
    assert len({Path(f"m{rank}").read_bytes() for rank in range(3)}) == 1
    assert rae.load("m0").info()["sentences"] == 320
    assert all("expected trees" in Path(f"error{rank}").read_text() for rank in range(3))
