"""Where a pretrained encoder spends its time, and how near each kernel is to the ceiling.

    python benchmarks/encoder_kernels.py DATA [--model NAME] [--precision int8] [--lines 2000]

It encodes wiki-trivia on one thread under Linux's `perf`, and sorts the samples by kernel. That
needs the core's symbols, so install with SKBUILD_INSTALL_STRIP=false. PYTREERAE_ISA chooses the
instruction set. The ceilings are those of product_kernels.py, measured in the same run.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from product_kernels import measure_ceilings

from pytreerae import _core, read_lines
from pytreerae.models.bert.encoder import BertEncoder
from pytreerae.nn.packed import PRECISIONS
from pytreerae.threads import use_threads

# A function belongs to the first kernel whose pattern its name has.
KERNELS = {
    "Products": "multiply",
    "Attention": "attend|score_|combine|transpose_head|QueryBlock|Sentence(Heads|Rows)",
    "Activation": "activate_row",
    "Rotation": "rotate_row",
    "Rounding the inputs": "quantise|PreparedRows|grouped::",
    "Layer norm": "normalise_row",
    "The rest": "",
}


def encode(options: argparse.Namespace) -> dict[str, int]:
    """Encodes the lines, and counts the operations of the two kernels that multiply."""
    encoder = BertEncoder.open(options.model, options.precision)
    lines = read_lines(options.data / "wiki-trivia/dev.txt.gz")[: options.lines]
    tokens = encoder.tokenizer.encode(lines, encoder.config.max_tokens)
    with use_threads(1):
        encoder.network.encode(tokens.ids, tokens.offsets)

    sizes = encoder.network.architecture
    lengths = np.diff(tokens.offsets).astype(np.int64)
    weights = sizes.width * (4 * sizes.width + 2 * sizes.inner_width)
    return {
        "Products": 2 * sizes.layers * weights * int(lengths.sum()),
        "Attention": 4 * sizes.layers * sizes.width * int(lengths @ lengths),
    }


def profile() -> tuple[dict[str, int], Counter[str]]:
    """The operations and the seconds of each kernel, from running this program again."""
    with tempfile.TemporaryDirectory() as folder:
        samples = Path(folder, "perf.data")
        record = ["perf", "record", "--quiet", "--event=cpu-clock", "--output", samples]
        output = subprocess.check_output([*record, sys.executable, *sys.argv, "--encode"])
        report = ["perf", "report", "--stdio", "--quiet", "--fields=period,dso,symbol"]
        lines = subprocess.check_output([*report, "--input", samples], text=True).splitlines()

    seconds: Counter[str] = Counter()
    for line in lines:
        if Path(_core.__file__).name in line:
            kernel = next(name for name, pattern in KERNELS.items() if re.search(pattern, line))
            seconds[kernel] += int(line.split()[0]) / 1e9
    if not seconds["Products"]:
        sys.exit("the core has no symbols; install it with SKBUILD_INSTALL_STRIP=false")
    return json.loads(output), seconds


def ceiling_of(ceilings: dict[tuple[str, str], float], precision: str) -> float:
    """The highest among the instructions in use. Any precision may run in float32."""
    isa = _core.active_isa()
    choices = [isa, *(f"{isa}+{feature}" for feature in _core.active_features())]
    return max(ceilings.get((name, kind), 0) for name in choices for kind in (precision, "float32"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--precision", choices=PRECISIONS, default="int8")
    parser.add_argument("--lines", type=int, default=2000)
    parser.add_argument("--encode", action="store_true", help="only do the work that is profiled")
    options = parser.parse_args()
    if options.encode:
        print(json.dumps(encode(options)))
        return

    BertEncoder.open(options.model, options.precision)  # so that no conversion is profiled
    ceilings = measure_ceilings()
    operations, seconds = profile()
    operations["All"] = operations["Products"]
    seconds["All"] = seconds.total()
    print("| Kernel | Share of the time | Billions of operations a second | Of the ceiling |")
    print("| --- | ---: | ---: | ---: |")
    for kernel in [*KERNELS, "All"]:
        cells = [kernel, f"{seconds[kernel] / seconds['All']:.1%}", "", ""]
        if kernel in operations:
            rate = operations[kernel] / seconds[kernel]
            best = ceiling_of(ceilings, "float32" if kernel == "Attention" else options.precision)
            cells[2] = f"{rate / 1e9:.0f}"
            cells[3] = f"{rate / best:.0%} of {best / 1e9:.0f}" if best else ""
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
