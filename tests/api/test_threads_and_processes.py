"""What every model and the parser owe to programs with threads and processes."""

import functools
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import STORED, chain, toy_pairs

import pytreerae as rae
from pytreerae import _core
from pytreerae.lazy import cached_property
from pytreerae.text.synthetic import synthetic_corpus

TREES = list(synthetic_corpus(12, seed=5))
TEXTS = [tree.text for tree in TREES]
PAIRS = toy_pairs(12)
# The file, a method, and rows for it.
USES = [
    ("v2-default", "encode", TREES),
    ("v2-default", "reconstruct", TREES),
    ("v2-default", "paraphrase", TREES),
    ("v2-default", "respond", TREES[:3]),
    ("v1-paper", "reconstruct", TREES),
    *((f"v1-{kind}", "score", PAIRS) for kind in ("attention", "rctm1", "kn", "fast-align")),
    ("v1-rctm2", "score", PAIRS),
    ("v2-sentence-encoder", "encode", TEXTS),
    ("v2-classifier", "probabilities", TEXTS),
    ("v2-pair-classifier", "probabilities", list(zip(TEXTS, TEXTS[::-1], strict=True))),
    ("v2-act-tagger", "probabilities", [(n, "A", text) for n, text in enumerate(TEXTS)]),
    ("parser", "parse", TEXTS),
]
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
pytestmark = [
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
    # The stored models are too small to know every word, or to decode exactly.
    pytest.mark.filterwarnings("ignore:.*(words are unknown|did not decode exactly)"),
]


def results(model, method, rows):
    found = getattr(model, method)(rows)
    return found.tolist() if isinstance(found, np.ndarray) else list(found)


@pytest.fixture(params=USES, ids=lambda use: f"{use[0]}-{use[1]}")
def use(request):
    """A function that opens the model afresh, the method and the rows."""
    name, method, rows = request.param
    if name == "parser":
        return functools.partial(rae.Parser, request.getfixturevalue("parser_path")), method, rows
    return functools.partial(rae.load, STORED / f"{name}.safetensors"), method, rows


def holds_in_a_child(check):
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(not check()))
    child.start()
    child.join(60)
    child.kill()
    return child.exitcode == 0


def test_a_result_does_not_depend_on_its_batch(use):
    load, method, rows = use
    model = load()
    assert results(model, method, rows) == [results(model, method, [row])[0] for row in rows]


def test_a_used_model_pickles(use):
    load, method, rows = use
    expected = results(model := load(), method, rows)
    assert results(pickle.loads(pickle.dumps(model)), method, rows) == expected


def test_threads_share_a_model_from_its_first_use(use):
    load, method, rows = use
    model, expected = load(), results(load(), method, rows)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: results(model, method, rows), range(8))) == [expected] * 8


@needs_fork
def test_a_used_model_works_after_fork(use):
    load, method, rows = use
    expected = results(model := load(), method, rows)
    assert holds_in_a_child(lambda: results(model, method, rows) == expected)


@needs_fork
def test_a_child_takes_over_the_packing_of_a_matrix():
    values, x = np.ones((1, 3000, 3000), np.float32), np.ones((1, _core.padded(3000)), np.float32)
    for delay in (0.001, 0.004, 0.016):  # packing takes longer than these

        def multiplies(weights=_core.Weights(values)):  # noqa: B008
            _core.affine(weights, None, x, y := np.zeros_like(x))
            return (y[0, :3000] == 3000).all()

        (packer := threading.Thread(target=multiplies)).start()
        packer.join(delay)
        assert holds_in_a_child(multiplies)
        packer.join()


@needs_fork
def test_a_child_does_not_wait_for_a_value_that_a_lost_thread_was_making():
    parent, started, release = os.getpid(), threading.Event(), threading.Event()

    class Slow:
        @cached_property
        def value(self):
            started.set()
            return os.getpid() != parent or release.wait()

    slow = Slow()
    threading.Thread(target=lambda: slow.value).start()
    started.wait()
    try:
        assert holds_in_a_child(lambda: slow.value)
    finally:
        release.set()


def test_training_leaves_multiprocessing_and_threads_to_the_user():
    script = """
import multiprocessing, threading, pytreerae as rae
rae.RCTM.train(["a b"], kind="rlm", hidden=4, progress=True)
multiprocessing.set_start_method("spawn")
assert threading.active_count() == 1
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_loaded_weights_lie_in_the_mapped_file(model_path):
    network = rae.load(model_path)._engine.coder.network
    maps = Path("/proc/self/maps").read_text().splitlines()
    spans = [line.split()[0].split("-") for line in maps if line.endswith(str(model_path))]
    for array in network.values.values():
        assert any(int(a, 16) <= array.ctypes.data < int(b, 16) for a, b in spans)


def test_only_the_busiest_mapped_matrices_get_a_copy():
    values = np.random.default_rng(0).standard_normal((4, 16, 16), np.float32)
    (mapped := values.view()).flags.writeable = False
    weights, biases = (
        _core.Weights(mapped, room=2 * 16 * 16),
        _core.LookupTable(np.zeros((4, 16), "f")),
    )

    def results(matrices):
        x = np.ones((len(matrices), 16), np.float32)
        _core.class_logits(weights, biases, np.array(matrices, "i"), x, y := np.zeros_like(x))
        return y

    before = results(range(4))
    for matrix in [1] * 100 + [3] * 100 + [0] * 100:
        np.testing.assert_array_equal(results([matrix])[0], before[matrix])
    values[:] = 0  # which a copy does not see
    assert results(range(4)).any(axis=1).tolist() == [False, True, False, True]


@pytest.mark.parametrize("case", USES[:-1], ids=lambda use: f"{use[0]}-{use[1]}")
def test_a_chain_of_5000_words_works(case):
    name, method, (row, *_) = case
    tree = chain(5000)
    if isinstance(row, tuple):
        row = (*row[:-2], tree.text, tree.text)
    else:
        row = tree if isinstance(row, rae.Tree) else tree.text
    (result,) = results(rae.load(STORED / f"{name}.safetensors"), method, [row])
    if method == "reconstruct":
        assert len(result.tokens) == 5000
    elif method == "score":
        assert len(result.words) == 5000 and np.isfinite(result.log_probability)
    elif method in ("encode", "probabilities"):
        assert np.isfinite(result).all() and any(result)
    else:
        assert bool(result) == (method == "respond")  # so long a source has no paraphrase
