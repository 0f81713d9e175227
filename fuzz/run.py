"""Fuzzes the readers and the model loader with atheris. An input that crashes is kept in --work."""

from __future__ import annotations

import argparse
import contextlib
import gc
import inspect
import random
import shutil
import subprocess
import sys
from pathlib import Path

import atheris
import targets

import pytreerae as rae

MODELS = [path.read_bytes() for path in sorted(targets.TESTS.glob(targets.TARGETS["model"][1]))]


def mutate_model(content: bytes, most: int, seed: int) -> bytes:
    """Keeps the file's length, or it would rarely get past the first check."""
    draw = random.Random(seed)
    if draw.random() < 0.7:  # most descendants are too broken to be worth breaking further
        content = draw.choice(MODELS)
    changed = bytearray(content)
    if draw.random() < 0.5:
        with contextlib.suppress(ValueError, LookupError, TypeError):
            return targets.with_odd_setting(content, draw)[:most]
    for _ in range(draw.choice([1, 4, 16]) if content else 0):
        changed[draw.randrange(len(content))] = draw.choice([0, 127, 255, draw.randrange(256)])
    return bytes(changed)


def instrument() -> None:
    """Function by function, since atheris's import hook misses an editable install."""
    for name in rae.__all__:
        getattr(rae, name)  # imports its module
    for function in filter(inspect.isfunction, gc.get_objects()):
        if Path(function.__code__.co_filename).is_relative_to(Path(rae.__file__).parent):
            atheris.instrument_func(function)


def fuzz(name: str, seconds: int, work: Path) -> None:
    (corpus := work / name).mkdir(parents=True, exist_ok=True)
    for seed in targets.TESTS.glob(targets.TARGETS[name][1]):
        shutil.copy(seed, corpus)
    flags = [f"-max_total_time={seconds}", "-timeout=20", f"-artifact_prefix={corpus}-"]
    instrument()
    atheris.Setup(
        [sys.argv[0], str(corpus), *flags],
        lambda content: targets.attempt(name, content, work / f"{name}.input"),
        **({"custom_mutator": mutate_model} if name == "model" else {}),
    )
    atheris.Fuzz()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(targets.TARGETS), metavar="TARGET")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--work", type=Path, default=Path("build/fuzz"))
    args = parser.parse_args()
    if len(args.names) == 1:
        fuzz(args.names[0], args.seconds, args.work)
    # libFuzzer ends its process, so each target has its own.
    options = ["--seconds", str(args.seconds), "--work", args.work]
    runs = [subprocess.run([sys.executable, __file__, name, *options]) for name in args.names]
    sys.exit(any(run.returncode for run in runs))


if __name__ == "__main__":
    main()
