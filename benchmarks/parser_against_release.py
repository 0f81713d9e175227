"""The parser's speed and accuracy beside another release's, with one parser file, in one run.

Each side runs in a process of its own for each instruction set, and they take turns. Times are the
least of the rounds, from raw lines to trees. Words are counted as the other release cuts them.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

TEXT = "wiki-trivia/dev.txt.gz"
SHORT_LINE = "How do I reset the password of my new card?"
# What PYTREERAE_ISA names for each side, or None for the best that the processor has.
INSTRUCTION_SETS = {"best": None, "AVX2 alone": "avx2"}

Ask = Callable[[str], dict[str, float]]


def serve(parser_path: str, data: str, part: str) -> None:
    """Answers each task's name with its figures. It uses only what both releases offer."""
    import pytreerae as rae

    lines = rae.read_lines(Path(data, TEXT))
    parsers = {jobs: rae.Parser(parser_path, jobs=jobs) for jobs in (1, 2)}
    words = parsers[1].parse(lines).word_count

    def seconds(jobs: int, given: list[str]) -> float:
        start = time.perf_counter()
        parsers[jobs].parse(given)
        return time.perf_counter() - start

    def speed() -> dict[str, float]:
        return {
            "words": words,
            "one thread": seconds(1, lines),
            "two threads": seconds(2, lines),
            "short line": statistics.median(seconds(1, [SHORT_LINE]) for _ in range(50)),
        }

    def accuracy() -> dict[str, float]:
        trees = rae.read_conllu(Path(data, f"ud-ewt/{part}.conllu.gz"))
        scores = parsers[1].evaluate(trees)
        return {name: 100 * getattr(scores, name) for name in ("tokens", "upos", "uas", "las")}

    tasks = {"speed": speed, "accuracy": accuracy}
    for request in sys.stdin:
        print(json.dumps(tasks[request.strip()]()), flush=True)


@contextlib.contextmanager
def worker(python: str, isa: str | None, options: argparse.Namespace) -> Iterator[Ask]:
    here = str(Path(__file__).absolute().parent)
    arguments = str(options.parser.absolute()), str(options.data.absolute()), options.set
    script = f"import sys; sys.path.append({here!r}); import parser_against_release as p; "
    command = [python, "-c", f"{script}p.serve{arguments!r}"]
    environment = os.environ | ({"PYTREERAE_ISA": isa} if isa else {})
    with (
        tempfile.TemporaryDirectory() as folder,  # so that neither side imports the checkout
        subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process,
    ):

        def ask(task: str) -> dict[str, float]:
            print(task, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline() or sys.exit(f"{python} failed"))

        yield ask


def compare(title: str, other: Ask, this: Ask, rounds: int) -> None:
    turns = [(other("speed"), this("speed")) for _ in range(rounds)]
    words = turns[0][0]["words"]

    def least(name: str) -> list[float]:
        return [min(turn[side][name] for turn in turns) for side in (0, 1)]

    for name in ("one thread", "two threads"):
        old, new = (words / seconds for seconds in least(name))
        print(f"| {title}, words a second on {name} | {old:,.0f} | {new:,.0f} | {new / old:.2f} |")
    old, new = (1e3 * seconds for seconds in least("short line"))
    print(f"| {title}, ms for one short line | {old:.3f} | {new:.3f} | {old / new:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the Python in which the other release is installed")
    parser.add_argument("parser", type=Path, help="a parser that both can open")
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--set", default="test", choices=["dev", "test"], help="of EWT")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    print("| | Other | This | Gain |\n| --- | ---: | ---: | ---: |")
    for title, isa in INSTRUCTION_SETS.items():
        with (
            worker(str(Path(options.python).absolute()), isa, options) as other,
            worker(sys.executable, isa, options) as this,
        ):
            compare(title, other, this, options.rounds)
            old = other("accuracy")
            for name, new in this("accuracy").items():
                print(f"| {title}, {name} | {old[name]:.2f} | {new:.2f} | {new - old[name]:+.2f} |")


if __name__ == "__main__":
    main()
