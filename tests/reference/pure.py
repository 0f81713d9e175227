"""The paper preset in Python with lists alone: the slowest baseline, and the easiest to follow."""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Sequence

from pytreerae.arrays import NONE
from reference.layout import Sentence

Vector = list[float]
Matrix = list[Vector]
Key = tuple[str, int]


def _add(a: Vector, b: Vector) -> Vector:
    return list(map(operator.add, a, b))


def _tanh(a: Vector) -> Vector:
    return list(map(math.tanh, a))


def _through_tanh(delta: Vector, result: Vector) -> Vector:
    return [d * (1 - y * y) for d, y in zip(delta, result, strict=True)]


class PureAutoencoder:
    """The word vectors are frozen. A bias is held as a matrix of one column, applied to [1]."""

    def __init__(self, words: Matrix, matrices: dict[Key, Matrix], rate: float) -> None:
        self.words, self.matrices, self.rate = words, matrices, rate
        self._squares: dict[Key, Matrix] = {}
        self._terms: dict[Key, list[tuple[Vector, Vector]]] = defaultdict(list)

    def step(self, sentences: Sequence[Sentence]) -> float:
        """One step of AdaGrad. Returns the loss before it."""
        loss = sum(map(self._backpropagate, sentences))
        while self._terms:
            key, terms = self._terms.popitem()
            matrix = self.matrices[key]
            squares = self._squares.setdefault(key, [[0.0] * len(row) for row in matrix])
            deltas, inputs = (list(zip(*side, strict=True)) for side in zip(*terms, strict=True))
            for row, row_squares, delta in zip(matrix, squares, deltas, strict=True):
                for j, column in enumerate(inputs):
                    gradient = sum(map(operator.mul, delta, column))
                    row_squares[j] += gradient * gradient
                    row[j] -= self.rate * gradient / math.sqrt(row_squares[j] + 1e-8)
        return loss

    def _layer(self, *products: tuple[Key, Vector]) -> Vector:
        """tanh of a sum of matrices times vectors."""
        terms = ([sum(map(operator.mul, row, x)) for row in self.matrices[k]] for k, x in products)
        return _tanh([sum(parts) for parts in zip(*terms, strict=True)])

    def _record(self, key: Key, delta: Vector, x: Vector) -> None:
        self._terms[key].append((delta, x))

    def _back(self, key: Key, delta: Vector, x: Vector) -> Vector:
        """Records the matrix's gradient, and returns that of `x`."""
        self._record(key, delta, x)
        columns = zip(*self.matrices[key], strict=True)
        return [sum(map(operator.mul, column, delta)) for column in columns]

    def _backpropagate(self, sentence: Sentence) -> float:
        order, x = sentence.top_down(sentence.root), [self.words[w] for w in sentence.words]
        h: dict[int, Vector] = {}
        for n in reversed(order):
            children = ((("W_r", sentence.matrices[k]), h[k]) for k in sentence.children[n])
            h[n] = self._layer((("W_v", 0), x[n]), (("b_1", 0), [1]), *children)

        u, sources = {sentence.root: h[sentence.root]}, {}
        for n in order[1:]:
            links = {
                ("D_r", sentence.matrices[n]): sentence.heads[n],
                ("W_sib", 0): sentence.siblings[n],
            }
            sources[n] = {key: source for key, source in links.items() if source != NONE}
            u[n] = self._layer((("b_2", 0), [1]), *((k, u[s]) for k, s in sources[n].items()))

        loss, du = 0.0, {}
        for n in order:
            y = self._layer((("D_v", 0), u[n]), (("b_2", 0), [1]))
            error = list(map(operator.sub, y, x[n]))
            loss += sum(e * e for e in error) / len(order)
            delta = _through_tanh([2 * e / len(order) for e in error], y)
            self._record(("b_2", 0), delta, [1])
            du[n] = self._back(("D_v", 0), delta, u[n])
        for n in reversed(order[1:]):
            delta = _through_tanh(du[n], u[n])
            self._record(("b_2", 0), delta, [1])
            for key, source in sources[n].items():
                du[source] = _add(du[source], self._back(key, delta, u[source]))

        dh = {sentence.root: du[sentence.root]}
        for n in order:
            delta = _through_tanh(dh[n], h[n])
            self._record(("b_1", 0), delta, [1])
            self._record(("W_v", 0), delta, x[n])
            for k in sentence.children[n]:
                dh[k] = self._back(("W_r", sentence.matrices[k]), delta, h[k])
        return loss
