"""The parameters of dense.py: how each starts, and how it is stored."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.distilled.config import DistilledConfig
from pytreerae.models.distilled.dense import MOST_REPEATS, NEAR, PLACES
from pytreerae.models.distilled.features import Reader
from pytreerae.nn.packed import open_linear, put_linear, read_matrices
from pytreerae.nn.parameters import Shape, Spec, Specs, Start
from pytreerae.nn.tape import Tape, Value

_HALF_WEIGHT_SHARE = 0.05  # of the lines, at the start
_DECAY = 0.99
_ROW_EPSILON = 2e-4  # keeps the first step of a rare piece in proportion to its gradient


def dense_specs(config: DistilledConfig, reader: Reader) -> Specs:
    """What adds to the sum of rows starts at zero. E starts as the teacher has it."""
    pieces = reader.pieces
    relations = len(reader.relation_rows)
    dense = config.dense_size
    view = config.view_size
    state = config.state_size
    residual = config.residual_size
    # The numbers of a unit row are this many times smaller than those of a state.
    root = math.sqrt(dense)

    def smooth(shape: Shape, start: Start | None = None, factor: float = 1.0) -> Spec:
        return Spec(shape, start, factor * config.learning_rate, decay=_DECAY)

    def by_rarity(*_: object) -> Array:
        return -0.5 * np.log1p(np.exp(-pieces.idf) / _HALF_WEIGHT_SHARE)[:, None]

    def by_repeats(*_: object) -> Array:
        return -0.3 * np.log(np.arange(1, MOST_REPEATS + 1))[:, None]

    of_views = _normal(0.5 / math.sqrt(view))
    return {
        "E": Spec((len(pieces), dense), None, config.embedding_rate, _ROW_EPSILON),
        "A": Spec((len(pieces), 1), by_rarity, 5 * config.embedding_rate, _ROW_EPSILON),
        "A_repeats": smooth((MOST_REPEATS, 1), by_repeats),
        "V": smooth((1, view, dense), _normal(1.0), root / 2),
        "S_relation": smooth((relations, state), None, 3),
        "S_place": smooth((PLACES, state), None, 3),
        "F_head": smooth((relations, view), _ones, 3),
        "F_child": smooth((relations, view), _normal(0.5), 3),
        "F_near": smooth((len(NEAR), view), _normal(0.5), 3),
        "W_self": smooth((1, state, view), of_views),
        "W_head": smooth((1, state, view), of_views),
        "W_children": smooth((1, state, view), of_views),
        "W_near": smooth((1, state, view), of_views),
        "W_bag": smooth((1, state, dense), _normal(0.3), root / 2),
        "W_weight": smooth((1, 1, state), None, 0.5),
        "W_state": smooth((1, dense, state), None, 1 / root),
        "W_in": smooth((1, residual, dense), _normal(1.0), root / 2),
        "W_in_bias": smooth((1, residual)),
        "W_out": smooth((1, dense, residual), None, 1 / root),
    }


def _normal(deviation: float) -> Start:
    return lambda random, shape: deviation * random.standard_normal(shape, np.float32)


def _ones(_: np.random.Generator, shape: Shape) -> Array:
    return np.ones(shape)


def put_weights(file: ModelFile, values: Mapping[str, Floats]) -> None:
    """Stores the matrices and the rows of E in int8, with a scale for each output or row."""
    for name, value in values.items():
        if name == "E":
            scales = np.maximum(np.abs(value).max(axis=1, keepdims=True) / 127, 1e-30)
            file.tensors["E"] = np.rint(value / scales).astype(np.int8)
            file.tensors["E_scales"] = scales.astype(np.float32)
        elif value.ndim == 3:
            put_linear(file, name, value, "int8")
        else:
            file.tensors[name] = value.copy()


class StoredWeights:
    """What `put_weights` stored, used in place. Any number of threads may read it at once."""

    def __init__(self, file: ModelFile, specs: Specs) -> None:
        self._file = file
        self._specs = specs
        self._rows = file.tensor("E", np.int8, specs["E"].shape)
        self._row_scales = file.tensor("E_scales", np.float32, (len(self._rows), 1))
        self._matrices: dict[str, _core.Linear] = {}
        self.tables: dict[str, _core.LookupTable] = {}
        for name, spec in specs.items():
            if len(spec.shape) == 3:
                self._matrices[name] = open_linear(file, name, spec.shape)
            elif name != "E":
                self.tables[name] = _core.LookupTable(file.tensor(name, np.float32, spec.shape))

    def embed(self, tape: Tape, name: str, ids: Array) -> Value:
        """Some rows of a table."""
        if name != "E":
            return tape.embed(self.tables[name], ids)
        rows = tape.new(len(ids), self._rows.shape[1])
        np.multiply(self._rows[ids], self._row_scales[ids], out=rows.unpadded)
        return rows

    def linear(self, tape: Tape, name: str, x: Value, into: Value | None = None) -> Value:
        """The product with a matrix, and its bias if it has one."""
        bias = self.tables.get(f"{name}_bias")
        return tape.linear(self._matrices[name], x, bias=bias, into=into)

    def value(self, name: str) -> Floats:
        """A parameter in float32, as a new array."""
        if name == "E":
            return self._rows * self._row_scales
        if name in self.tables:
            return self._file.tensors[name].copy()
        return np.array(read_matrices(self._file, name, self._specs[name].shape), order="C")
