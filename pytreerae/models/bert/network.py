"""BERT's forward pass, from token ids to a vector for each sentence."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pytreerae.arrays import Array, Floats, Ints
from pytreerae.formats.model_file import ModelFile

Precision = Literal["int8", "bfloat16", "float32"]
Pooling = Literal["mean", "cls", "max", "mean_sqrt_len", "weighted_mean", "last"]


@dataclass(frozen=True)
class Architecture:
    vocabulary: int
    positions: int
    width: int
    inner_width: int
    layers: int
    heads: int
    activation: Literal["gelu", "gelu_tanh", "relu"] = "gelu"
    epsilon: float = 1e-12


def tensor_shapes(architecture: Architecture) -> dict[str, tuple[int, ...]]:
    """The name and shape of each tensor of a checkpoint. Matrices are (outputs, inputs)."""
    width = architecture.width
    matrices = dict.fromkeys(["query", "key", "value", "output"], (width, width))
    matrices["up"] = (architecture.inner_width, width)
    matrices["down"] = (width, architecture.inner_width)
    shapes: dict[str, tuple[int, ...]] = {
        "words": (architecture.vocabulary, width),
        "positions": (architecture.positions, width),
        "norm.gain": (width,),
        "norm.bias": (width,),
    }
    for layer in range(architecture.layers):
        for name, shape in matrices.items():
            shapes[f"{layer}.{name}.weight"] = shape
            shapes[f"{layer}.{name}.bias"] = shape[:1]
        for name in ("attention_norm", "final_norm"):
            shapes[f"{layer}.{name}.gain"] = (width,)
            shapes[f"{layer}.{name}.bias"] = (width,)
    return shapes


class Bert:
    def __init__(self, file: ModelFile) -> None:
        self.architecture = Architecture(**file.settings["architecture"])
        self.precision: Precision = file.settings["precision"]
        shapes = tensor_shapes(self.architecture)
        self._tensors = {name: file.tensor(name, np.float32, shapes[name]) for name in shapes}

    def encode(self, ids: Ints, offsets: Array, pooling: Pooling = "mean", skip: int = 0) -> Floats:
        vectors = np.zeros((len(offsets) - 1, self.architecture.width), np.float32)
        for row, vector in enumerate(vectors):
            states = self._states(ids[offsets[row] : offsets[row + 1]])
            kept = states[skip:]
            places = np.arange(1, len(states) + 1)[skip:]
            vector[:] = {
                "mean": kept.mean(0),
                "cls": states[0],
                "max": kept.max(0),
                "mean_sqrt_len": kept.sum(0) / np.sqrt(len(kept)),
                "weighted_mean": places @ kept / places.sum(),
                "last": states[-1],
            }[pooling]
        return vectors

    def _states(self, ids: Ints) -> Array:
        tensors = self._tensors
        shape = (len(ids), self.architecture.heads, -1)
        x = self._norm("norm", tensors["words"][ids] + tensors["positions"][: len(ids)])
        for layer in range(self.architecture.layers):
            q, k, v = (
                self._linear(f"{layer}.{name}", x).reshape(shape).swapaxes(0, 1)
                for name in ("query", "key", "value")
            )
            scores = q @ k.swapaxes(1, 2) * q.shape[2] ** -0.5
            weights = np.exp(scores - scores.max(2, keepdims=True))
            mixed = (weights @ v / weights.sum(2, keepdims=True)).swapaxes(0, 1).reshape(x.shape)
            x = self._norm(f"{layer}.attention_norm", x + self._linear(f"{layer}.output", mixed))
            inner = self._linear(f"{layer}.up", x)
            if self.architecture.activation == "relu":
                inner = np.maximum(inner, 0)
            else:
                inner *= 0.5 + 0.5 * np.tanh(0.7978846 * inner * (1 + 0.044715 * inner * inner))
            x = self._norm(f"{layer}.final_norm", x + self._linear(f"{layer}.down", inner))
        return x

    def _linear(self, name: str, x: Array) -> Array:
        y: Array = x @ self._tensors[f"{name}.weight"].T + self._tensors[f"{name}.bias"]
        return y

    def _norm(self, name: str, x: Array) -> Array:
        x = x - x.mean(1, keepdims=True)
        x /= np.sqrt(x.var(1, keepdims=True) + self.architecture.epsilon)
        y: Array = x * self._tensors[f"{name}.gain"] + self._tensors[f"{name}.bias"]
        return y
