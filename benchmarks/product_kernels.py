"""The speed of each matrix product, as a share of what the processor can do at best.

    python benchmarks/product_kernels.py [--isa avx2 --isa avx512+vnni] [--threads 2]

The ceilings are measured in the same run, by ceilings.cpp, which needs GCC or Clang. Each product
is timed through `affine`, so rounding its inputs is counted, and it takes turns among matrices of
10 million weights in all, as the layers of a model do. Each figure is the best of several trials.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.formats.model_file import ModelFile
from pytreerae.nn.packed import PRECISIONS, Precision, open_linear, put_linear
from pytreerae.nn.workspace import Workspace
from pytreerae.threads import use_threads

WEIGHTS = 10_000_000
SECONDS = 0.25  # for the trials of each product


class Case(NamedTuple):
    """A product of `rows` by a matrix, or by its transpose."""

    rows: int
    inputs: int
    outputs: int
    transposed: bool = False

    def __str__(self) -> str:
        return f"{self.rows} x {self.inputs} x {self.outputs}" + " back" * self.transposed


CASES = [
    Case(96, 384, 1152),
    Case(96, 384, 384),
    Case(96, 1536, 384),
    Case(12, 384, 1536),
    Case(10, 512, 32000),
    Case(48, 8192, 512),
    Case(96, 512, 2048, transposed=True),
    Case(48, 512, 32000, transposed=True),
]


def measure_ceilings() -> dict[tuple[str, str], float]:
    """Operations a second on one core, for each instruction set and precision that has its own."""
    source = Path(__file__).with_name("ceilings.cpp")
    native = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "ceilings")
        subprocess.run(
            [os.environ.get("CXX", "c++"), "-std=c++17", "-O1", native, source, "-o", program],
            check=True,
        )
        lines = subprocess.check_output([program], text=True).splitlines()
    return {(isa, precision): float(rate) for isa, precision, rate in map(str.split, lines)}


def measure_case(case: Case, precision: Precision, threads: int) -> float:
    """Operations a second, in the instruction set of this process."""
    random = np.random.default_rng(0)
    shape = (case.outputs, case.inputs)
    file = ModelFile("benchmark")
    distinct = random.standard_normal((min(case.outputs, 2000), case.inputs), np.float32)
    put_linear(file, "w", np.resize(distinct, shape), precision)
    layers = []
    for _ in range(max(1, WEIGHTS // (case.inputs * case.outputs))):
        copies = {name: tensor.copy() for name, tensor in file.tensors.items()}
        layers.append(open_linear(ModelFile("benchmark", tensors=copies), "w", shape))

    work = Workspace()
    x = work.padded("x", random.standard_normal((case.rows, case.inputs)))
    y = work.padded("y", random.standard_normal((case.rows, case.outputs)))
    dx = work.rows("dx", case.rows, case.inputs)

    def multiply() -> None:
        for layer in layers:
            if case.transposed:
                _core.affine_backward(layer, None, x, y, dx, None)
            else:
                _core.affine(layer, None, x, y)

    with use_threads(threads):
        multiply()  # float32 weights are packed on first use
        trials = 2 + int(SECONDS / timeit.timeit(multiply, number=1))
        seconds = min(timeit.repeat(multiply, number=1, repeat=trials))
    return 2 * case.rows * case.inputs * case.outputs * len(layers) / seconds


def precisions_of(isa: str) -> list[Precision]:
    """Those whose kernels this choice adds. Two features together add none."""
    _, *features = isa.split("+")
    if not features:
        return list(PRECISIONS)
    if len(features) > 1:
        return []
    return ["bfloat16" if features == ["bf16"] else "int8"]


def print_table(isas: list[str], threads: int) -> None:
    """Each instruction set is measured in a process of its own, since a process keeps to one."""
    ceilings = measure_ceilings()
    print(f"Billions of operations a second on {threads} thread(s), for rows x inputs x outputs.\n")
    print("| Kernel | Ceiling |", " | ".join(map(str, CASES)), "|")
    print("| --- |" + " ---: |" * (len(CASES) + 1))
    for isa in filter(precisions_of, isas):
        command = [sys.executable, __file__, "--threads", str(threads), "--rates"]
        output = subprocess.check_output(command, env=os.environ | {"PYTREERAE_ISA": isa})
        float_ceiling = threads * ceilings.get((isa.split("+")[0], "float32"), 0)
        for precision, rates in json.loads(output).items():
            # Transposed products run in float32, as bfloat16 does without its own instruction.
            ceiling = threads * ceilings.get((isa, precision), 0) or float_ceiling
            cells = [f"{ceiling / 1e9:.0f}" if ceiling else ""]
            for case, rate in zip(CASES, rates, strict=True):
                best = float_ceiling if case.transposed else ceiling
                cells.append(f"{rate / 1e9:.0f}" + (f" ({rate / best:.0%})" if best else ""))
            print(f"| {isa}, {precision} |", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--isa", action="append", choices=_core.supported_isas(), help="default: all"
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--rates", action="store_true", help="print only the rates of PYTREERAE_ISA, as JSON"
    )
    arguments = parser.parse_args()
    if not arguments.rates:
        print_table(arguments.isa or _core.supported_isas(), arguments.threads)
        return
    isa = "+".join([_core.active_isa(), *_core.active_features()])
    rates = {
        precision: [measure_case(case, precision, arguments.threads) for case in CASES]
        for precision in precisions_of(isa)
    }
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
