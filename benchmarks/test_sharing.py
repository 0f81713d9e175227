"""What a worker saves, and what it pays, by reading a model from the shared mapping."""

import copy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pytreerae as rae

SENTENCES = 300
WORKER = """
import copy, sys
import pytreerae as rae
def own_bytes():
    return int(open("/proc/self/status").read().partition("RssAnon:")[2].split()[0]) * 1024
trees, load = rae.read_conllu("trees"), rae.load
start = own_bytes()
model = load("model") if sys.argv[1] == "mapped" else copy.deepcopy(load("model"))
print(own_bytes() - start)
vectors = model.encode(trees)
print(own_bytes() - start)
model.decode(vectors)
print(own_bytes() - start)
"""


@pytest.fixture(scope="module")
def folder(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharing")
    # Full matrices, which are too large to pack.
    rae.TreeRAE.train(corpus[SENTENCES:], epochs=1, correction_rank=0).save(folder / "model")
    rae.write_conllu(corpus[:SENTENCES], folder / "trees")
    return folder


@pytest.fixture(scope="module")
def models(folder):
    """A copy owns its weights, and packs them all."""
    mapped = rae.load(folder / "model")
    return {"a copy": copy.deepcopy(mapped), "mapped": mapped}


@pytest.mark.parametrize("method", ["encode", "reconstruct"])
@pytest.mark.parametrize("kind", ["a copy", "mapped"])
def test_speed_of_shared_weights(timed, corpus, models, method, kind, turn):
    trees, use = corpus[:SENTENCES], getattr(models[kind], method)
    task, contender = f"`{method}`, default preset", f"pytreerae, {kind}"
    results = timed(task, contender, SENTENCES, "sentences", lambda: use(trees, threads=1))
    assert len(results) == SENTENCES


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads /proc")
def test_memory_of_shared_weights(report, folder):
    def own_bytes(kind):
        output = subprocess.check_output([sys.executable, "-c", WORKER, kind], cwd=folder)
        return np.array(output.split(), int)

    mapped, copied = own_bytes("mapped"), own_bytes("a copy")
    (loading, encoding, decoding), size = mapped, (folder / "model").stat().st_size
    report.facts[f"A worker's own memory, with a model of {size >> 20} MB"] = (
        f"{loading >> 20} MB to load, {encoding >> 20} MB to encode, {decoding >> 20} MB to decode"
    )
    # Loading takes little but the vocabulary, and no later work makes a copy of the weights.
    assert loading / size < 0.25
    assert encoding / size < 0.5
    assert min((copied - mapped) / size) > 0.9
