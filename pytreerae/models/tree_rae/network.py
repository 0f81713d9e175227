"""The equations of the autoencoder, wired from native operators.

    h_n  = tanh(W_v x_n + W_m m_n + b_1 + sum over children k of W_r(k) h_k)     z = h_root
    u_n  = tanh(D_r(n) u_head(n) + alpha W_sib u_sibling(n) + b_2)               u_root = z
    x'_n = D_v u_n + b_v        (the paper: tanh(D_v u_n + b_2))
    m'_n = D_m u_n + b_m        (logits)

x_n is the word's row of L, and m_n holds the node's marks, if the model has them.
"""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats, Ints
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.nn.workspace import Workspace
from pytreerae.training.native import native_parameters

_ENCODER = ("W_v", "W_m", "W_r", "b_1")


class TreeNetwork:
    """Holds no state but its weights, so any number of threads may run it at once.

    Each backward method reads what its forward method left in the same workspace.
    """

    def __init__(
        self, schema: TreeSchema, values: dict[str, Floats], trainable: bool = False
    ) -> None:
        self.schema, self.config, self.values = schema, schema.config, values
        special: dict[str, dict[str, float]] = {
            "W_sib": {"scale": self.config.sibling_weight},
            "L": {"unit_rows": self.config.negatives > 0},
        }
        self.weights, self.tables = native_parameters(
            values, lambda name: {"rate": self.rate(name) * trainable, **special.get(name, {})}
        )
        self._output_bias = self.tables.get("b_v", self.tables["b_2"])

    def rate(self, name: str) -> float:
        if name == "L":
            return self.config.embedding_rate * self.config.train_embeddings
        return self.config.encoder_rate if name in _ENCODER else self.config.learning_rate

    def store(self) -> None:
        """Brings `values` up to date with training."""
        for weights in self.weights.values():
            weights.store()

    def embed(self, words: Ints, work: Workspace, name: str = "x") -> Floats:
        x = work.rows(name, len(words), self.config.word_size)
        _core.look_up(self.tables["L"], words, x)
        return x

    def synthesize(
        self, forest: _core.Forest, x: Floats, marks: Floats | None, work: Workspace
    ) -> Floats:
        h = self._states("h", forest, work)
        _core.affine(self.weights["W_v"], self.tables["b_1"], x, h)
        return self._sum_upwards(forest, h, marks, work)

    def synthesize_words(
        self, forest: _core.Forest, words: Ints, marks: Floats | None, work: Workspace
    ) -> Floats:
        """`synthesize` with no backward pass to follow, so that each word is projected once."""
        distinct, rows = np.unique(words, return_inverse=True)
        projected = work.rows("projected", len(distinct), self.config.hidden)
        _core.affine(self.weights["W_v"], self.tables["b_1"], self.embed(distinct, work), projected)
        h = projected.take(rows, axis=0, out=self._states("h", forest, work), mode="clip")
        return self._sum_upwards(forest, h, marks, work)

    def _sum_upwards(
        self, forest: _core.Forest, h: Floats, marks: Floats | None, work: Workspace
    ) -> Floats:
        if marks is not None:
            _core.affine(self.weights["W_m"], None, marks, h, accumulate=True)
        _core.synthesize(forest, self.weights["W_r"], h, self._states("messages", forest, work))
        return h

    def synthesize_backward(
        self,
        forest: _core.Forest,
        inputs: tuple[Floats, Floats | None],
        seeds: Floats,
        seed_rows: Ints | None,
        work: Workspace,
        gradients: _core.Gradients | None,
        *,
        dx: Floats | None = None,
        dmarks: Floats | None = None,
    ) -> Floats:
        """Adds to `dx` and `dmarks`, and returns the gradient inside each node's tanh.

        Tree t has the gradient seeds[seed_rows[t]] at its root; with no `seed_rows`, every node
        has its own.
        """
        x, marks = inputs
        # The messages are spent, and their memory is warm.
        h, da = self._states("h", forest, work), self._states("messages", forest, work)
        _core.synthesize_backward(forest, self.weights["W_r"], h, seeds, seed_rows, da, gradients)
        bias = self.tables["b_1"]
        _core.affine_backward(self.weights["W_v"], bias, x, da, dx, gradients, accumulate=True)
        if marks is not None:
            weights = self.weights["W_m"]
            _core.affine_backward(weights, None, marks, da, dmarks, gradients, accumulate=True)
        return da

    def decompose(
        self, forest: _core.Forest, tops: Floats, top_rows: Ints, work: Workspace
    ) -> tuple[Floats, Floats | None]:
        """Unfolds tops[top_rows[t]] through tree t, into word vectors and the logits of marks."""
        u = self._states("u", forest, work)
        relations, siblings = self.weights["D_r"], self.weights["W_sib"]
        _core.decompose(forest, relations, siblings, self.tables["b_2"], tops, top_rows, u)
        y = work.rows("y", len(forest), self.config.word_size)
        tanh = not self.config.linear_output
        _core.affine(self.weights["D_v"], self._output_bias, u, y, tanh=tanh)
        if not self.schema.marks:
            return y, None
        logits = work.rows("logits", len(forest), self.schema.marks.width)
        _core.affine(self.weights["D_m"], self.tables["b_m"], u, logits)
        return y, logits

    def decompose_backward(
        self,
        forest: _core.Forest,
        dy: Floats,
        dlogits: Floats | None,
        work: Workspace,
        gradients: _core.Gradients,
    ) -> Floats:
        """Returns rows that hold, at each root, the gradient of the vector it unfolded."""
        u, du = self._states("u", forest, work), self._states("du", forest, work)
        y = None if self.config.linear_output else work.rows("y", len(u), self.config.word_size)
        _core.affine_backward(
            self.weights["D_v"], self._output_bias, u, dy, du, gradients, activated=y
        )
        if dlogits is not None:
            _core.affine_backward(
                self.weights["D_m"], self.tables["b_m"], u, dlogits, du, gradients, accumulate=True
            )
        _core.decompose_backward(
            *(forest, self.weights["D_r"], self.weights["W_sib"], self.tables["b_2"], u, du),
            self._states("messages", forest, work),
            self._states("sibling_messages", forest, work),
            gradients,
        )
        return du

    def _states(self, name: str, forest: _core.Forest, work: Workspace) -> Floats:
        return work.rows(name, len(forest), self.config.hidden)
