"""A model's named parameters, made from one table of specs."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Container, Mapping
from typing import NamedTuple, cast

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats
from pytreerae.formats.model_file import ModelFile
from pytreerae.nn.packed import make_linear
from pytreerae.nn.tape import Tape, Value

Shape = tuple[int, ...]
Start = Callable[[np.random.Generator, Shape], Array]
STORED_TYPES = (np.float32, np.float16)
Parameter = _core.Weights | _core.LookupTable


class Spec(NamedTuple):
    """A stack of matrices is (count, outputs, inputs). A table is (rows, width), and a bias is a
    table of one row."""

    shape: Shape
    start: Start | None = None  # zeros
    rate: float = 0.0  # the learning rate; 0 freezes it
    epsilon: float = 1e-8  # added to the optimiser's sums of squares
    decay: float = 1.0  # of those sums at each step: 1 for AdaGrad, and less for RMSProp
    scale: float = 1.0  # a fixed factor on a matrix
    unit_rows: bool = False  # whether training keeps a table's rows at length one


Specs = Mapping[str, Spec]


def glorot(random: np.random.Generator, shape: Shape) -> Array:
    return (2 * random.random(shape, np.float32) - 1) * math.sqrt(6 / sum(shape[1:]))


def lecun(random: np.random.Generator, shape: Shape) -> Array:
    """Matrices that about keep the length of what they multiply."""
    return random.standard_normal(shape, np.float32) / np.float32(math.sqrt(shape[-1]))


def starting_values(
    specs: Specs, random: np.random.Generator, **given: Floats
) -> dict[str, Floats]:
    """Drawn in the order of the specs, but for those that are given."""

    def drawn(spec: Spec) -> Floats:
        if spec.start is None:
            return np.zeros(spec.shape, np.float32)
        return np.asarray(spec.start(random, spec.shape), np.float32)

    return {name: given[name] if name in given else drawn(spec) for name, spec in specs.items()}


def stored_values(
    specs: Specs, file: ModelFile, prefix: str = "", halved: Container[str] = ()
) -> dict[str, Floats]:
    """The tables that are `halved` may have 16 bits."""
    return {
        name: file.tensor(prefix + name, STORED_TYPES if name in halved else np.float32, spec.shape)
        for name, spec in specs.items()
    }


class Parameters:
    """The core's views of the values. Only an optimiser writes to them, so until one does, any
    number of threads may read. A table in 16 bits serves only `embed`, and cannot be trained."""

    def __init__(self, specs: Specs, values: Mapping[str, Floats]) -> None:
        self.specs, self.values = dict(specs), {name: values[name] for name in specs}
        self.weights: dict[str, _core.Weights] = {}
        self.tables: dict[str, _core.LookupTable] = {}
        for name, spec in specs.items():
            if len(spec.shape) == 3:
                self.weights[name] = _core.Weights(values[name], scale=spec.scale)
            elif values[name].dtype != np.float16:
                self.tables[name] = _core.LookupTable(values[name], unit_rows=spec.unit_rows)

    def __getitem__(self, name: str) -> Parameter:
        return self.weights[name] if name in self.weights else self.tables[name]

    def __or__(self, other: Parameters) -> Parameters:
        """The very parameters of both, to train together."""
        both = Parameters({}, {})
        both.specs = self.specs | other.specs
        both.values = self.values | other.values
        both.weights = self.weights | other.weights
        both.tables = self.tables | other.tables
        return both

    def in_int8(self, *, but: Container[str] = ()) -> Parameters:
        """A copy that cannot be trained, with its matrices rounded, `but` for those named."""
        rounded = copy.copy(self)
        rounded.weights = dict(self.weights)
        for name in self.weights:
            if name not in but:
                matrices = self.specs[name].scale * self.values[name]
                rounded.weights[name] = cast(_core.Weights, make_linear(matrices, "int8"))
        return rounded

    def embed(self, tape: Tape, name: str, ids: Array) -> Value:
        if name not in self.tables:
            return tape.read(self.values[name], ids)
        rows = tape.embed(self.tables[name], ids)
        rows.constant = not self.specs[name].rate
        return rows

    def linear(self, tape: Tape, name: str, x: Value, into: Value | None = None) -> Value:
        """With the bias `name_bias`, if there is one."""
        return tape.linear(self.weights[name], x, bias=self.tables.get(f"{name}_bias"), into=into)
