"""Fuzzes the readers and the model loader with atheris. An input that crashes is kept in --work."""

from __future__ import annotations

import argparse
import gc
import inspect
import random
import subprocess
import sys
from pathlib import Path

import atheris
from damage import damaged
from targets import TARGETS, attempt

import pytreerae as rae
from pytreerae.formats import source


def instrument(folder: Path) -> None:
    """Function by function, since atheris's import hook misses an editable install."""
    for name in rae.__all__:
        getattr(rae, name)  # imports its module
    for function in filter(inspect.isfunction, gc.get_objects()):
        if Path(function.__code__.co_filename).is_relative_to(folder):
            atheris.instrument_func(function)


def fuzz(name: str, seconds: int, work: Path) -> None:
    target = TARGETS[name]
    (corpus := work / name).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed{number}").write_bytes(seed)

    def try_input(content: bytes) -> None:
        """A model's bytes also seed some damage to a sound one. The last file tried is kept."""
        attempt(name, content, work / f"{name}.input")
        if target.is_model:
            draw = random.Random(content)
            attempt(name, damaged(draw.choice(target.seeds), draw), work / f"{name}.input")

    source._CHUNK_BYTES = 256  # short inputs then cross the ends of chunks too
    instrument(Path(rae.__file__).parent / ("models/parser" if name == "tokenizer" else "formats"))
    flags = [f"-max_total_time={seconds}", "-timeout=20", f"-artifact_prefix={corpus}-"]
    flags += [f"-max_len={4096 + max(map(len, target.seeds))}", "-len_control=0"]
    atheris.Setup([sys.argv[0], str(corpus), *flags], try_input)
    atheris.Fuzz()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(TARGETS), metavar="TARGET")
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
