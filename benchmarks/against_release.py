"""This pytreerae's time over that of another installed release, through the public API.

The two take turns, and each keeps its best round. Both use the models that the other release
trained, so that they do the same work.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from corpora import GLOVE, WIKI

import pytreerae as rae

# By task: the sentences of one round, or for a start-up, the starts.
SIZES = {
    "Training, default preset": 1000,
    "Training, paper preset": 5000,
    "Training a translation model": 1000,
    "Encoding": 5000,
    "Decoding through trees": 100,
    "Decoding from the vector alone": 60,
    "Translating": 300,
    "Starting, `--help`": 3,
    "Starting, `encode` of one sentence": 1,
}
CORPUS_SENTENCES = 5000
# By column: the threads, and which of a worker's two times counts.
CLOCKS = {"CPU, one thread": (1, 0), "Wall, all cores": (None, 1)}


def scaled(size: int, scale: float) -> int:
    return max(1, round(size * scale))


def prepare(data: Path, scale: float) -> None:
    """Writes the inputs and the models into the working folder."""
    size = scaled(CORPUS_SENTENCES, scale)
    trees = rae.read_conllu(data / WIKI.format("train"))[:size]
    rae.write_conllu(trees, "trees.conllu")
    rae.write_conllu(trees[:1], "one.conllu")
    for side in ("en", "fr"):
        lines = rae.read_lines(data / f"multi30k/train.{side}.gz")[:size]
        Path(side).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    rae.TreeRAE.train(trees, vectors=data / GLOVE, paraphraser=False).save("autoencoder")
    rae.RCTM.train(rae.read_parallel("en", "fr"), epochs=2).save("translator")


def tasks(threads: int | None) -> dict[str, Callable[[int], object]]:
    trees, pairs = rae.read_conllu("trees.conllu"), rae.read_parallel("en", "fr")
    autoencoder, translator = rae.load("autoencoder"), rae.load("translator")
    vectors, sources = autoencoder.encode(trees), [source for source, _ in pairs]
    once = {"epochs": 1, "threads": threads}

    def start(count: int, *arguments: str) -> None:
        for _ in range(count):
            command = [sys.executable, "-m", "pytreerae", *arguments]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    encode = ["encode", "autoencoder", "one.conllu", "-o", "one.npy"]
    encode += ["--threads", str(threads)] if threads else []
    work = (
        lambda n: rae.TreeRAE.train(trees[:n], **once),
        lambda n: rae.TreeRAE.train(trees[:n], preset="paper", **once),
        lambda n: rae.RCTM.train(pairs[:n], **once),
        lambda n: autoencoder.encode(trees[:n], threads=threads),
        lambda n: autoencoder.decode(vectors[:n], trees[:n], threads=threads),
        lambda n: autoencoder.decode(vectors[:n], threads=threads),
        lambda n: translator.translate(sources[:n], threads=threads),
        lambda n: start(n, "--help"),
        lambda n: start(n, *encode),
    )
    return dict(zip(SIZES, work, strict=True))


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def serve(threads: int | None, scale: float) -> None:
    """Runs each task that standard input names, and prints its CPU and wall seconds."""
    work = tasks(threads)
    print("ready", flush=True)
    for task in map(str.strip, sys.stdin):
        cpu, wall = cpu_seconds(), time.perf_counter()
        work[task](scaled(SIZES[task], scale))
        print(cpu_seconds() - cpu, time.perf_counter() - wall, flush=True)


def calling(python: str, call: str) -> list[str]:
    """A command that makes a call of this module in another Python."""
    script = f"import sys; sys.path.append({str(Path(__file__).absolute().parent)!r}); "
    return [python, "-c", f"{script}from against_release import *; {call}"]


@contextlib.contextmanager
def worker(
    python: str, threads: int | None, scale: float, folder: str
) -> Iterator[Callable[[str], list[float]]]:
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1") if threads else {}
    command = calling(python, f"serve({threads}, {scale})")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=os.environ | limits, **pipes) as process:

        def answer() -> list[str]:
            return process.stdout.readline().split() or sys.exit(f"{python} failed")

        def seconds(task: str) -> list[float]:
            print(task, file=process.stdin, flush=True)
            return list(map(float, answer()))

        answer()
        yield seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the Python in which the other release is installed")
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--scale", type=float, default=1.0, help="of every task's size")
    options = parser.parse_args()
    if not (found := shutil.which(options.python)):
        parser.error(f"there is no program {options.python}")
    other, scale = str(Path(found).absolute()), options.scale

    best: dict[tuple[str, str, str], float] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, python in (("This", sys.executable), ("Other", other)):
            subprocess.run(
                calling(python, f"print('{name}:', rae.__file__)"), cwd=folder, check=True
            )
        call = f"prepare(Path({str(options.data.absolute())!r}), {scale})"
        subprocess.run(calling(other, call), cwd=folder, check=True)
        for column, (threads, clock) in CLOCKS.items():
            with (
                worker(sys.executable, threads, scale, folder) as ours,
                worker(other, threads, scale, folder) as theirs,
            ):
                turns = [("this", ours), ("other", theirs)]
                for _ in range(options.rounds):
                    for task in SIZES:
                        for side, seconds in turns:
                            key, taken = (task, column, side), seconds(task)[clock]
                            best[key] = min(taken, best.get(key, taken))
                    turns.reverse()

    print(f"\n| This over the other | {' | '.join(CLOCKS)} |\n| --- | ---: | ---: |")
    for task in SIZES:
        times = [(best[task, column, "this"], best[task, column, "other"]) for column in CLOCKS]
        cells = [f"{a / b:.3f} ({a:.2f} s / {b:.2f} s)" for a, b in times]
        print(f"| {task} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
