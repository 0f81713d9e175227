"""The ways to make one vector of two. `f` is tanh, and `*` goes feature by feature.

sum            a + b                                        over a whole sentence, in nn/meaning.py
product        a * b
kronecker      every a_i b_j
linear         f(W_a a + W_b b)
tensor         f(W_a a + W_b b + V (U_a a * U_b b))         a tensor, as a sum of outer products
matrix-vector  f(W_a B a + W_b A b),  M = (A + B) / 2       each word also has a diagonal matrix
"""

from __future__ import annotations

import numpy as np

from pytreerae.nn.parameters import Parameters
from pytreerae.nn.tape import Tape, Value

# A row for each phrase: its vector, and for matrix-vector, its matrix less the identity.
Phrases = list[Value]


class Composition:
    tables: tuple[str, ...] = ("L",)  # of words, one for each part of a phrase
    matrices: tuple[str, ...] = ()  # all square; W_a has a bias

    def compose(self, tape: Tape, parameters: Parameters, a: Phrases, b: Phrases) -> Phrases:
        """It may overwrite neither input."""
        raise NotImplementedError


class Product(Composition):
    def compose(self, tape: Tape, parameters: Parameters, a: Phrases, b: Phrases) -> Phrases:
        return [tape.multiply(a[0], b[0])]


class Kronecker(Composition):
    """Its result is wider than its inputs, so it cannot be composed again, nor trained through."""

    def compose(self, tape: Tape, parameters: Parameters, a: Phrases, b: Phrases) -> Phrases:
        outer = a[0].unpadded[:, :, None] * b[0].unpadded[:, None, :]
        return [tape.input(outer.reshape(-1, a[0].width ** 2))]


class Linear(Composition):
    matrices: tuple[str, ...] = ("W_a", "W_b")

    def compose(self, tape: Tape, parameters: Parameters, a: Phrases, b: Phrases) -> Phrases:
        return [tape.tanh(self._inner(tape, parameters, a[0], b[0]))]

    def _inner(self, tape: Tape, parameters: Parameters, a: Value, b: Value) -> Value:
        return parameters.linear(tape, "W_b", b, into=parameters.linear(tape, "W_a", a))


class Tensor(Linear):
    matrices = (*Linear.matrices, "U_a", "U_b", "V")

    def _inner(self, tape: Tape, parameters: Parameters, a: Value, b: Value) -> Value:
        products = tape.multiply(
            parameters.linear(tape, "U_a", a), parameters.linear(tape, "U_b", b)
        )
        return parameters.linear(tape, "V", products, into=super()._inner(tape, parameters, a, b))


class MatrixVector(Linear):
    tables = ("L", "L_matrices")

    def compose(self, tape: Tape, parameters: Parameters, a: Phrases, b: Phrases) -> Phrases:
        left, right = (
            tape.add(child[0], tape.multiply(child[0], other[1]))
            for child, other in ((a, b), (b, a))
        )
        halves = tape.input(np.full(left.unpadded.shape, 0.5))
        return [
            tape.tanh(self._inner(tape, parameters, left, right)),
            tape.multiply(_sum(tape, a[1], b[1]), halves),
        ]


def _sum(tape: Tape, a: Value, b: Value) -> Value:
    return tape.add(b, tape.add(a, tape.zeros(len(a.rows), a.width)))


COMPOSITIONS: dict[str, Composition] = {
    "product": Product(),
    "kronecker": Kronecker(),
    "linear": Linear(),
    "tensor": Tensor(),
    "matrix-vector": MatrixVector(),
}
