"""Training under a real mpiexec."""

import os
import re
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from launching import (
    AUTOENCODER,
    PATIENCE,
    SEMANTIC,
    TRANSLATOR,
    await_change,
    finish,
    pid_of,
    start,
    succeed,
)
from support import run_command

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
        (
            (
                *AUTOENCODER,
                "--set",
                "paraphraser=true",
                "--paraphrases",
                "dev",
                "dev",
                "--batch-factor",
                3,
            ),
            3,
        ),
        ((*TRANSLATOR, "--dev", "source", "target"), 3),
        ((*TRANSLATOR, "--kind", "rctm2", "--batch-factor", 4), 2),
        ((*TRANSLATOR, "--kind", "additive"), 2),
    ],
)
def test_ranks_match_one_process_with_the_same_batch(workshop, command, ranks):
    succeed(*command, "-o", "alone")
    errors = succeed(*command, "-o", "together", ranks=ranks)
    assert errors.count("\nepoch 2/2") == 1 and not list(workshop.glob("together.*"))
    assert re.search(rf"{ranks} ranks took .* computed .* waited .* sent .* MB\n$", errors)
    assert_alike("alone", "together")


@pytest.mark.parametrize("command", [AUTOENCODER, TRANSLATOR])
def test_a_rank_may_have_no_data(workshop, training, command):
    rae.write_conllu(training[:2], "trees")
    Path("source").write_text("a b\nb\n")
    Path("target").write_text("c\nc c\n")
    run_command(*command, "-o", "alone")
    succeed(*command, "-o", "together", ranks=3)
    assert rae.load("together").info()["sentences"] == 2
    assert_alike("alone", "together")


def test_ranks_keep_their_bfloat16_copies_in_step(workshop):
    command = *TRANSLATOR, "--precision", "bfloat16", "-o"
    run_command(*command, "alone")
    succeed(*command, "together", ranks=2)
    alone, together = (rae.load(name).info()["history"] for name in ("alone", "together"))
    assert [e["loss"] for e in together] == pytest.approx([e["loss"] for e in alone], rel=0.01)


def test_sync_every_learns_nearly_as_well_and_sends_less(workshop):
    growing = """
from pytreerae.models.translation import train
train._SCALING = train._SCALING._replace(least_steps=50)
"""
    command, sent = (*TRANSLATOR, "--epochs", 6), []
    for period in (1, 2):
        errors = succeed(*command, "--sync-every", period, "-o", period, ranks=2, prelude=growing)
        sent.append(float(errors.split()[-2]))
    exact, frugal = ([e["loss"] for e in rae.load(name).info()["history"]] for name in "12")
    assert frugal[-1] < exact[3] and sent[1] < sent[0] / 3


def test_hosts_may_differ_in_their_disks_and_their_instruction_sets(workshop):
    elsewhere = """
import shutil
if rank:
    os.environ["PYTREERAE_ISA"] = "baseline"
    os.mkdir("other"), shutil.copy("trees", "other"), os.chdir("other")
from mpi4py import MPI
import pytreerae as rae
share = rae.read_conllu("trees")[rank:200:2]
rae.TreeRAE.train(share, comm=MPI.COMM_WORLD, checkpoint="c", hidden=16, word_size=8).save("m")
sys.exit()
"""
    succeed(ranks=2, prelude=elsewhere)
    assert len(list(workshop.glob("c.shard-*"))) == 2 and not list(workshop.glob("other/c*"))
    trees = rae.read_conllu("trees")[:200]
    rae.TreeRAE.train(trees, checkpoint="c", resume=True, hidden=16, word_size=8).save("again")
    assert_alike("m", "again")
    assert_alike("m", "other/m")


def test_ranks_mine_the_wordings_that_one_process_does(workshop, training):
    swaps = {"old": "ancient", "small": "little", "clever": "smart"}
    reworded = [replace(t, words=[swaps.get(w, w) for w in t.words]) for t in training[:600]]
    rae.write_conllu(training[:600], "a")
    rae.write_conllu(reworded, "b")
    command = *AUTOENCODER, "--set", "paraphraser=true", "--paraphrases", "a", "b"
    run_command(*command, "-o", "alone")
    succeed(*command, "-o", "together", ranks=3)
    one, three = (rae.load(name)._engine.paraphraser.known for name in ("alone", "together"))
    assert three.critic
    assert one.phrase_table.table.keys() == three.phrase_table.table.keys() != set()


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
    command = (*TRANSLATOR, "-o", "together", "--resume")
    for ranks, step, options in (3, 10, ("--batch-factor", 2)), (2, 25, ()):
        errors = finish(start(*command, *options, ranks=ranks, prelude=stop.format(step)))[1]
        assert "Stopped and saved" in errors and len(list(workshop.glob("*.shard-*"))) == ranks
    assert (
        "batch_factor was 2, not 3" in run_command(*command, "--batch-factor", 3, status=1).stderr
    )
    shard = next(workshop.glob("*.shard-*-1"))
    shard.rename("aside")
    assert shard.name in run_command(*command, status=1).stderr
    Path("aside").rename(shard)
    assert "going on from epoch 2, batch 7" in run_command(*command).stderr
    run_command(*TRANSLATOR, "--batch-factor", 2, "-o", "alone")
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


@pytest.mark.parametrize("mpi", ["MPICH", "Open MPI"])
def test_the_death_of_a_rank_ends_the_others_and_the_run_goes_on(workshop, mpi):
    command = *AUTOENCODER, "-o", "m", "--epochs", 3, "--resume"
    hang = FAULT.format("import time; time.sleep(100)").replace("== 9", "== 150")
    process = start(*command, "--checkpoint-every", 0, ranks=3, mpi=mpi, prelude=hang)
    await_change("m.checkpoint", process)
    os.kill(pid_of(2), signal.SIGKILL)
    assert finish(process)[0] != 0
    assert "going on from" in succeed(*command, ranks=2, mpi=mpi)
    assert len(rae.load("m").info()["history"]) == 3 and not list(workshop.glob("m.*"))


def test_the_api_takes_uneven_shares_and_raises_on_every_rank(workshop):
    script = """
import pytreerae as rae
from mpi4py import MPI
trees, comm = rae.read_conllu("trees"), MPI.COMM_WORLD
share = [trees[:300], trees[300:320], []][rank]
rae.TreeRAE.train(share, comm=comm, hidden=16, word_size=8).save(f"m{rank}")
try:
    rae.TreeRAE.train(["text"] if rank == 1 else share, comm=comm, hidden=16)
except (TypeError, rae.Error) as error:
    pathlib.Path(f"error{rank}").write_text(str(error))
sys.exit()
"""
    succeed(ranks=3, prelude=script)
    assert len({Path(f"m{rank}").read_bytes() for rank in range(3)}) == 1
    assert rae.load("m0").info()["sentences"] == 320
    assert all("expected trees" in Path(f"error{rank}").read_text() for rank in range(3))


SMALL_PARTS = "from pytreerae.training.distributed import group; group._MERGED_ROWS = 4"


@pytest.mark.parametrize(
    ("command", "mpi"),
    [
        (("encode", "{model}", "text", "-o", "out"), "MPICH"),
        (("encode", "{model}", "dev", "-o", "out"), "Open MPI"),
        (("parse", "text", "-o", "out"), "MPICH"),
        (("parse", "text", "--split"), "MPICH"),
        (("paraphrase", "{model}", "text", "-n", 2), "MPICH"),
    ],
)
def test_ranks_share_an_input_and_write_one_aligned_output(
    workshop, unseen, model_path, native_path, command, mpi
):
    lines = [tree.text for tree in unseen[:28]]
    Path("text").write_text("\n".join([*lines[:5], "", *lines[5:]]))
    command = *(str(word).format(model=model_path) for word in command), "--parser", native_path
    Path("out").touch()
    alone, expected = run_command(*command), Path("out").read_bytes()
    Path("out").write_bytes(b"")
    counting = """
from pytreerae.jobs.inputs import TreeReader
def counted(read):
    def parts(*arguments, **options):
        for part in read(*arguments, **options):
            print(len(part), file=open(f"n{rank}", "a"))
            yield part
    return parts
for name in ("batches", "parts", "split"):
    setattr(TreeReader, name, counted(getattr(TreeReader, name)))
"""
    process = start(*command, ranks=3, mpi=mpi, prelude=SMALL_PARTS + counting)
    assert process.communicate(timeout=PATIENCE) == (alone.stdout, alone.stderr)
    assert Path("out").read_bytes() == expected and (expected or alone.stdout)
    shares = [sum(map(int, Path(f"n{rank}").read_text().split())) for rank in range(3)]
    assert shares[0] - shares[2] <= 1 and shares[2] >= 5


def test_a_fault_in_any_share_of_an_input_is_told_once(workshop, native_path):
    Path("text").write_text("Rain fell.\n" + "word " * 6000 + "\nIt stopped.\n")
    command = "parse", "text", "--parser", native_path, "-o", "out"
    status, errors = finish(start(*command, ranks=2))
    assert status and errors.count("Error: text, line 2") == 1 and not Path("out").exists()
    assert succeed(*command, "--skip-invalid", ranks=2).count("line 2") == 1
    assert list(map(len, rae.read_conllu("out"))) == [3, 0, 3]


@pytest.mark.parametrize(
    "prelude",
    [
        "sys.argv[-1] += str(rank)",
        "sys.modules['mpi4py'] = None; sys.argv[-1] += str(rank)",
        "rank and sys.exit(); sys.argv[-1] += '0'; os.fork() and sys.exit(os.wait()[1] != 0)",
    ],
    ids=["a farm", "no mpi4py", "a script"],
)
def test_tasks_that_are_not_one_job_each_work_alone(workshop, model_path, prelude):
    succeed("encode", model_path, "dev", "-o", "out", ranks=2, prelude=prelude)
    outputs = list(workshop.glob("out?"))
    assert outputs and {len(np.load(path)) for path in outputs} == {len(rae.read_conllu("dev"))}


TAUGHT = """
import zlib
import numpy as np
import pytreerae as rae
from mpi4py import MPI
from pytreerae.models.distilled import labels
from pytreerae.training.distributed import shared_trees
labels._BLOCK_TEXTS = 50
shared_trees.PART_WORDS = 300

def row_of(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=16)

def teacher(texts):
    print(*texts, sep="\\n", file=open(f"labelled{rank}", "a"))
    return [sum(map(row_of, text.split())) for text in texts]

trees = list(rae.read_conllu("trees")[:260])
pairs = [(a, b) for a, b in zip(trees[200:230], trees[230:])]
settings = dict(preset="semantic", teacher=teacher, parser=PARSER, epochs=1, paraphraser=False)
share = [trees[:0], trees[:150], trees[150:200] + trees[:9]][rank]
comm = MPI.COMM_WORLD
together = rae.TreeRAE.train(share, pairs=[pairs[rank::3]], comm=comm, sync_every=1, **settings)
if rank == 0:
    together.save("together")
    os.rename("labelled0", "first")
    rae.TreeRAE.train(trees[:200], pairs=[pairs], **settings).save("alone")
sys.exit()
"""


def test_uneven_shares_are_labelled_once_and_teach_what_one_process_learns(
    workshop, unseen, native_path
):
    succeed(ranks=3, prelude=TAUGHT.replace("PARSER", repr(str(native_path))))
    alone, together = (rae.load(name) for name in ("alone", "together"))
    assert together.info()["sentences"] == alone.info()["sentences"]
    assert together.info()["history"] == [pytest.approx(alone.info()["history"][0], rel=1e-3)]
    np.testing.assert_allclose(together.encode(unseen), alone.encode(unseen), atol=0.01)
    shares = [set(rae.read_lines(name)) for name in ("first", "labelled1", "labelled2")]
    assert set.union(*shares) == set(rae.read_lines("labelled0"))
    assert max(map(len, shares)) < 0.4 * len(set.union(*shares))


NOTING_READS = """
from pytreerae.formats import decoding, source, vectors
source._CHUNK_BYTES = 2000
def noting(path):
    for chunk in source.read_chunks(path):
        print(path, len(chunk), file=open(f"read{rank}", "a"))
        yield chunk
decoding.read_chunks = vectors.read_chunks = noting
"""


def test_only_the_leader_unpacks_the_trees_and_reads_the_vectors(workshop):
    Path("glove").write_text("".join(f"w{n} {n} 1 2 3 4 5 6 7\n" for n in range(50)))
    command = "train", "trees", "--hidden", 16, "--epochs", 0, "--vectors", "glove", "-o", "m"
    succeed(*command, ranks=2, prelude=NOTING_READS)
    assert rae.read_lines("read1") == ["trees 2000"]  # which tells the format
    assert any(line.startswith("glove") for line in rae.read_lines("read0"))


@pytest.mark.parametrize(("broken", "cause"), [(b"1\tx", "10 tab"), (b"# caf\xe9", "not UTF-8")])
def test_a_fault_in_a_dealt_sentence_is_told_by_its_line_in_the_file(workshop, broken, cause):
    sentences = Path("trees").read_bytes().split(b"\n\n")
    before = b"\n\n".join([*sentences[:101], b""])
    Path("trees").write_bytes(before + broken + b"\n" + b"\n\n".join(sentences[101:]))
    line = before.count(b"\n") + 1
    status, errors = finish(start(*AUTOENCODER, "-o", "m", ranks=3, prelude=NOTING_READS))
    assert status and errors.count("Error:") == 1
    assert re.search(rf"trees\D+{line}: .*{cause}", errors), errors
