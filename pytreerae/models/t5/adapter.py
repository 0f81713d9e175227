"""The adapter: all that is learned on top of the frozen T5.

Each matrix W of the layers becomes W + B A, with B A of low rank (Hu et al., 2022). Training keeps
the two products apart, and writing merges them, and rounds the sum as the base is rounded. Two more
maps make the rows that the encoder reads: one from the vector, and a table of marks.
"""

import dataclasses
import math
from collections.abc import Mapping
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from pytreerae import _core
from pytreerae.arrays import Array, Floats
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.t5.base import HEAD, Base
from pytreerae.models.t5.network import FrozenProduct, Memory, Network, Product
from pytreerae.models.t5.prompts import MARKS, VECTOR_ROWS, Sources
from pytreerae.nn.packed import make_linear, put_linear, read_matrices
from pytreerae.nn.parameters import Parameters, Spec, lecun
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.training.settings import SEED, Count, Positive, Rate, Settings, setting

KIND = "adapter"
DEFAULT_BASE = "google-t5/t5-small"
_BLOCK = 2048  # outputs that the backward pass takes at once, so that their rows stay in cache
_DECAY = 0.99  # of RMSProp's sums of squares
# Beside that of B. A starts at a size that matters, and the vector's map has many inputs.
_RATE_OF_A = 0.15
_RATE_OF_VECTOR = 0.15


@dataclasses.dataclass(frozen=True)
class AdapterConfig(Settings):
    """The settings of an adapter, and of its training."""

    rank: Annotated[int, Meta(ge=1, le=256)] = setting(32, "of the change to each of T5's matrices")
    examples: Positive = setting(40_000, "the most examples to make of the text")
    epochs: Count = setting(1, "passes over the examples")
    batch_size: Positive = setting(16, "examples in a step")
    learning_rate: Rate = setting(0.004, "RMSProp's, beside the size of each of T5's matrices")
    seed: Count = setting(0, SEED)


class AdaptedNetwork(NamedTuple):
    """T5 with an adapter. Any number of threads may use one, while it is not being trained."""

    network: Network
    parameters: Parameters

    def encode(self, tape: Tape, sources: Sources) -> Memory:
        """Runs the encoder over some prompts."""
        x = self.network.embed(tape, sources.tokens)
        x.constant = False
        # A mark is a row of a matrix, and not of a table, so that it can have a scale.
        marks = tape.input(np.eye(MARKS, dtype=np.float32)[sources.marks], constant=True)
        self.parameters.linear(tape, "marks", marks, into=x)

        vectors = tape.input(sources.vectors, constant=True)
        for row in range(VECTOR_ROWS):
            is_its_place = np.zeros(len(sources.tokens), bool)
            is_its_place[sources.starts[:-1] + row] = True
            placing = Mixture.summing(np.append(0, np.cumsum(is_its_place)))
            tape.mix(placing, self.parameters.linear(tape, f"vector.{row}", vectors), into=x)
        return self.network.encode(tape, x, sources.starts)


class _AdaptedProduct(NamedTuple):
    frozen: FrozenProduct
    a: _core.Weights
    b: _core.Weights

    def __call__(self, tape: Tape, x: Value, into: Value | None = None) -> Value:
        return tape.linear(self.b, tape.linear(self.a, x), into=self.frozen(tape, x, into))


def adapter_specs(base: Base, config: AdapterConfig, vector_size: int) -> dict[str, Spec]:
    """The parameters of an adapter, which at their start change nothing.

    T5's matrices differ greatly in size, so each change is scaled by what it is added to.

    Args:
        base: The pretrained model.
        config: The rank, and the learning rate.
        vector_size: The numbers in a prompt's vector.

    Returns:
        Each parameter's spec, by its name.
    """
    rate = config.learning_rate / math.sqrt(1 - _DECAY)  # the optimiser keeps sums, not means
    common = Spec((), rate=rate, epsilon=1e-12, decay=_DECAY)
    word_size = _root_mean_square(base.words[::16])
    specs = {}
    for name, shape in _shapes(base, config.rank, vector_size).items():
        spec = common._replace(shape=(1, *shape))
        if name == "marks":
            spec = spec._replace(scale=word_size)
        elif name.startswith("vector"):
            spec = spec._replace(rate=rate * _RATE_OF_VECTOR, scale=word_size * vector_size**0.5)
        elif name.endswith(".a"):
            spec = spec._replace(rate=rate * _RATE_OF_A, start=lecun)
        else:
            spec = spec._replace(scale=_root_mean_square(base.matrix(name.removesuffix(".b"))))
        specs[name] = spec
    return specs


def trainable_network(base: Base, parameters: Parameters) -> AdaptedNetwork:
    """T5 with the adapter's products beside its own, so that gradients reach the adapter.

    Args:
        base: The pretrained model.
        parameters: Those of `adapter_specs`.

    Returns:
        The network. Gradients pass through the base's matrices, which are rounded as it is.
    """
    products: dict[str, Product] = {}
    for name in base.shapes:
        matrix = base.matrix(name)
        precision = base.precision
        if name == HEAD and precision == "int8":
            precision = "bfloat16"  # eight bits would lose the softmax's many small gradients
        transposed = [
            make_linear(np.ascontiguousarray(matrix[start : start + _BLOCK].T), precision)
            for start in range(0, len(matrix), _BLOCK)
        ]
        frozen = FrozenProduct(base.linear(name), transposed)
        if name == HEAD:
            products[name] = frozen
        else:
            weights = parameters.weights
            products[name] = _AdaptedProduct(frozen, weights[f"{name}.a"], weights[f"{name}.b"])
    return AdaptedNetwork(Network(base, products), parameters)


def stored_adapter(
    specs: Mapping[str, Spec], values: Mapping[str, Floats], settings: dict[str, object]
) -> ModelFile:
    """Rounds an adapter to int8.

    Args:
        specs: Those of `adapter_specs`.
        values: The trained parameters.
        settings: What the file is to say of them.

    Returns:
        The file that `merged_network` reads.
    """
    file = ModelFile(KIND, settings)
    for name, spec in specs.items():
        put_linear(file, name, values[name] * np.float32(spec.scale), "int8")
    return file


def merged_network(base: Base, adapter: ModelFile) -> AdaptedNetwork:
    """T5 with a stored adapter added into its matrices, which then cost no more than before.

    Args:
        base: The pretrained model that the adapter was trained on.
        adapter: What `stored_adapter` made.

    Returns:
        The network, which cannot be trained.

    Raises:
        KeyError: If a tensor is missing.
        ValueError: If one does not fit the base.
    """
    rank = AdapterConfig.stored(adapter.settings["config"]).rank
    shapes = _shapes(base, rank, adapter.settings["vector_size"])

    def read(name: str) -> Floats:
        return read_matrices(adapter, name, shapes[name])

    products: dict[str, Product] = {HEAD: FrozenProduct(base.linear(HEAD))}
    for name in base.shapes.keys() - {HEAD}:
        merged = base.matrix(name) + _product(read(f"{name}.b"), read(f"{name}.a"))
        products[name] = FrozenProduct(make_linear(merged, base.precision))
    inputs = {name: read(name)[None] for name in shapes if name.startswith(("marks", "vector"))}
    specs = {name: Spec(values.shape) for name, values in inputs.items()}
    return AdaptedNetwork(Network(base, products), Parameters(specs, inputs))


def _shapes(base: Base, rank: int, vector_size: int) -> dict[str, tuple[int, int]]:
    width = base.architecture.d_model
    shapes = {f"vector.{row}": (width, vector_size) for row in range(VECTOR_ROWS)}
    shapes["marks"] = (width, MARKS)
    for name, (outputs, inputs) in base.shapes.items():
        if name != HEAD:
            shapes[f"{name}.a"] = (rank, inputs)
            shapes[f"{name}.b"] = (outputs, rank)
    return shapes


def _product(left: Floats, right: Floats) -> Floats:
    """By the core, since NumPy's would start threads of its own."""
    inner, columns = right.shape
    x = np.zeros((len(left), _core.padded(inner)), np.float32)
    x[:, :inner] = left
    y = np.empty((len(left), _core.padded(columns)), np.float32)
    _core.affine(make_linear(right.T, "float32"), None, x, y)
    return y[:, :columns]


def _root_mean_square(values: Array) -> float:
    return math.sqrt(np.mean(np.square(values, dtype=np.float32), dtype=np.float64))
