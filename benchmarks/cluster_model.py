"""Measures a step of the default preset on 1 to 16 ranks, checks a model of its time against a run
over a throttled TCP link, and projects that model to a cluster.

A step takes: threaded work / cores + serial work + bytes / bandwidth + ROUNDS * latency.
The model gives no credit for overlap, but for the loading of the next batch beside the last
gradients. The link needs root and iproute2.
"""

from __future__ import annotations

import argparse
import gzip
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cluster import MPIEXEC
from corpora import WIKI

from pytreerae import _core
from pytreerae.formats._deal_conllu import Dealer
from pytreerae.formats.decoding import unchecked_blocks
from pytreerae.jobs.inputs import TreeReader
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.models.tree_rae.loss import autoencoder_objective
from pytreerae.models.tree_rae.train import untrained_network
from pytreerae.training.batching import epoch_batches
from pytreerae.training.distributed.shard import Shard, sentence_hashes
from pytreerae.training.distributed.sharded import ShardedLearner
from pytreerae.training.learner import Learner, Requests

ROUNDS = 2  # of messages that wait for each other: gradients, and then values
WARM_STEPS, STEPS = 2, 5
LINK_FACTOR, LINK_BITS = 2, 200e6
NODES, CORES, SENTENCES, LATENCY = 16, 8, 10_000_000, 50e-6


class Measured(NamedTuple):
    """Each is the largest over the ranks. The first seven are for a step, in seconds or bytes."""

    wall: float
    computing: float  # by the CPU clock, with waiting left out
    serial: float  # the part of that which threads do not share
    messaging: float  # the CPU time of starting messages, which counts as waiting
    loading: float  # of the next batch, by one thread while the others sum the last gradients
    summing: float  # those gradients, with the loading
    sent: float
    latency: float  # of a round of empty messages
    preparing: float  # CPU seconds to read and count the corpus, and to put an epoch in order
    once: float  # the part of that which the leader spends on the vocabulary and first values
    dealing: float  # CPU seconds for the leader to read the corpus and deal it to all the nodes


def cpu_timed(work: Callable[..., Any], spent: Counter[str], name: str) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        start = time.thread_time()
        result = work(*arguments)
        spent[name] += time.thread_time() - start
        return result

    return run


def deal(corpus: str) -> None:
    dealer = Dealer(0, NODES)
    for _, block in unchecked_blocks(corpus, None):
        pickle.dumps(dealer.deal(block))


def work(corpus: str, factor: int, halved: bool) -> None:
    """One rank of a measurement."""
    from mpi4py import MPI

    from pytreerae.training.distributed.mpi import MpiGroup

    group, config, spent = MpiGroup(MPI.COMM_WORLD), TreeConfig(), Counter[str]()
    trees = TreeReader(group=group).spilled([corpus])
    group.from_leader = cpu_timed(group.from_leader, spent, "once")
    network, shard = untrained_network(trees, None, config, group), Shard(group, trees.lengths)
    sentence_hashes(trees)
    batches = epoch_batches(shard.lengths, config.batch_size, 0, 1, factor=factor)
    preparing, objective = group.usage().computing, autoencoder_objective(network, trees)
    if group.size == 1:
        cpu_timed(deal, spent, "dealing")(corpus)

    learner = Learner(objective, 0, shard.numbers)
    if group.size > 1:
        learner = ShardedLearner(objective, 0, shard, halved, lambda: Requests(0, False))
        group.post = cpu_timed(group.post, spent, "messaging")
        learner.load = cpu_timed(learner.load, spent, "loading")
        pack = _core.ShardedOptimiser.pack_gradients
        pack_last = cpu_timed(pack, spent, "summing")
        _core.ShardedOptimiser.pack_gradients = lambda *a: (pack_last if a[-1] else pack)(*a)

    def clocks() -> np.ndarray:
        parts = (spent[name] for name in ("messaging", "loading", "summing"))
        return np.array([*group.usage(), _core.parallel_seconds(), *parts])

    steps = learner.steps(map(shard.local_rows, batches))
    for _ in range(WARM_STEPS):
        next(steps)
    start, count = clocks(), min(len(batches) - WARM_STEPS, max(STEPS, 64 // factor))
    for _ in range(count):
        next(steps)
    wall, computing, waiting, sent, threaded, *parts = (clocks() - start) / count
    serial = computing * (1 - threaded / (wall - waiting))
    start = time.perf_counter()
    for _ in range(100):
        group.post("empty", [np.zeros(0, np.uint8)] * group.size)()
    latency = (time.perf_counter() - start) / 100
    of_step = wall, computing, serial, *parts, sent, latency
    if found := group.collect((*of_step, preparing, spent["once"], spent["dealing"])):
        print(json.dumps(np.max(found, axis=0).tolist()))


def measure(
    corpus: Path, ranks: int, factor: int, halved: bool = False, link: bool = False
) -> Measured:
    """Beside a lone rank runs a second one, since a core may be slower when both are busy."""
    launcher = (
        [Path(__file__).parents[1] / "tools/two_hosts.sh"] if link else [MPIEXEC, "-n", ranks]
    )
    command = [
        *launcher,
        sys.executable,
        __file__,
        corpus,
        "--work",
        factor,
        *["--halved"] * halved,
    ]
    variables = {
        "MPIEXEC": str(MPIEXEC),
        "RATE": f"{LINK_BITS:.0f}bit",
        "OPENBLAS_NUM_THREADS": "1",
    }
    runs = [
        subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, env=os.environ | variables
        )
        for _ in range(1 + (ranks == 1))
    ]
    lines = [run.communicate()[0].splitlines()[0] for run in runs]
    return Measured(*np.mean(list(map(json.loads, lines)), axis=0).tolist())


def step_seconds(step: Measured, cores: int, bits_a_second: float, latency: float) -> float:
    threaded, alone = step.computing - step.serial, step.serial + step.messaging
    alone += max(0, step.loading - step.summing / cores)
    return threaded / cores + alone + 8 * step.sent / bits_a_second + ROUNDS * latency


def report(corpus: Path, sentences: int, factor: int, link: bool) -> Iterator[str]:
    one = measure(corpus, 1, factor)
    yield f"One rank: {one}"
    for ranks in (8, NODES):
        many = measure(corpus, ranks, factor)
        fair = one.computing / ranks
        yield (
            f"{ranks} ranks: the slowest computes {many.computing / fair:.2f} times its share; "
            f"{(many.computing - fair) / one.computing:.2%} of a step is repeated; {many}"
        )
    if link:
        near, far = (measure(corpus, 2, LINK_FACTOR, link=over) for over in (False, True))
        predicted = step_seconds(near, 1, LINK_BITS, far.latency)
        yield (
            f"Two ranks: {near.wall:.3f} s a step in shared memory; over the link "
            f"{far.wall:.3f} s, and {predicted:.3f} s by the model"
        )
    steps, copies = (
        TreeConfig.epochs * SENTENCES / (factor * TreeConfig.batch_size),
        SENTENCES / sentences,
    )
    # A larger corpus adds to the reading, but brings few more words.
    reading = copies * (one.preparing - one.once)
    alone = steps * step_seconds(one, CORES, 1, 0), one.once + reading
    for bits, step in ((100e9, many), (10e9, many), (10e9, measure(corpus, NODES, factor, True))):
        dealing = copies * (one.dealing + 8 * corpus.stat().st_size / bits)
        preparing = many.preparing + dealing + reading / NODES
        shared = steps * step_seconds(step, CORES, bits, LATENCY), preparing
        yield (
            f"{NODES} nodes, {bits / 1e9:.0f} Gbit/s, {step.sent / 1e6:.1f} MB a step: "
            f"efficiency {alone[0] / shared[0] / NODES:.0%} in the epochs, and "
            f"{sum(alone) / sum(shared) / NODES:.0%} with the reading; "
            f"{sum(shared):.0f} s against {sum(alone):.0f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("--factor", type=int, default=32, help="the batches of 256 in a step")
    parser.add_argument("--no-link", action="store_true")
    parser.add_argument("--work", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--halved", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        return work(str(options.data), options.work, options.halved)
    with tempfile.TemporaryDirectory() as folder:
        text = gzip.decompress((options.data / WIKI.format("train")).read_bytes())
        (corpus := Path(folder, "corpus.conllu")).write_bytes(text)
        for line in report(corpus, text.count(b"\n\n"), options.factor, not options.no_link):
            print(line, flush=True)
    return None


if __name__ == "__main__":
    main()
