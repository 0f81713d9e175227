"""Whole commands under mpiexec, with one thread to a rank.

    python benchmarks/cluster.py DATA FOLDER [parser] [default] [translator] [teacher] [tenfold]

The first four set two ranks beside one. `tenfold` sets a corpus beside five and ten copies of it.
"""

from __future__ import annotations

import gzip
import itertools
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from corpora import GLOVE, WIKI, rows_of

import pytreerae as rae
from pytreerae.tasks.classify.scoring import spearman

MPIEXEC = Path(sys.executable).with_name("mpiexec")
TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
TAUGHT_LINES = 20_000
# The command line, with a teacher of the same size that costs no time.
WITH_IDLE_TEACHER = """-c
import numpy, runpy
from pytreerae.models.distilled.teacher import Teacher
from pytreerae.tasks import presets
label = lambda texts: numpy.random.default_rng(0).normal(size=(len(texts), 384))
presets.open_teacher = lambda name: Teacher(label)
runpy.run_module("pytreerae", run_name="__main__")
"""


def timed(ranks: int, *arguments: object, program: str = "-mpytreerae") -> tuple[float, float]:
    """The seconds, and the peak megabytes of the largest rank."""
    command = [MPIEXEC, "-n", ranks, sys.executable, program, *arguments, "--threads", 1]
    start, process = time.perf_counter(), subprocess.Popen(list(map(str, command)))
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the command failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def compare(name: str, folder: Path, command: list[object], score: Callable[..., str]) -> None:
    times = []
    for ranks in (1, 2):
        path = folder / f"{name}-{ranks}.safetensors"
        times.append(timed(ranks, *command, "-o", path)[0])
        speed = f"{times[-1]:.0f} s, {times[0] / times[-1]:.2f} x"
        print(f"| {name} | {ranks} | {speed} | {score(rae.load(path))} |", flush=True)


def parser(data: Path, folder: Path) -> None:
    dev = rae.read_conllu(data / "ud-ewt/dev.conllu.gz")
    command = ["parse", "train", data / "ud-ewt/train.conllu.gz", "--vectors", data / GLOVE]
    compare("parser", folder, command, lambda model: f"LAS {model.evaluate(dev).las:.2%}")


def default(data: Path, folder: Path) -> None:
    def score(model: rae.TreeRAE) -> str:
        dev = rae.read_conllu(data / WIKI.format("dev"))
        found = model.evaluate(dev, given_trees=False, baseline=False)
        return f"BLEU {found.bleu:.1f}, exact {found.exact_known_sentences:.2%}"

    command = ["train", data / WIKI.format("train"), "--vectors", data / GLOVE]
    compare("default", folder, command, score)


def translator(data: Path, folder: Path) -> None:
    train, dev = ([data / f"multi30k/{n}.{s}.gz" for s in ("en", "fr")] for n in ("train", "val"))

    def score(model: rae.RCTM) -> str:
        return f"perplexity {model.perplexity(rae.read_parallel(*dev)).perplexity:.3f}"

    compare("translator", folder, ["rctm", "train", *train], score)


def teacher(data: Path, folder: Path) -> None:
    def score(model: rae.TreeRAE) -> str:
        rows = rows_of(data / "stsb/dev.tsv.gz", "score", "text_a", "text_b")
        scores, *sides = zip(*rows, strict=True)
        cosines = np.einsum("ij,ij->i", *map(model.encode, sides))
        return f"STS-B {spearman(cosines, np.array(scores, float)):.3f}"

    lines = rae.read_lines(data / "wiki-trivia/train.txt.gz")[:TAUGHT_LINES]
    text = folder / "taught.txt"
    text.write_text("\n".join(lines), encoding="utf-8")
    command = ["train", text, "--preset", "semantic", "--teacher", TEACHER, "--parser", "english"]
    compare("teacher", folder, command, score)


def tenfold(data: Path, folder: Path) -> None:
    """Little training, so that reading and counting weigh the more.

    Each copy has a stop of its own, since the semantic preset keeps a sentence only once.
    """
    text = gzip.decompress((data / WIKI.format("train")).read_bytes())
    copies = [folder / f"copy-{number}.conllu" for number in range(10)]
    for stop, path in zip(".!?;:*+=~^", copies, strict=True):
        path.write_bytes(re.sub(rb"(?m)^(\d+\t)\.\t", rb"\1" + stop.encode() + b"\t", text))
    presets = {
        "default": ["--vectors", data / GLOVE, "--hidden", 64, "--epochs", 1, "--batch-factor", 4],
        "semantic": ["--teacher", "idle", "--epochs", 0],
    }
    for (preset, options), count in itertools.product(presets.items(), (1, 5, 10)):
        command = "train", *copies[:count], "--preset", preset, *options, "-o", folder / "tenfold"
        seconds, memory = timed(2, *command, program=WITH_IDLE_TEACHER)
        print(f"| {preset} | {count} x | {seconds:.0f} s | {memory:.0f} MB |", flush=True)


if __name__ == "__main__":
    stages = {s.__name__: s for s in (parser, default, translator, teacher, tenfold)}
    if len(sys.argv) < 3 or set(sys.argv[3:]) - stages.keys():
        sys.exit(__doc__)
    for name in sys.argv[3:] or stages:
        stages[name](*(Path(path).absolute() for path in sys.argv[1:3]))
