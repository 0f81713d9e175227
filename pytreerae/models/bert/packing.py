"""From the float tensors of a checkpoint to what the network maps."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.bert.network import Architecture, Shape, tensor_shapes
from pytreerae.nn.packed import Precision, put_linear

# The matrices of a layer, each with those of the checkpoint that it stacks.
_MATRICES = {
    "attention": ("query", "key", "value"),
    "output": ("output",),
    "up": ("up",),
    "down": ("down",),
}
_WORD_TYPES = {"float32": np.float32, "bfloat16": np.float16, "int8": np.int8}
_WORDS_AT_ONCE = 2048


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
        _put_layer(file, layer, read, precision)
    _put_words(file, _of_shape("words", tensors["words"], shapes["words"]), precision)
    return file


def _put_layer(
    file: ModelFile, layer: int, read: Callable[[str], Floats], precision: Precision
) -> None:
    biases = []
    for name, parts in _MATRICES.items():
        matrix = np.concatenate([read(f"{layer}.{part}.weight") for part in parts])
        if precision == "int8":
            matrix = _for_rotated_inputs(matrix)
        put_linear(file, f"{layer}.{name}", matrix, precision)
        biases += [read(f"{layer}.{part}.bias") for part in parts]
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


def _for_rotated_inputs(matrix: Floats) -> Floats:
    """W H / 128, which gives for H x what W gave for x."""
    outputs, inputs = matrix.shape
    rows = np.zeros((outputs, _core.padded(inputs)), np.float32)
    rows[:, :inputs] = matrix
    _core.rotate(rows, inputs)
    return rows[:, :inputs] / np.float32(_core.ROTATED_BLOCK)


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
