"""Trains the default preset on wiki-trivia under mpiexec, with one thread to a rank."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from corpora import GLOVE, WIKI

import pytreerae as rae

RUNS = ("1", "2", "2:16", "8", "8:16")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--mpiexec", default=Path(sys.executable).with_name("mpiexec"))
    parser.add_argument("runs", nargs="*", default=RUNS, help="RANKS, or RANKS:SYNC_EVERY")
    args, first = parser.parse_args(), None
    test = rae.read_conllu(args.data / WIKI.format("test"))
    for name in args.runs:
        ranks, _, period = name.partition(":")
        with tempfile.TemporaryDirectory() as scratch:
            model = Path(scratch, "model.safetensors")
            command = [args.mpiexec, "-n", ranks, sys.executable, "-m", "pytreerae", "train"]
            command += [args.data / WIKI.format("train"), "--vectors", args.data / GLOVE]
            command += ["-o", model, "--threads", "1", *["--sync-every", period] * bool(period)]
            start = time.perf_counter()
            log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
            seconds = time.perf_counter() - start
            accuracy = (
                rae.load(model).evaluate(test, refine=False, baseline=False).known_word_accuracy
            )
        epochs = re.findall(r"^epoch .*?([\d,]+) words/s(?:, ([\d.]+) MB)?", log, re.M)
        speed = len(epochs) / sum(1 / float(words.replace(",", "")) for words, _ in epochs)
        first = first or (seconds, speed)
        whole = f"{seconds:.0f} s, {first[0] / seconds:.2f}x"
        steps = f"{speed:,.0f} words/s, {speed / first[1]:.2f}x"
        print(
            f"{name}: {whole}; {steps}; {accuracy:.2%}; {epochs[-1][1] or 0} MB a batch", flush=True
        )


if __name__ == "__main__":
    main()
