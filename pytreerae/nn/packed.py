"""Frozen matrices in float32, bfloat16 or int8: rounding them, storing them, and opening them.

The narrow precisions are stored in the layout that their products read on every processor, so a
mapped file is used in place. Its axes are (matrix, group of 16 outputs, step of inputs, output in
the group, input in the step), where a step is the four bytes that one lane multiplies at once.
bfloat16 numbers are stored as their bits, in uint16.
"""

from __future__ import annotations

from typing import Literal, get_args

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats
from pytreerae.formats.model_file import ModelFile

Precision = Literal["float32", "bfloat16", "int8"]
PRECISIONS: tuple[Precision, ...] = get_args(Precision)
MOST_INPUTS = 16384

_GROUP = 16
_STEP_BYTES = 4
_ALIGNMENT = 64
# Outputs that are rounded at once, which bounds the memory that a large matrix needs meanwhile.
_BLOCK = 64 * _GROUP


def put_linear(
    file: ModelFile, name: str, matrices: Array, precision: Precision, *, levels: int = 127
) -> None:
    """Rounds matrices to a precision, and stores them for `open_linear`.

    Args:
        file: Gains the tensor `name`, and for int8 also `name_scales`.
        name: The name to store them under.
        matrices: Floats, shaped (outputs, inputs) or (count, outputs, inputs).
        precision: One of `PRECISIONS`.
        levels: For int8, the largest number that is used, at most 127. With fewer, AVX2 can more
            often add two steps in 16 bits before it widens them.

    Raises:
        ValueError: If the precision is unknown, or the matrices cannot be held in it.
    """
    if precision not in PRECISIONS:
        raise ValueError(f"the precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")
    stack = matrices.reshape(_stack_shape(matrices.shape))
    if precision == "float32":
        file.tensors[name] = np.ascontiguousarray(stack, np.float32)
        return

    count, outputs, inputs = stack.shape
    if inputs > MOST_INPUTS:
        raise ValueError(f"{name} has {inputs} inputs, but {precision} takes up to {MOST_INPUTS}")
    packed = _empty_packed(stack.shape, np.int8 if precision == "int8" else np.uint16)
    scales = np.empty((count, outputs), np.float32)
    for first in range(0, outputs, _BLOCK):
        block = stack[:, first : first + _BLOCK].astype(np.float32)
        if not np.isfinite(block).all():
            raise ValueError(f"{name} holds a number that is not finite")
        if precision == "int8":
            numbers, scales[:, first : first + _BLOCK] = _to_int8(block, levels)
        else:
            numbers = _to_bfloat16(block)
        packed[:, first // _GROUP : (first + _BLOCK) // _GROUP] = _grouped(numbers)
    file.tensors[name] = packed
    if precision == "int8":
        file.tensors[f"{name}_scales"] = scales


def open_linear(file: ModelFile, name: str, shape: tuple[int, ...]) -> _core.Linear:
    """Opens what `put_linear` stored, in whichever precision that was, without copying it.

    Args:
        file: Holds the tensors.
        name: The name that they were stored under.
        shape: That of the matrices: (outputs, inputs) or (count, outputs, inputs).

    Returns:
        The weights, for any operator that takes a `Linear`.

    Raises:
        KeyError: If a tensor is missing.
        ValueError: If one is damaged, or is of other matrices.
    """
    values = _stored(file, name, shape)
    count, outputs, inputs = _stack_shape(shape)
    if values.dtype == np.int8:
        scales = file.tensor(f"{name}_scales", np.float32, (count, outputs))
        return _core.Int8Weights(values, scales, outputs, inputs)
    if values.dtype == np.uint16:
        return _core.Bfloat16Weights(values, outputs, inputs)
    return _core.Weights(values)


def make_linear(matrices: Array, precision: Precision) -> _core.Linear:
    """Rounds matrices to a precision, in memory.

    Args:
        matrices: Floats, shaped (outputs, inputs) or (count, outputs, inputs).
        precision: One of `PRECISIONS`.

    Returns:
        The weights, for any operator that takes a `Linear`.

    Raises:
        ValueError: If the precision is unknown, or the matrices cannot be held in it.
    """
    file = ModelFile("linear")
    put_linear(file, "the matrix", matrices, precision)
    return open_linear(file, "the matrix", matrices.shape)


def read_matrices(file: ModelFile, name: str, shape: tuple[int, ...]) -> Floats:
    """Gives the floats that the numbers stored by `put_linear` stand for.

    Args:
        file: Holds the tensors.
        name: The name that they were stored under.
        shape: That of the matrices: (outputs, inputs) or (count, outputs, inputs).

    Returns:
        The matrices as they were rounded, in that shape.

    Raises:
        KeyError: If a tensor is missing.
        ValueError: If one is of other matrices.
    """
    values = _stored(file, name, shape)
    if values.dtype == np.float32:
        return values.reshape(shape)
    count, outputs, inputs = _stack_shape(shape)
    padded = values.transpose(0, 1, 3, 2, 4).reshape(count, values.shape[1] * _GROUP, -1)
    numbers = padded[:, :outputs, :inputs]
    if values.dtype == np.uint16:
        return (numbers.astype(np.uint32) << 16).view(np.float32).reshape(shape)
    scales = file.tensor(f"{name}_scales", np.float32, (count, outputs))
    return (numbers * scales[..., None]).reshape(shape)


def _to_int8(matrices: Floats, levels: int) -> tuple[Array, Floats]:
    """The numbers, and a scale for each output.

    AVX2 adds the products of two neighbours in 16 bits, which is exact only while their weights sum
    to at most 128 in size. So a scale fits each such sum, and each weight, into `levels`; rounding
    two weights then adds at most one.
    """
    pair_sums = matrices[..., :-1:2] + matrices[..., 1::2]
    largest = np.maximum(np.abs(matrices).max(-1), np.abs(pair_sums).max(-1, initial=0))
    scales = np.maximum(largest / levels, np.finfo(np.float32).tiny)
    return np.rint(matrices / scales[..., None]).astype(np.int8), scales


def _to_bfloat16(matrices: Floats) -> Array:
    """The upper half of each float's bits: the nearest, and ties to even."""
    bits = matrices.view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def _grouped(numbers: Array) -> Array:
    count, groups, steps, _, step_inputs = _packed_shape(numbers.shape, numbers.dtype)
    padded = np.zeros((count, groups * _GROUP, steps * step_inputs), numbers.dtype)
    padded[:, : numbers.shape[1], : numbers.shape[2]] = numbers
    return padded.reshape(count, groups, _GROUP, steps, step_inputs).transpose(0, 1, 3, 2, 4)


def _empty_packed(shape: tuple[int, ...], dtype: type) -> Array:
    """It starts on a cache line, so that no step straddles two."""
    packed_shape = _packed_shape(shape, np.dtype(dtype))
    size = int(np.prod(packed_shape)) * np.dtype(dtype).itemsize
    block = np.empty(size + _ALIGNMENT, np.uint8)
    start = -block.ctypes.data % _ALIGNMENT
    return block[start : start + size].view(dtype).reshape(packed_shape)


def _stored(file: ModelFile, name: str, shape: tuple[int, ...]) -> Array:
    dtype = file.tensors[name].dtype
    if dtype in (np.int8, np.uint16):
        return file.tensor(name, dtype.type, _packed_shape(shape, dtype))
    return file.tensor(name, np.float32, _stack_shape(shape))


def _stack_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    if len(shape) not in (2, 3) or min(shape) < 1:
        raise ValueError(f"expected a matrix or a stack of them, not an array of shape {shape}")
    return shape if len(shape) == 3 else (1, *shape)


def _packed_shape(shape: tuple[int, ...], dtype: np.dtype) -> tuple[int, ...]:
    count, outputs, inputs = _stack_shape(shape)
    step_inputs = _STEP_BYTES // dtype.itemsize
    return count, -(-outputs // _GROUP), -(-inputs // step_inputs), _GROUP, step_inputs
