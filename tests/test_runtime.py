"""Instruction sets, threads, and the checks at the border with Python."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pytreerae import _core


def run_python(*arguments, isa=""):
    environment = {**os.environ, "PYTREERAE_ISA": isa}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


@pytest.mark.parametrize("isa", [i for i in _core.supported_isas() if i != _core.active_isa()])
def test_every_other_instruction_set_matches_the_twins(isa):
    assert (
        f'"instruction_set": "{isa}"'
        in run_python("-m", "pytreerae", "info", "--json", isa=isa).stdout
    )
    files = [
        Path(__file__).with_name(name)
        for name in ("test_kernels.py", "test_network.py", "test_rctm_network.py")
    ]
    result = run_python("-m", "pytest", "-q", "-p", "no:cacheprovider", *files, isa=isa)
    assert result.returncode == 0, result.stdout


def test_an_unknown_instruction_set_is_refused_with_the_choices():
    result = run_python("-m", "pytreerae", "info", isa="mmx")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: PYTREERAE_ISA is 'mmx'") and "baseline" in result.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_pool_survives_fork(model_path):
    script = """
import os, sys
import pytreerae as rae
from pytreerae.text.synthetic import synthetic_corpus
model, trees = rae.load(sys.argv[1]), synthetic_corpus(200)
vectors = model.encode(trees, threads=3)
if os.fork() == 0:
    os._exit(int((model.encode(trees, threads=3) != vectors).any()))
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert run_python("-c", script, model_path).returncode == 0


def ints(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize(
    ("heads", "matrices", "siblings", "cause"),
    [
        ([-1, 2], [0, 0], [-1, -1], "head is out of range"),
        ([-1, -2], [0, 0], [-1, -1], "head is out of range"),
        ([1, 0], [0, 0], [-1, -1], "cycle"),
        ([-1, 0, 0], [0, 0, 0], [-1, 2, 1], "cycle"),
        ([-1, 0], [0, -1], [-1, -1], "matrix is out of range"),
        ([-1, 0], [0, 0], [-1, 7], "sibling is out of range"),
        ([-1, 0, 0, 0], [0] * 4, [-1, -1, 1, 1], "one sibling"),
        ([-1, 0], [0], [-1, -1], "wrong shape"),
    ],
)
def test_a_broken_forest_is_refused(heads, matrices, siblings, cause):
    forest = _core.Forest()
    with pytest.raises(ValueError, match=cause):
        forest.assign(ints(*heads), ints(*matrices), ints(*siblings), np.zeros(len(heads), "i"))
    assert len(forest) == 0


def test_arrays_that_do_not_fit_are_refused():
    forest, weights = _core.Forest(), _core.Weights(np.ones((1, 4, 4), "f"))
    table, rows = _core.Table(np.ones((3, 4), "f")), np.zeros((2, 16), "f")
    frozen = rows.copy()
    frozen.flags.writeable = False
    forest.assign(ints(-1, 0), ints(0, 1), ints(-1, -1), ints(0, 0))
    for cause, call in [
        ("out of range", lambda: _core.look_up(table, ints(0, 3), rows)),
        ("out of range", lambda: _core.look_up(table, ints(0, -1), rows)),
        ("wrong dtype", lambda: _core.look_up(table, np.zeros(2, np.int64), rows)),
        ("wrong shape", lambda: _core.look_up(table, ints(0, 1), np.zeros((2, 4), "f"))),
        ("read-only", lambda: _core.look_up(table, ints(0, 1), frozen)),
        ("not contiguous", lambda: _core.affine(weights, None, np.zeros((4, 16), "f")[::2], rows)),
        ("too few matrices", lambda: _core.synthesize(forest, weights, rows, rows.copy())),
        ("from 1 to", lambda: _core.top_k(rows, rows, None, 3)),
        ("read-only", lambda: _core.Table(frozen, rate=0.1)),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_gradients_keep_alive_what_they_point_into():
    values, gradients = np.zeros((1, 4), "f"), _core.Gradients()
    gradients.add_rows(_core.Table(values, rate=0.5), ints(0), np.ones((1, 16), "f"))
    _clutter = [np.full((1, 16), -1, "f") for _ in range(100)]
    gradients.update()
    np.testing.assert_allclose(values, -0.5, rtol=1e-5)
