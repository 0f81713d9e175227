"""This pytreerae beside another installed release, through the commands and the public API.

First each trains the default preset on wiki-trivia by the command, and uses its own model. Then
both time the same calls on the same files, which the other release made. They take turns, and each
keeps its best round. A ratio below 0.97 means that this one is more than 3% slower.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from corpora import GLOVE, WIKI

import pytreerae as rae

THREADS = (1, 2)
Tasks = dict[str, Callable[..., float]]  # each takes `threads`, and gives its seconds
# Small models for the calls, where the commands have left none and the user gives none.
SMALL_MODELS = """
import os, sys
import pytreerae as rae

trees = rae.read_conllu(sys.argv[1])[:3000]
if not os.path.exists("model"):
    rae.TreeRAE.train(trees, epochs=1, paraphraser=False).save("model")
if not os.path.exists("semantic"):
    rae.TreeRAE.train(trees, preset="semantic", writer_epochs=2, paraphraser=False).save("semantic")
"""


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def autoencoder_tasks(train: rae.Corpus, test: rae.Corpus) -> Tasks:
    model = rae.load("model")
    vectors = model.encode(test[:400])

    def one_at_a_time(threads: int) -> float:
        times = [seconds(model.decode, row, threads=threads) for row in vectors[:100, None]]
        return statistics.median(times)

    def epoch(trees: rae.Corpus, preset: str, threads: int) -> float:
        """Less what it takes to begin and to end."""
        options = {"preset": preset, "threads": threads, "paraphraser": False, "bank_size": 1}
        overhead = seconds(rae.TreeRAE.train, trees, epochs=0, **options)
        return seconds(rae.TreeRAE.train, trees, epochs=1, **options) - overhead

    return {
        "Decoding 400 from the vector alone": partial(seconds, model.decode, vectors),
        "Decoding 400 through the tree": partial(seconds, model.decode, vectors, test[:400]),
        "Decoding one sentence, median": one_at_a_time,
        "Encoding 20,000 trees": partial(seconds, model.encode, train),
        "An epoch of 3,000 sentences": partial(epoch, train[:3000], "default"),
        "An epoch of 20,000, paper preset": partial(epoch, train, "paper"),
    }


def semantic_tasks(train: rae.Corpus, test: rae.Corpus) -> Tasks:
    model = rae.load("semantic")
    lines = [tree.text for tree in test]
    vectors = model.encode(test)
    model.decode(vectors[:1], method="fluent")  # which builds the writer's tables
    learn = partial(seconds, rae.TreeRAE.train, preset="semantic", paraphraser=False)

    def one_at_a_time(threads: int) -> float:
        sentences = lines if model.parser else test
        times = [seconds(model.encode, [one], threads=threads) for one in sentences[:200]]
        return statistics.median(times)

    tasks = {
        "Semantic: encoding 20,000 trees": partial(seconds, model.encode, train),
        "Semantic: encoding one sentence, median": one_at_a_time,
        "Semantic: decoding 2,000 exactly": partial(seconds, model.decode, vectors),
        "Semantic: writing 50": partial(seconds, model.decode, vectors[:50], method="fluent"),
        "Semantic: training on 5,000, with no writer": partial(
            learn, train[:5000], writer_epochs=0
        ),
        "Semantic: training on 1,000, with a writer": partial(learn, train[:1000], writer_epochs=2),
    }
    if model.parser:
        tasks["Semantic: encoding 2,000 lines"] = partial(seconds, model.encode, lines)
    return tasks


def tasks(data: Path) -> Tasks:
    """For the models in the working folder."""
    train = rae.read_conllu(data / WIKI.format("train"))[:20_000]
    test = rae.read_conllu(data / WIKI.format("test"))
    return autoencoder_tasks(train, test) | semantic_tasks(train, test)


def serve(data: str) -> None:
    """Lists the tasks, and then runs each that standard input names."""
    work = tasks(Path(data))
    print(json.dumps(list(work)), flush=True)
    for task, threads in map(json.loads, sys.stdin):
        print(work[task](threads=threads), flush=True)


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


def compare_commands(pythons: list[str], data: Path, folder: Path) -> None:
    """Leaves the other release's model in the folder."""
    theirs = whole_commands(pythons[0], data, folder)
    with tempfile.TemporaryDirectory() as scratch:
        ours = whole_commands(pythons[1], data, Path(scratch))
    for name in ours:
        print(
            f"| {name} | {theirs[name]:.2f} | {ours[name]:.2f} | {theirs[name] / ours[name]:.2f} |"
        )


def compare_calls(pythons: list[str], data: Path, folder: Path, rounds: int, only: str) -> None:
    """Prints the rows of each task whose name holds `only`, as soon as they are measured."""
    with (
        worker(pythons[0], data, folder) as (names, ask_theirs),
        worker(pythons[1], data, folder) as (_, ask_ours),
    ):
        chosen = [name for name in names if only.lower() in name.lower()]
        for name, threads in itertools.product(chosen, THREADS):
            turns = [(ask_theirs(name, threads), ask_ours(name, threads)) for _ in range(rounds)]
            theirs, ours = map(min, zip(*turns, strict=True))
            title = f"{name}, one thread, seconds" if threads == 1 else "with two threads"
            print(f"| {title} | {theirs:.4f} | {ours:.4f} | {theirs / ours:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the Python in which the other release is installed")
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--semantic", type=Path, help="a semantic model that the other release opens, as english"
    )
    parser.add_argument(
        "--no-commands", action="store_true", help="time only the calls, on a smaller autoencoder"
    )
    parser.add_argument("--only", default="", help="time only the calls with this in their name")
    options = parser.parse_args()
    data = options.data.absolute()
    pythons = [str(Path(options.python).absolute()), sys.executable]

    print("| | Other | This | Other over this |\n| --- | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if not options.no_commands:
            compare_commands(pythons, data, folder)
        if options.semantic:
            shutil.copy(options.semantic, folder / "semantic")
        command = [pythons[0], "-Wignore", "-c", SMALL_MODELS, data / WIKI.format("train")]
        subprocess.run(command, cwd=folder, check=True)
        compare_calls(pythons, data, folder, options.rounds, options.only)


if __name__ == "__main__":
    main()
