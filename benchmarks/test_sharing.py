"""What a worker saves, and what it pays, by reading a model from the shared mapping."""

import copy
import subprocess
import sys
from pathlib import Path

import pytest

import pytreerae as rae

SENTENCES = 300
WORKER = """
import pytreerae as rae
def own_megabytes():
    return int(open("/proc/self/status").read().partition("RssAnon:")[2].split()[0]) // 1024
trees, load = rae.read_conllu("trees"), rae.load
start = own_megabytes()
model = load("model")
vectors = model.encode(trees)
print(own_megabytes() - start)
model.decode(vectors)
print(own_megabytes() - start)
"""


@pytest.fixture(scope="module")
def folder(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharing")
    rae.TreeRAE.train(corpus[SENTENCES:], epochs=1).save(folder / "model")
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
    output = subprocess.check_output([sys.executable, "-c", WORKER], cwd=folder)
    encoding, decoding = map(int, output.split())
    size = (folder / "model").stat().st_size >> 20
    report.facts[f"A worker's own memory, with a model of {size} MB"] = (
        f"{encoding} MB to encode, {decoding} MB to decode"
    )
