"""T5-small's beam search on our core, beside CTranslate2's in int8 at its best.

    python benchmarks/t5_search.py DATA FOLDER [--rounds N]

Both translate the same lines of newstest2012, of 8 to 20 words, with a beam of 8 and the whole
vocabulary. Their rules for stopping differ, so for the timing every hypothesis takes 16 steps. Each
contender has a process of its own, and they take turns. It also counts the lines on which each,
searching greedily, writes what CTranslate2 writes in float32. FOLDER keeps the peer's model. It
needs the `bench` extra. CTranslate2 picks oneDNN or MKL by the processor; CT2_USE_MKL overrides it.
"""

from __future__ import annotations

import argparse
import functools
import gzip
import itertools
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Longs, Mask, in_lists
from pytreerae.models.t5.adapter import DEFAULT_BASE
from pytreerae.models.t5.architecture import END
from pytreerae.models.t5.base import Base
from pytreerae.models.t5.network import Network
from pytreerae.models.t5.scoring import joined
from pytreerae.models.t5.search import Steps
from pytreerae.models.t5.streams import map_batches
from pytreerae.nn.beam import Hypotheses, beam_search
from pytreerae.nn.tape import Tape
from pytreerae.threads import use_threads

OURS = "pytreerae"
LINES = 48
OUR_BATCH = 12  # about what the writer takes
WIDTH = 8
STEPS = 16
CORES = len(os.sched_getaffinity(0))
REST_SECONDS = 0.1  # between turns, for the last contender's threads to stop spinning

# From sources and a width to the best tokens of each, without the last step's.
Search = Callable[[list[list[int]], int], list[list[int]]]


class Peer(NamedTuple):
    """One way to run CTranslate2."""

    streams: int  # batches that run at once
    batch: int  # lines
    precision: str = "int8"


class FullLengthSteps(Steps):
    """Never ends before the limit."""

    def step(self, beam: Hypotheses) -> tuple[Longs, Array, Array, Mask]:
        rows, tokens, scores, ends = super().step(beam)
        kept = ~ends | (beam.symbols.shape[1] == STEPS - 1)
        return rows[kept], tokens[kept], scores[kept], ends[kept]


def our_search() -> Search:
    network = Network(Base.open(DEFAULT_BASE))

    def search_batch(tape: Tape, batch: list[list[int]], width: int) -> list[list[int]]:
        tokens, starts = joined(batch)
        memory = network.encode(tape, network.embed(tape, tokens), starts)
        limits = np.full(len(batch), STEPS)
        steps = FullLengthSteps(network, tape, memory, limits=limits, choices=width + 1)
        *_, finished = beam_search(steps, width)
        firsts = np.searchsorted(finished.problems, np.arange(len(batch)))
        return finished.symbols[firsts, :-1].tolist()

    def search(sources: list[list[int]], width: int) -> list[list[int]]:
        batches = list(in_lists(sources, OUR_BATCH))
        with use_threads(CORES):
            found = map_batches(functools.partial(search_batch, width=width), batches)
        return list(itertools.chain.from_iterable(found))

    return search


def peer_search(peer: Peer, folder: Path) -> Search:
    sys.modules.update(dict.fromkeys(["torch", "transformers"]))  # which only its converters need
    import ctranslate2

    translator = ctranslate2.Translator(
        str(folder),
        compute_type=peer.precision,
        inter_threads=peer.streams,
        intra_threads=CORES // peer.streams,
    )
    spellings = [token or "<unk>" for token in Base.open(DEFAULT_BASE).spelling.tokens]
    spellings[END] = "</s>"
    numbers = {token: number for number, token in enumerate(spellings)}

    def search(sources: list[list[int]], width: int) -> list[list[int]]:
        results = translator.translate_batch(
            [[spellings[token] for token in source] for source in sources],
            beam_size=width,
            max_batch_size=peer.batch,
            min_decoding_length=STEPS,
            max_decoding_length=STEPS,
        )
        return [[numbers.get(t, -1) for t in result.hypotheses[0][:-1]] for result in results]

    return search


# What runs in a contender's process.

_search: Search


def _open(peer: Peer | None, folder: Path) -> None:
    global _search
    _search = peer_search(peer, folder) if peer else our_search()


def _best_tokens(sources: list[list[int]], width: int) -> list[list[int]]:
    return _search(sources, width)


def _lines_a_second(sources: list[list[int]]) -> float:
    start = time.perf_counter()
    _search(sources, WIDTH)
    return len(sources) / (time.perf_counter() - start)


def new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def read_sources(data: Path) -> list[list[int]]:
    with gzip.open(data / "wmt" / "newstest2012.en.gz", "rt", encoding="utf-8") as file:
        lines = [line.strip() for line in file if 8 <= len(line.split()) <= 20]
    spelling = Base.open(DEFAULT_BASE).spelling
    sources = [spelling.of_text(f"translate English to German: {line}") for line in lines[:LINES]]
    return sorted(sources, key=len)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    folder = arguments.folder / "ctranslate2-t5"
    if not folder.exists():
        converter = [sys.executable, "-m", "ctranslate2.converters.transformers"]
        subprocess.run([*converter, "--model", DEFAULT_BASE, "--output_dir", folder], check=True)
    sources = read_sources(arguments.data)
    with new_process() as process:
        process.submit(_open, Peer(CORES, 24, "float32"), folder).result()
        truth = process.submit(_best_tokens, sources, 1).result()

    peers = [Peer(1, 24), Peer(CORES, 24), Peer(CORES, 8)]
    contenders: dict[str, Peer | None] = {OURS: None}
    contenders |= {f"CTranslate2, {peer.streams} batches of {peer.batch}": peer for peer in peers}
    speeds: dict[str, list[float]] = {name: [] for name in contenders}
    agreeing = {}
    with ExitStack() as stack:
        processes = {name: stack.enter_context(new_process()) for name in contenders}
        for name, process in processes.items():
            process.submit(_open, contenders[name], folder).result()
            found = process.submit(_best_tokens, sources, 1).result()
            agreeing[name] = sum(a == b for a, b in zip(found, truth, strict=True))
        for _ in range(arguments.rounds):
            for name, process in processes.items():
                time.sleep(REST_SECONDS)
                speeds[name].append(process.submit(_lines_a_second, sources).result())

    medians = {name: statistics.median(rounds) for name, rounds in speeds.items()}
    for name, speed in medians.items():
        print(f"{name:32} {speed:6.1f} lines a second; {agreeing[name]} of {LINES} as in float32")
    fastest_peer = max(speed for name, speed in medians.items() if name != OURS)
    print(f"{medians[OURS] / fastest_peer:.2f} times the fastest peer")


if __name__ == "__main__":
    main()
