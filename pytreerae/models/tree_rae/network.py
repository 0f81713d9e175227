"""The equations of the autoencoder, on the tape.

    h_n  = tanh(W_v x_n + W_m m_n + b_1 + sum over children k of W_r(k) h_k)     z = h_root
    u_n  = tanh(D_r(n) u_head(n) + alpha W_sib u_sibling(n) + b_2)               u_root = z
    x'_n = D_v u_n + b_v        (the paper: tanh(D_v u_n + b_2))
    m'_n = D_m u_n + b_m        (logits)

x_n is the word's row of L, and m_n holds the node's marks, if the model has them. Where
the encoder's matrices are fast transforms, D_r = transpose(W_r) / gain + D_up D_down.
"""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Ints
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.nn.parameters import Parameters
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.transforms import as_matrices
from pytreerae.nn.tree_operators import RootedForest, decompose, synthesize
from pytreerae.nn.workspace import Workspace

_FEW_WORDS = 64  # among which too few repeat to pay for finding them


class TreeNetwork:
    """Holds no state but its weights, so any number of threads may run it at once."""

    def __init__(self, schema: TreeSchema, values: dict[str, Array]) -> None:
        self.schema, self.config, self.values = schema, schema.config, values
        self.parameters = Parameters(schema.specs(), values)
        self._b, trained = self.parameters.tables, self.parameters.weights
        fixed = {name: _core.Transforms(*self.transform(name)) for name in schema.transforms}
        self.matrices: dict[str, _core.Linear] = {**trained, **fixed}
        if fixed:
            places, factors, size = self.transform("W_r")
            base = _core.Transforms(places, np.sign(factors), size)
            self.matrices["D_r"] = _core.Corrected(base, trained["D_up"], trained["D_down"])

    def transform(self, name: str) -> tuple[Array, Array, int]:
        return self.values[f"{name}.places"], self.values[f"{name}.factors"], self.config.hidden

    def as_stored(self) -> TreeNetwork:
        """With unit word vectors in 16 bits. Rounding costs no exactness, since the encoder and the
        decoder read the same rounded ones."""
        if not self.config.negatives:
            return self
        return TreeNetwork(self.schema, self.values | {"L": self.values["L"].astype(np.float16)})

    def full_values(self) -> dict[str, Array]:
        """As a model with full matrices would hold them."""
        values = {name: self.values[name] for name in self.schema.specs()}
        values |= {name: as_matrices(*self.transform(name)) for name in self.schema.transforms}
        if self.schema.transforms:
            gain = np.float32(self.config.orthogonal_gain)
            correction = values.pop("D_up") @ values.pop("D_down")
            values["D_r"] = correction + values["W_r"].transpose(0, 2, 1) / gain
        return values

    def embed(self, tape: Tape, words: Ints) -> Value:
        return self.parameters.embed(tape, "L", words)

    def encode(
        self, tape: Tape, trees: RootedForest, x: Value, marks: Value | None
    ) -> tuple[Value, Value]:
        """Every h_n, and each tree's z."""
        return self._upwards(
            tape, trees, tape.linear(self.matrices["W_v"], x, bias=self._b["b_1"]), marks
        )

    def encode_words(
        self, work: Workspace, trees: RootedForest, words: Ints, marks: Value | None
    ) -> tuple[Value, Value]:
        """`encode` with no backward pass to follow, so that each word is projected once."""
        tape = Tape(work)
        if len(words) < _FEW_WORDS or "W_v" in self.schema.transforms:
            return self.encode(tape, trees, self.embed(tape, words), marks)
        distinct, rows = np.unique(words, return_inverse=True)
        projected = tape.linear(
            self.matrices["W_v"], self.embed(tape, distinct), bias=self._b["b_1"]
        )
        total = tape.new(len(words), projected.width)
        projected.rows.take(rows, axis=0, out=total.rows, mode="clip")
        return self._upwards(tape, trees, total, marks)

    def decode(self, tape: Tape, trees: RootedForest, z: Value) -> tuple[Value, Value | None]:
        """Every x'_n, and every m'_n."""
        w, b = self.matrices, self._b
        u = decompose(tape, (w["D_r"], self.parameters.weights["W_sib"], b["b_2"]), trees, z)
        logits = tape.linear(w["D_m"], u, bias=b["b_m"]) if self.config.marks else None
        bias = b.get("b_v", b["b_2"])
        return tape.linear(w["D_v"], u, bias=bias, tanh=not self.config.linear_output), logits

    def _upwards(
        self, tape: Tape, trees: RootedForest, total: Value, marks: Value | None
    ) -> tuple[Value, Value]:
        if marks is not None:
            tape.linear(self.matrices["W_m"], marks, into=total)
        return synthesize(tape, self.matrices["W_r"], trees, total)
