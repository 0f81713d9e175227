"""What the races against PyTorch share: each side trains on one thread until it is good enough."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
import torch

from pytreerae import _core

MOST_EPOCHS = 12
Way = TypeVar("Way")
# Trains from nothing for that many epochs, and gives the seconds and the figure that it reached.
Contender = Callable[[int], tuple[float, float]]


def use_one_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)


def seconds(work: Callable[[], object], rounds: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(rounds))


def peer_precisions() -> list[str]:
    """Those that may be PyTorch's fastest. Without its instruction, bfloat16 is far slower."""
    return ["float32", "bfloat16"] if "bf16" in _core.active_features() else ["float32"]


def fastest(ways: Iterable[Way], trial: Callable[[Way], float]) -> Way:
    """The way in which PyTorch takes the fewest seconds for a short trial."""
    times = {way: trial(way) for way in ways}
    print("PyTorch's trials:", ", ".join(f"{way} {taken:.1f} s" for way, taken in times.items()))
    return min(times, key=times.__getitem__)


def rate_scales(steps: int, warmup: float, cooldown: float) -> list[float]:
    """Our schedule, which rises and falls evenly over those shares of the steps."""
    rising = np.arange(1, steps + 1) / max(1, warmup * steps)
    falling = np.arange(steps, 0, -1) / (cooldown * steps)
    return np.minimum(1, np.minimum(rising, falling)).tolist()


def race(
    ours: Contender, theirs: Contender, first: int, figure: str, is_enough: Callable[[float], bool]
) -> None:
    """Compares each side's shortest run, from `first` epochs up, whose figure is good enough."""

    def shortest(name: str, run: Contender) -> float:
        for epochs in range(first, MOST_EPOCHS + 1):
            taken, reached = run(epochs)
            print(f"{name}: {epochs} epochs, {taken:.1f} s, {figure} {reached:.4f}", flush=True)
            if is_enough(reached):
                return taken
        return math.inf

    our_seconds = shortest("pytreerae", ours)
    print(f"pytreerae is {shortest('PyTorch', theirs) / our_seconds:.2f} times as fast")
