"""From the float tensors of a checkpoint to what the network maps."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.bert.network import Architecture, Shape, sliced_shapes, tensor_shapes
from pytreerae.nn.packed import Precision, put_linear

_WORD_TYPES = {"float32": np.float32, "bfloat16": np.float16, "int8": np.int8}
_WORDS_AT_ONCE = 2048
# Rotated weights fill their range evenly, which leaves AVX2 few steps to add in 16 bits. A little
# headroom makes it a tenth faster, and costs about 0.0001 of cosine.
_LEVELS = 104


def convert(
    architecture: Architecture, tensors: Mapping[str, Array], precision: Precision = "int8"
) -> ModelFile:
    """Rounds and packs a checkpoint.

    Args:
        architecture: The sizes of the encoder.
        tensors: Those of `tensor_shapes`, in any float type. Each is asked for once, and "words" is
            only sliced by rows, so they may be read from a file as they are needed.
        precision: That of the products. The table of words takes as many bits.

    Returns:
        What `Bert` opens.

    Raises:
        KeyError: A tensor is missing.
        ValueError: One has the wrong shape, or holds a number that is not finite.
    """
    shapes = tensor_shapes(architecture)

    def read(name: str) -> Floats:
        return _finite(name, _of_shape(name, tensors[name], shapes[name]))

    settings = {"architecture": dataclasses.asdict(architecture), "precision": precision}
    file = ModelFile("network", settings)
    file.tensors["positions"] = read("positions")
    file.tensors["norm"] = _gain_and_bias(read, "norm")
    if architecture.buckets:
        file.tensors["relative_bias"] = read("relative_bias")
    for layer in range(architecture.layers):
        _put_layer(file, layer, read, sliced_shapes(architecture), precision)
    _put_words(file, _of_shape("words", tensors["words"], shapes["words"]), precision)
    return file


def _put_layer(
    file: ModelFile,
    layer: int,
    read: Callable[[str], Floats],
    shapes: dict[str, Shape],
    precision: Precision,
) -> None:
    def put(name: str, stack: Floats) -> None:
        stored = _for_rotated_inputs(stack) if precision == "int8" else stack
        put_linear(file, f"{layer}.{name}", stored, precision, levels=_LEVELS)

    def by_outputs(names: list[str], slices: int) -> Floats:
        """Each slice has its part of every tensor, one after another."""
        parts = [np.stack(np.split(read(f"{layer}.{name}"), slices)) for name in names]
        return np.concatenate(parts, axis=1)

    biases = []
    blocks = [("attention", ["query", "key", "value"], "output"), ("up", ["up"], "down")]
    for first, parts, second in blocks:
        slices = shapes[first][0]
        put(first, by_outputs([f"{part}.weight" for part in parts], slices))
        put(second, np.stack(np.split(read(f"{layer}.{second}.weight"), slices, axis=1)))
        biases.append(by_outputs([f"{part}.bias" for part in parts], slices).ravel())
        biases.append(read(f"{layer}.{second}.bias"))
    file.tensors[f"{layer}.biases"] = np.concatenate(biases)
    for name in (f"{layer}.attention_norm", f"{layer}.final_norm"):
        file.tensors[name] = _gain_and_bias(read, name)


def _put_words(file: ModelFile, words: Array, precision: Precision) -> None:
    stored = np.empty(words.shape, _WORD_TYPES[precision])
    scales = np.empty(len(stored), np.float32)
    for start in range(0, len(stored), _WORDS_AT_ONCE):
        part = slice(start, min(start + _WORDS_AT_ONCE, len(stored)))
        rows = _finite("words", words[part])
        if precision == "int8":
            scales[part] = np.maximum(np.abs(rows).max(axis=1) / 127, np.finfo(np.float32).tiny)
            rows = np.rint(rows / scales[part, None])
        stored[part] = rows
    file.tensors["words"] = stored
    if precision == "int8":
        file.tensors["word_scales"] = scales


def _for_rotated_inputs(stack: Floats) -> Floats:
    """W H / 128, which gives for H x what W gave for x."""
    slices, outputs, inputs = stack.shape
    rows = np.zeros((slices * outputs, _core.padded(inputs)), np.float32)
    rows[:, :inputs] = stack.reshape(-1, inputs)
    _core.rotate(rows, inputs)
    rows /= _core.ROTATED_BLOCK
    return rows[:, :inputs].reshape(stack.shape)


def _gain_and_bias(read: Callable[[str], Floats], name: str) -> Floats:
    return np.stack([read(f"{name}.gain"), read(f"{name}.bias")])


def _of_shape(name: str, tensor: Array, shape: Shape) -> Array:
    if tuple(tensor.shape) != shape:
        raise ValueError(f"{name} has the shape {tuple(tensor.shape)}, but should have {shape}")
    return tensor


def _finite(name: str, tensor: Array) -> Floats:
    floats = np.ascontiguousarray(tensor, np.float32)
    if not np.isfinite(floats).all():
        raise ValueError(f"{name} holds a number that is not finite")
    return floats
