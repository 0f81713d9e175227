"""all-MiniLM-L6-v2 on our core, beside ONNX Runtime, OpenVINO and CTranslate2 at their best.

    python benchmarks/pretrained.py DATA FOLDER [--avx2] [--quick] [--tune] [--only NAME...]
    python benchmarks/pretrained.py DATA FOLDER --command [MODEL]

From raw text, it measures lines a second on wiki-trivia and Banking77, the time of one query, the
cosine to the float32 model's vectors, and peak memory. Each contender has a process of its own, and
they take turns on the same lines. No line is seen twice, so a cache gains only what it would on a
user's file. FOLDER keeps the peers' models, and the settings that a search on other lines found
fastest. It needs Linux and the `bench` extra.

With --command, it measures the time and peak memory of `pytreerae encode` on inputs of every shape.
"""

from __future__ import annotations

import argparse
import itertools
import json
import multiprocessing
import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from commands import run
from peers import minilm
from peers.minilm import Setting

OURS = "pytreerae"
BATCH_TOKENS = (128, 256, 512, 1024, 2048, 4096)
FLOAT32 = Setting("ONNX Runtime", "float32", streams=1, threads=0)
REST_SECONDS = 0.1  # between turns, for the last contender's threads to stop spinning
CORES = len(os.sched_getaffinity(0))


class Size(NamedTuple):
    """How much is measured. Each figure is the median of the rounds."""

    rounds: int
    lines: int  # of a round
    queries: int  # of a round
    tuning_lines: int


FULL = Size(rounds=5, lines=1900, queries=100, tuning_lines=1000)
QUICK = Size(rounds=3, lines=400, queries=30, tuning_lines=300)


class Best(NamedTuple):
    """A peer's fastest settings."""

    for_lines: Setting
    for_query: Setting


# What runs in a contender's process.

_encode: minilm.Encode


def _open(setting: Setting, folder: Path) -> None:
    global _encode
    if setting.runtime == OURS:
        import pytreerae as rae

        _encode = rae.load(minilm.MODEL, precision=setting.variant).encode
    else:
        _encode = minilm.open_peer(setting, folder)


def _vectors(lines: list[str]) -> np.ndarray:
    return _encode(lines)


def _lines_a_second(lines: list[str]) -> float:
    start = time.perf_counter()
    _encode(lines)
    return len(lines) / (time.perf_counter() - start)


def _query_seconds(queries: list[str]) -> float:
    return statistics.median(1 / _lines_a_second([query]) for query in queries)


def _peak_megabytes() -> float:
    """Not from getrusage, whose figure a process inherits from its parent."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


# What runs in the main process.

Ask = Callable[..., object]


@contextmanager
def new_process() -> Iterator[Ask]:
    """Gives a function that calls another there."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        yield lambda function, *arguments: process.submit(function, *arguments).result()


@contextmanager
def contender(setting: Setting, folder: Path, warm_up: list[str]) -> Iterator[Ask]:
    with new_process() as ask:
        ask(_open, setting, folder)
        ask(_lines_a_second, warm_up)
        ask(_query_seconds, warm_up[:30])
        yield ask


def read_corpora(data: Path, wiki_part: str, banking_part: str) -> dict[str, list[str]]:
    from pytreerae import read_lines

    table = read_lines(data / f"banking77/{banking_part}.tsv.gz")[1:]
    queries = [row.split("\t")[1] for row in table]
    random.Random(0).shuffle(queries)  # the file is sorted by intent
    wiki = read_lines(data / f"wiki-trivia/{wiki_part}.txt.gz")
    return {"wiki-trivia": wiki, "Banking77": queries}


def hold_to_avx2(folder: Path) -> None:
    """For the processes that start from now on."""
    library = folder.resolve() / "avx2_alone.so"
    source = Path(__file__).parent / "peers/avx2_alone.c"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", library, source], check=True)
    os.environ["LD_PRELOAD"] = str(library)


def tune(runtime: str, folder: Path, lines: list[str], queries: list[str]) -> Best:
    """Tries every variant with every way to share the cores, and then each size of batch."""
    splits = [(CORES // threads, threads) for threads in range(1, CORES + 1) if not CORES % threads]
    settings = [
        Setting(runtime, variant, streams, threads)
        for variant in minilm.VARIANTS[runtime]
        for streams, threads in splits
    ]
    rates = {}
    waits = {}

    def measure(setting: Setting) -> None:
        with contender(setting, folder, lines[:100]) as ask:
            rates[setting] = max(ask(_lines_a_second, lines) for _ in range(2))
            waits[setting] = ask(_query_seconds, queries)
        print(
            f"  {describe(setting)}: {rates[setting]:,.0f} a second, {1e3 * waits[setting]:.2f} ms"
        )

    for setting in settings:
        measure(setting)
    for_query = min(waits, key=waits.get)
    fastest = max(rates, key=rates.get)
    for tokens in BATCH_TOKENS:
        if tokens != fastest.batch_tokens:
            measure(fastest._replace(batch_tokens=tokens))
    return Best(max(rates, key=rates.get), for_query)


def best_settings(runtime: str, options: argparse.Namespace, lines: list[str]) -> Best:
    """From FOLDER, if an earlier run has searched for them."""
    size = QUICK if options.quick else FULL
    features = "avx2" if options.avx2 else "all"
    kept = options.folder / f"{runtime}, {features}, {CORES} cores.json"
    if options.tune or not kept.exists():
        print(f"Tuning {runtime}", flush=True)
        best = tune(runtime, options.folder, lines[: size.tuning_lines], lines[: size.queries])
        kept.write_text(json.dumps(best))
    return Best(*(Setting(*fields) for fields in json.loads(kept.read_text())))


def describe(setting: Setting) -> str:
    shape = f"{setting.streams} x {setting.threads} threads"
    return f"{setting.variant}, {shape}, {setting.batch_tokens:,} tokens a batch"


def take_turns(
    askers: dict[str, Ask], work: Callable[[list[str]], float], rounds: Sequence[list[str]]
) -> dict[str, float]:
    """Each contender's median."""
    results = {name: [] for name in askers}
    for lines in rounds:
        for name, ask in askers.items():
            time.sleep(REST_SECONDS)
            results[name].append(ask(work, lines))
    return {name: statistics.median(figures) for name, figures in results.items()}


def in_rounds(lines: list[str], rounds: int, size: int) -> list[list[str]]:
    return [lines[number * size : (number + 1) * size] for number in range(rounds)]


def race(
    settings: dict[str, Best],
    corpora: dict[str, list[str]],
    other_lines: list[str],
    folder: Path,
    size: Size,
) -> dict[str, dict[str, float]]:
    """Each figure's name, and each contender's value for it."""
    warm_up = other_lines[:100]
    figures = {}
    with ExitStack() as processes:
        askers = {
            name: processes.enter_context(contender(best.for_lines, folder, warm_up))
            for name, best in settings.items()
        }
        for corpus, lines in corpora.items():
            rounds = in_rounds(lines, size.rounds, size.lines)
            figures[f"{corpus}, lines a second"] = take_turns(askers, _lines_a_second, rounds)
        figures["Peak memory, MB"] = {name: ask(_peak_megabytes) for name, ask in askers.items()}
        sample = [line for lines in corpora.values() for line in lines[-size.lines // 4 :]]
        figures |= cosines_to_float32(askers, sample, folder)
    with ExitStack() as processes:
        askers = {
            name: processes.enter_context(contender(best.for_query, folder, warm_up))
            for name, best in settings.items()
        }
        for corpus, lines in corpora.items():
            seconds = take_turns(
                askers, _query_seconds, in_rounds(lines, size.rounds, size.queries)
            )
            figures[f"{corpus}, one query, ms"] = {name: 1e3 * seconds[name] for name in seconds}
    return figures


def cosines_to_float32(
    askers: dict[str, Ask], lines: list[str], folder: Path
) -> dict[str, dict[str, float]]:
    """The true vectors are ONNX Runtime's, so that they owe nothing to our code."""
    with new_process() as ask:
        ask(_open, FLOAT32, folder)
        true = ask(_vectors, lines)
    cosines = {name: (ask(_vectors, lines) * true).sum(axis=1) for name, ask in askers.items()}
    return {
        "Cosine to float32, mean": {name: cosines[name].mean() for name in cosines},
        "Cosine to float32, least": {name: cosines[name].min() for name in cosines},
    }


def show(figures: dict[str, dict[str, float]], names: list[str]) -> None:
    print(f"| | {' | '.join(names)} | Against the fastest |")
    print(f"| --- |{' ---: |' * (len(names) + 1)}")
    for figure, values in figures.items():
        peers = [value for name, value in values.items() if name != OURS]
        ratio = ""
        if OURS in values and peers and figure.endswith("a second"):
            ratio = f"{values[OURS] / max(peers):.2f} times"
        elif OURS in values and peers and figure.endswith("ms"):
            ratio = f"{min(peers) / values[OURS]:.2f} times"
        digits = 4 if figure.startswith("Cosine") else 2 if figure.endswith("ms") else 0
        cells = [f"{values[name]:,.{digits}f}" for name in names]
        print(f"| {figure} | {' | '.join(cells)} | {ratio} |")


def measure_command(model: str, lines: list[str], folder: Path) -> None:
    """The first run converts the model, unless PYTREERAE_CACHE has it."""
    paragraph = " ".join(lines[:40])
    inputs = {
        "one line, first run": [(lines[0] + "\n", 1)],
        "one line": [(lines[0] + "\n", 1)],
        f"{len(lines):,} lines": [(line + "\n", 1) for line in lines],
        "100,000 lines, nearly all blank": [("yes" + "\n" * 100, 1000)],
        "500 lines past the model's length": [(paragraph + "\n", 500)],
        "500 such lines of Chinese": [("今天天气很好。" * 600 + "\n", 500)],
        "a line of 16 MB": [(paragraph, 16_000_000 // len(paragraph.encode()))],
    }
    path = folder / "input.txt"
    for name, pieces in inputs.items():
        with path.open("w", encoding="utf-8") as file:
            for text, times in pieces:  # bit by bit, as a command inherits this process's peak
                file.writelines(itertools.repeat(text, times))
        _, seconds, megabytes = run("encode", model, path, "-o", folder / "vectors.npy")
        print(f"{name}: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)


def parse_options() -> argparse.Namespace:
    names = [OURS, *minilm.VARIANTS]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--avx2", action="store_true", help="hide every newer feature from all")
    parser.add_argument("--quick", action="store_true", help="measure a few hundred lines")
    parser.add_argument("--tune", action="store_true", help="search the peers' settings again")
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="NAME")
    parser.add_argument("--precision", choices=["int8", "bfloat16", "float32"], default="int8")
    parser.add_argument("--command", nargs="?", const=minilm.MODEL, metavar="MODEL")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    options.folder.mkdir(parents=True, exist_ok=True)
    corpora = read_corpora(options.data, "train", "train")
    if options.command:
        lines = corpora["wiki-trivia"][: 5000 if options.quick else None]
        measure_command(options.command, lines, options.folder)
        return
    other = read_corpora(options.data, "dev", "test")
    other_lines = [line for pair in zip(*other.values(), strict=False) for line in pair]
    ours = Setting(OURS, options.precision, streams=1, threads=CORES)
    for name in options.only:  # so that no conversion counts in a peak of memory
        with new_process() as ask:
            if name == OURS:
                ask(_open, ours, options.folder)
            else:
                ask(minilm.prepare, name, options.folder, other_lines[:300])
    if options.avx2:
        hold_to_avx2(options.folder)
    settings = {
        name: Best(ours, ours) if name == OURS else best_settings(name, options, other_lines)
        for name in options.only
    }
    figures = race(settings, corpora, other_lines, options.folder, QUICK if options.quick else FULL)
    print(f"\n{CORES} cores, with {'AVX2 alone' if options.avx2 else 'all their features'}\n")
    show(figures, options.only)
    print()
    for name, best in settings.items():
        if name != OURS:
            query = f"{best.for_query.variant} on {best.for_query.threads} thread(s)"
            print(f"{name}: {describe(best.for_lines)}; for one query, {query}")


if __name__ == "__main__":
    main()
