"""The ways to make one vector of two. `f` is tanh, and `*` goes feature by feature.

sum            a + b                                        over a whole sentence, in similarity.py
product        a * b
kronecker      every a_i b_j
linear         f(W_a a + W_b b)
tensor         f(W_a a + W_b b + V (U_a a * U_b b))         a tensor, as a sum of outer products
matrix-vector  f(W_a B a + W_b A b),  M = (A + B) / 2       each word also has a diagonal matrix
"""

from __future__ import annotations

from pytreerae.nn.parameters import Parameters, Shapes
from pytreerae.nn.tape import Tape, Value

# A row for each phrase: its vector, and for matrix-vector, its matrix less the identity.
Phrases = list[Value]


class Composition:
    tables: tuple[str, ...] = ("L",)  # of words, one for each part of a phrase

    def shapes(self, size: int) -> Shapes:
        return {}

    def compose(self, tape: Tape, parameters: Parameters, a: Phrases, b: Phrases) -> Phrases:
        """It may overwrite neither input."""
        raise NotImplementedError


class Product(Composition):
    def compose(self, tape: Tape, parameters: Parameters, a: Phrases, b: Phrases) -> Phrases:
        return [tape.multiply(a[0], b[0])]


class Kronecker(Composition):
    """Its result is wider than its inputs, so it cannot be composed again, nor trained through."""

    def compose(self, tape: Tape, parameters: Parameters, a: Phrases, b: Phrases) -> Phrases:
        size = a[0].width
        result = tape.new(len(a[0].rows), size * size)
        outer = a[0].rows[:, :size, None] * b[0].rows[:, None, :size]
        result.rows[:, : size * size] = outer.reshape(-1, size * size)
        return [result]


class Linear(Composition):
    def shapes(self, size: int) -> Shapes:
        return {"W_a": (1, size, size), "W_a_bias": (1, size), "W_b": (1, size, size)}

    def compose(self, tape: Tape, parameters: Parameters, a: Phrases, b: Phrases) -> Phrases:
        return [tape.tanh(self._inner(tape, parameters, a[0], b[0]))]

    def _inner(self, tape: Tape, parameters: Parameters, a: Value, b: Value) -> Value:
        return parameters.linear(tape, "W_b", b, into=parameters.linear(tape, "W_a", a))


class Tensor(Linear):
    def shapes(self, size: int) -> Shapes:
        return {**super().shapes(size), **dict.fromkeys(("U_a", "U_b", "V"), (1, size, size))}

    def _inner(self, tape: Tape, parameters: Parameters, a: Value, b: Value) -> Value:
        products = tape.multiply(
            parameters.linear(tape, "U_a", a), parameters.linear(tape, "U_b", b)
        )
        return parameters.linear(tape, "V", products, into=super()._inner(tape, parameters, a, b))


class MatrixVector(Linear):
    tables = ("L", "L_matrices")

    def compose(self, tape: Tape, parameters: Parameters, a: Phrases, b: Phrases) -> Phrases:
        left, right = (
            tape.add(own[0], tape.multiply(own[0], other[1])) for own, other in ((a, b), (b, a))
        )
        halves = tape.zeros(len(left.rows), left.width)
        halves.rows[:, : left.width] = 0.5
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
