"""How time and memory grow with the corpus. Each runs in a process of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

import pytreerae as rae

pytestmark = pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads /proc")

MEMORY_PRELUDE = """
import re, sys
import numpy as np
from pytreerae import _core, read_conllu
def peak(field="VmHWM"):
    return 1024 * int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def run_python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="session")
def repeated(corpus, tmp_path_factory):
    """The corpus over and over, to about 100,000 sentences times `factor`."""
    folder = tmp_path_factory.mktemp("scale")
    rae.write_conllu(corpus, folder / "once.conllu.gz")

    def make(factor):
        copies, path = factor * max(1, round(100_000 / len(corpus))), folder / f"{factor}.conllu.gz"
        path.write_bytes((folder / "once.conllu.gz").read_bytes() * copies)
        return path, copies

    return make


@pytest.mark.parametrize("factor", [1, 10])
def test_time_grows_with_the_corpus(timed, corpus, repeated, tmp_path, factor):
    (path, copies), model = repeated(factor), tmp_path / "model.safetensors"
    command = ["-m", "pytreerae", "train", path, "-o", model, "--preset", "paper", "--epochs", 1]
    name, words = f"pytreerae, {copies * len(corpus):,} sentences", copies * corpus.word_count
    timed("`train`, one epoch, start to end", name, words, "words", lambda: run_python(*command))
    assert rae.load(model).info()["words"] == words


def test_memory_of_a_corpus(report, corpus, repeated):
    path, copies = repeated(10)
    script = """
before = peak()
corpus = read_conllu(sys.argv[1])
print(peak("VmRSS") - before, peak() - before, len(corpus))
"""
    held, most, sentences = map(int, run_python("-c", MEMORY_PRELUDE + script, path).split())
    assert sentences == copies * len(corpus)
    words, name = copies * corpus.word_count, f"Memory a word, {sentences:,} sentences"
    report.facts[name] = f"{held / words:.1f} B, peak {most / words:.1f} B"


def test_memory_of_a_search(report):
    script = """
table = np.random.default_rng(0).standard_normal((100_000, 100), np.float32)
before = peak()
ids, _ = _core.top_k(table[:10_000], table, None, 1)
print(peak() - before, (ids[:, 0] == np.arange(10_000)).sum())
"""
    growth, found = map(int, run_python("-c", MEMORY_PRELUDE + script).split())
    assert found == 10_000
    report.facts["Peak memory, 10,000 searches of 100,000 words"] = f"{growth / 1e6:.1f} MB more"
