"""This pytreerae beside another installed release, through the commands and the public API.

Each trains the default preset on wiki-trivia, and then uses its own model. They take turns, and
each keeps its best round.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from corpora import GLOVE, WIKI

import pytreerae as rae

THREADS = (1, 2)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def tasks(data: Path) -> dict[str, Callable[[int], float]]:
    """Each takes the threads, and gives its seconds."""
    model, test = rae.load("model"), rae.read_conllu(data / WIKI.format("test"))
    trees = rae.read_conllu(data / WIKI.format("train"))[:20_000]
    vectors, few = model.encode(test), 400

    def one_at_a_time(threads: int) -> float:
        decode = model.decode
        return statistics.median(
            seconds(lambda row=row: decode(row, threads=threads)) for row in vectors[:100, None]
        )

    def epoch(threads: int, preset: str, sentences: int) -> float:
        """Less what it takes to begin and to end."""
        options = {"preset": preset, "threads": threads, "paraphraser": False, "bank_size": 1}
        none, one = (
            seconds(lambda n=n: rae.TreeRAE.train(trees[:sentences], epochs=n, **options))
            for n in (0, 1)
        )
        return one - none

    return {
        "Decoding 400 from the vector alone": lambda n: seconds(
            lambda: model.decode(vectors[:few], threads=n)
        ),
        "Decoding 400 through the tree": lambda n: seconds(
            lambda: model.decode(vectors[:few], test[:few], threads=n)
        ),
        "Decoding one sentence, median": one_at_a_time,
        "Encoding 20,000 trees": lambda n: seconds(lambda: model.encode(trees, threads=n)),
        "An epoch of 3,000 sentences": lambda n: epoch(n, "default", 3000),
        "An epoch of 20,000, paper preset": lambda n: epoch(n, "paper", 20_000),
    }


def serve(data: str) -> None:
    """Lists the tasks, and then runs each that standard input names."""
    work = tasks(Path(data))
    print(json.dumps(list(work)), flush=True)
    for task, threads in map(json.loads, sys.stdin):
        print(work[task](threads), flush=True)


@contextlib.contextmanager
def worker(python: str, data: Path, folder: Path) -> Iterator[tuple[list[str], Callable]]:
    script = f"import sys; sys.path.append({str(Path(__file__).absolute().parent)!r}); "
    command = [
        python,
        "-Wignore",
        "-c",
        f"{script}import against_release as a; a.serve({str(data)!r})",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    limits = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(command, cwd=folder, env=limits, **pipes) as process:

        def answer() -> object:
            return json.loads(process.stdout.readline() or sys.exit(f"{python} failed"))

        def ask(task: str, threads: int) -> object:
            print(json.dumps([task, threads]), file=process.stdin, flush=True)
            return answer()

        yield answer(), ask


def whole_commands(python: str, data: Path, folder: Path) -> dict[str, float]:
    """Leaves the model in the folder."""

    def run(*arguments: object) -> bytes:
        return subprocess.check_output(
            [python, "-m", "pytreerae", *map(str, arguments)], cwd=folder
        )

    train, test = (data / WIKI.format(name) for name in ("train", "test"))
    taken = seconds(
        lambda: run("train", train, "--vectors", data / GLOVE, "--quiet", "-o", "model")
    )
    figures = {"`train`, seconds": taken, "Its file, MB": (folder / "model").stat().st_size / 1e6}
    run("encode", "model", test, "-o", "test.npy")
    for way, decoding, scoring in (
        ("alone", [], ["--no-trees"]),
        ("through the tree", ["--trees", test], []),
    ):
        taken = seconds(lambda flags=decoding: run("decode", "model", "test.npy", *flags))
        scores = json.loads(run("evaluate", "model", test, "--json", *scoring))
        figures[f"`decode` of 2,000 {way}, seconds"] = taken
        figures[f"Exact {way}, all words known, %"] = 100 * scores["exact_known_sentences"]
        figures[f"BLEU {way}"] = scores["bleu"]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the Python in which the other release is installed")
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    data, pythons = options.data.absolute(), [str(Path(options.python).absolute()), sys.executable]

    with contextlib.ExitStack() as stack:
        sides = [
            (p, data, Path(stack.enter_context(tempfile.TemporaryDirectory()))) for p in pythons
        ]
        theirs, ours = (whole_commands(*side) for side in sides)
        print("| | Other | This | Other over this |\n| --- | ---: | ---: | ---: |")
        for name in ours:
            old, new = theirs[name], ours[name]
            print(f"| {name} | {old:.2f} | {new:.2f} | {old / new:.2f} |")
        workers, times = [stack.enter_context(worker(*side)) for side in sides], {}
        names = workers[0][0]
        for _, name, threads, side in itertools.product(
            range(options.rounds), names, THREADS, (0, 1)
        ):
            times.setdefault((name, threads, side), []).append(workers[side][1](name, threads))
    for name in names:
        (old, new), (old_two, new_two) = ([min(times[name, n, s]) for s in (0, 1)] for n in THREADS)
        print(f"| {name}, one thread, seconds | {old:.4f} | {new:.4f} | {old / new:.2f} |")
        print(f"| with two threads | {old_two:.4f} | {new_two:.4f} | {old_two / new_two:.2f} |")
        print(f"| two threads over one | {old / old_two:.2f} | {new / new_two:.2f} | |")


if __name__ == "__main__":
    main()
